;;; What TYPEP, SUBTYPEP, COERCE and MAKE-ARRAY have said of a type does not outlive its definition.

(defmacro show (&rest forms)
  `(dotimes (repeat 2)
     (format t "~{~S~^ ~}~%" (list ,@(loop for form in forms collect `(multiple-value-list ,form))))))

(defun of-type-p (object type) (and (typep object type) t))

(defun about-width (type)
  (show (subtypep type '(unsigned-byte 8)) (of-type-p 300 type) (array-element-type (make-array 1 :element-type type))
        (array-element-type (make-sequence `(and (vector ,type) simple-array) 1))))

(dolist (bits '(8 16))
  (eval `(deftype width () '(unsigned-byte ,bits)))
  (about-width 'width))

(dolist (format '(single-float double-float))
  (eval `(deftype measure () ',format))
  (show (coerce 1 (identity 'measure))))

(defclass animal () ())
(defclass machine () ())
(defclass robot (animal) ())
(defvar *robot* (make-instance 'robot))

(defun about-robot ()
  (show (and (typep *robot* 'animal) t) (and (typep *robot* 'machine) t) (of-type-p *robot* 'machine)
        (of-type-p 1 'machine) (subtypep 'robot 'machine) (subtypep '(or robot null) '(or symbol animal))))

(about-robot)
(defclass robot (machine) ())
(about-robot)
(defclass robot (machine animal) ((name)))
(about-robot)
(change-class *robot* 'animal)
(about-robot)

(dolist (name '(animal machine integer))
  (setf (find-class 'alias) (find-class name))
  (show (of-type-p *robot* 'alias) (of-type-p 1 'alias)))

;; A specifier that the program changes, and one whose meaning rests on the identity of a list.
(let ((type (list 'integer 0 9))
      (item (list 1)))
  (show (subtypep type '(mod 10)))
  (setf type (list 'integer 0 9) (third type) 10)
  (show (subtypep type '(mod 10)))
  (show (subtypep `(eql ,item) `(member ,item)) (subtypep `(eql ,item) `(member ,(list 1)))))

(show (of-type-p 255 '(unsigned-byte 8)) (of-type-p 256 '(unsigned-byte 8)) (of-type-p -128 '(signed-byte 8))
      (of-type-p 128 '(signed-byte 8)) (of-type-p -1 '(unsigned-byte *)) (of-type-p "abc" '(string 3))
      (of-type-p (make-array 4 :fill-pointer 3) '(vector t 3)) (of-type-p #2A((1 2)) '(array t (* 2))))
