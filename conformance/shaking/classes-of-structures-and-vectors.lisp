;;;; With the compiler: the classes of structures and of vectors, and instances that change their shape.

(defstruct dial (turns (let ((start 3)) (+ start 1))))
(defstruct (knob (:include dial (turns 0)) (:constructor knob (marks))) (marks (list 1 2)))
(deftype level () '(integer 0 10))
(locally (declare (optimize (safety 3)))
  (defclass gauge () ((level :type level :initarg :level :reader level))))
(defclass meter () ((unit :initform :volt) (level :reader level)))

(defun main ()
  (print (list (make-instance 'dial) (make-instance 'knob)))
  (print (mapcar #'class-name (funcl-mop:class-direct-subclasses (find-class 'dial))))
  (print (eq (class-of (make-array 1 :element-type 'fixnum)) (class-of (make-array 1 :element-type 'double-float))))
  (print (handler-case (make-instance 'gauge :level 11) (type-error () :type-error)))
  (print (level (change-class (make-instance 'gauge :level 7) 'meter)))
  (terpri))
