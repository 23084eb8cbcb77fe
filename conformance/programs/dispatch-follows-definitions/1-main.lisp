;;; Generic functions with constant methods or with any number of arguments, and slots that are named at run time.

(defmacro show (&rest forms)
  `(dotimes (repeat 2)
     (format t "~{~S~^ ~}~%" (list ,@(loop for form in forms
                                           collect `(handler-case ,form (program-error () :refused)))))))

(defclass base () ((x :initarg :x :initform 1 :accessor x)))
(defclass derived (base) ())
(defvar *base* (make-instance 'base))
(defvar *derived* (make-instance 'derived))

(defgeneric label (object))
(defmethod label ((object base)) :base)
(defmethod label ((object (eql 1))) '(one))
(defmethod label (object) nil)

(defun labels-now () (show (label *base*) (label *derived*) (label 1) (label 2) (apply #'label (list *base* 2))))

(labels-now)
(defmethod label ((object derived)) (list (call-next-method)))
(labels-now)
(defmethod label ((object base)) 2)
(labels-now)
(defmethod label :around (object) (vector (call-next-method)))
(labels-now)

(defgeneric gather (object &optional second &rest more))
(defmethod gather ((object base) &optional (second :none) &rest more) (cons second more))
(defmethod gather :around ((object derived) &optional second &rest more)
  (declare (ignore second more))
  (list (call-next-method)))

(dotimes (count 9)
  (let ((arguments (make-list count :initial-element nil)))
    (show (apply #'gather *base* arguments) (apply #'gather *derived* arguments))))
(show (apply #'gather '()))

(defgeneric seventh-decides (a b c d e f g))
(defmethod seventh-decides (a b c d e f (g integer)) 1)
(defmethod seventh-decides (a b c d e f (g symbol)) 2)
(show (seventh-decides 0 0 0 0 0 0 0) (seventh-decides 0 0 0 0 0 0 nil) (apply #'seventh-decides (make-list 6)))

(defgeneric keyed (object &key))
(defmethod keyed ((object base) &key a b) (list a b))
(defmethod keyed ((object derived) &key c) (cons c (call-next-method)))

(dolist (keys '(() (:a 1) (:c 3) (:a) (:a 1 :b 2) (:a 1 :c 3) (:a 1 :b 2 :c 3) (:d 4 :allow-other-keys t) (:a 1 :d 4)))
  (show (apply #'keyed *base* keys) (apply #'keyed *derived* keys)))

(defun about-slot (name)
  (show (x *derived*) (slot-value *derived* 'x) (setf (slot-value *derived* name) 5) (slot-value *derived* name)
        (slot-boundp (slot-makunbound *derived* name) name) (setf (x *derived*) 7)))

(about-slot 'x)
(defclass base () ((w :initform 0) (x :initarg :x :initform 1 :accessor x)))
(about-slot 'x)
(defmethod x :around ((object derived)) (- (call-next-method)))
(about-slot 'x)

(define-condition mishap (error) ((code :initarg :code :initform 0 :reader code)))
(defun codes () (loop for code below 40 sum (code (make-condition 'mishap :code code))))
(show (codes))
(define-condition mishap (error) ((code :initform 1 :reader code) (other :initarg :code)))
(show (codes))

;;; A call of an accessor sees whatever its name comes to mean.

(defclass cell () ((contents :initform 1 :accessor contents)))
(defvar *cell* (make-instance 'cell))

(defun use-cell (cell)
  (loop repeat 3 collect (handler-case (list (incf (contents cell)) (contents cell)) (error (error) (type-of error)))))

(show (use-cell *cell*))
(defmethod (setf contents) :before (value (cell cell)) (princ value))
(show (use-cell *cell*))
(let ((original #'contents))
  (setf (fdefinition 'contents) (constantly 40))
  (show (use-cell *cell*))
  (fmakunbound 'contents)
  (show (use-cell *cell*))
  (setf (fdefinition 'contents) original))
(show (use-cell *cell*) (use-cell (slot-makunbound (make-instance 'cell) 'contents)))
(defclass cell () ((other :initform 100 :accessor contents) (contents)))
(show (use-cell *cell*))
(defmethod contents ((cell (eql *cell*))) -5)
(show (use-cell *cell*) (use-cell (make-instance 'cell)))
