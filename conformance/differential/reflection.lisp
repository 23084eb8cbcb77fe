;;;; Writes random programs that get symbols by reflection and then use them, without ever naming them.

(load (merge-pathnames "common.lisp" *load-truename*))

(defparameter *definitions*
  '((deftype small () '(integer 0 9))
    (defvar *gauge* 7 "A gauge.")
    (defvar *absent*)
    (defun width (&optional object) "Across." (list :width object))
    (defvar width :wide)
    (setf (get 'width 'unit) :metres)
    (defun label (stream object &rest flags) (format stream "<~A ~A>" object flags))
    (defun keyed (stream object &key colour) (format stream "~A ~A" object colour))
    (defstruct (crate (:constructor pack (width))) (width 1 :type small) (serial (incf *gauge*)))
    (defstruct (tall-crate (:include crate)) (height (if *gauge* 2 3)))
    (defclass shape () ((width :initarg :width :initform 3 :type small :reader shape-width)))
    (defclass box (shape) ((depth :initform 4 :accessor depth)))
    (defclass unmentioned (shape) ((secret :initform 5 :reader secret)))
    (defun box (&optional object) (list :box object))
    (defgeneric area (object) (:method ((object shape)) 1) (:method ((object unmentioned)) 2))
    (defmethod area :around ((object box)) (list (call-next-method)))
    (define-condition mishap (error) ((cause :initform :none :reader cause)) (:report "A mishap."))
    (defun caught (function) (handler-case (funcall function) (error (condition) condition)))
    (defun leaves (tree)
      (cond ((consp tree) (append (leaves (car tree)) (leaves (cdr tree))))
            ((and tree (symbolp tree)) (list tree))))))

(defparameter *objects*
  '((make-instance 'box) (pack 2) (make-condition 'mishap) 1 1/2 1d0 #c(1 2) #\a "text" '(1) :key #'car #'area
    (make-array 2 :element-type '(mod 200)) (make-array '(1 1)) (make-array 1 :fill-pointer 0) (make-hash-table)
    (make-string-output-stream) (make-broadcast-stream) *package* *readtable* *random-state* (make-pathname :name "a")
    (caught (lambda () (car (width (symbol-value '*absent*))))) (caught (lambda () (/ 1 (length (list)))))
    (caught (lambda () (slot-value (make-instance 'box) 'none))) (caught (lambda () (area 1)))))

(defun some-class () `(class-of ,(pick *objects*)))

(defun symbol-source ()
  (ecase (below 17)
    ((0 1) `(type-of ,(pick *objects*)))
    (2 `(class-name ,(some-class)))
    (3 `(mapcar #'class-name (funcl-mop:class-precedence-list ,(some-class))))
    (4 `(mapcar #'funcl-mop:slot-definition-name (funcl-mop:class-slots ,(some-class))))
    (5 `(mapcar #',(pick '(funcl-mop:slot-definition-readers funcl-mop:slot-definition-type
                           funcl-mop:slot-definition-initform))
                (funcl-mop:class-direct-slots (class-of ,(pick (subseq *objects* 0 3))))))
    (6 `(mapcar #'class-name (funcl-mop:class-direct-subclasses (find-class ',(pick '(shape crate arithmetic-error))))))
    (7 '(mapcar #'funcl-mop:generic-function-name (funcl-mop:specializer-direct-generic-functions (find-class 'shape))))
    (8 '(loop for method in (funcl-mop:generic-function-methods #'area)
              collect (mapcar #'class-name (funcl-mop:method-specializers method))
              collect (funcl-mop:method-lambda-list method)))
    (9 `(nth-value 2 (function-lambda-expression #',(pick '(width box area mapcar char-upcase pack)))))
    (10 `(type-error-expected-type (caught (lambda () (,(pick '(pack car char-code elt abs shape-width crate-width))
                                                       ,@(list '(copy-seq "text")))))))
    (11 `(cell-error-name (caught (lambda () ,(pick '(*absent* (slot-value (allocate-instance (find-class 'box)) 'width)))))))
    (12 `(,(pick '(array-element-type type-of))
          (make-array 1 :element-type ',(pick '(bit base-char small fixnum single-float (complex double-float))))))
    (13 `(hash-table-test (make-hash-table :test #',(pick '(eq eql equal equalp)))))
    (14 '(stream-element-type (make-string-input-stream "")))
    (15 '(restart-case (restart-name (first (compute-restarts))) (width () nil)))
    (16 '(arithmetic-error-operation (caught (lambda () (floor 1 (length (list)))))))))

(defun symbol-use ()
  (pick `((and (fboundp name) t) (and (boundp name) (symbol-value name)) (symbol-plist name) (constantp name)
          (and (not (member (symbol-name name) '("SYMBOL" "SIGNAL") :test #'string=)) (funcall name ,(pick *objects*)))
          (funcall name (make-instance 'box)) (class-name (find-class name)) (typep ,(pick *objects*) name)
          (typep ,(pick *objects*) (list name '*)) (subtypep name 'sequence) (subtypep name 'standard-object)
          (type-of (make-instance name)) (princ-to-string (make-condition name)) (area (make-instance name))
          (array-element-type (make-array 1 :element-type name)) (make-sequence name 1) (coerce '(1) name)
          (slot-value (make-instance 'box) name) (slot-value (make-instance name) 'height) (documentation name 'function)
          (documentation name 'variable) (hash-table-test (make-hash-table :test name)) (special-operator-p name)
          (and (macro-function name) t) (write-to-string (list name 1 '(2)) :pretty t :right-margin 8)
          (format nil (concatenate 'string "~/" (symbol-name name) "/") 1)
          (format nil (concatenate 'string "~:/" ,(pick '("LABEL" "KEYED" "WIDTH" "PPRINT-FILL" "NONE")) "/") (list name))
          (format nil (concatenate 'string "~" ,(pick '("R" "F" "E" "$" "W" "<~A~:>" "(~A~)" "10T")) "~A") 12 name))))

(loop for number from 1 to *program-count*
      do (write-program number *definitions*
                        (loop repeat 2
                              collect `(loop for name in (leaves ,(symbol-source))
                                             collect name
                                             do (show (lambda () ,(symbol-use)))))))
