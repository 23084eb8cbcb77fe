;; needs: cl-contextl
;; expect: Slots: (NAME AGE) Writes: 3 Subclass: T Method: 42
;; expect: Layers: "Ada" "Dr Ada"

(asdf:load-system "contextl")

(defpackage "COUNTING" (:use "CLOSER-COMMON-LISP"))
(in-package "COUNTING")

(defclass counting-class (standard-class)
  ((writes :initform 0 :accessor writes)))

(defmethod validate-superclass ((class counting-class) (superclass standard-class))
  t)

(defmethod (setf slot-value-using-class) :after (value (class counting-class) object slot)
  (incf (writes class)))

(defclass person ()
  ((name :initform "Ada" :reader name) (age :initarg :age :accessor age))
  (:metaclass counting-class))

(defgeneric double (number))
(ensure-method #'double '(lambda (number) (* 2 number)) :specializers (list (find-class 'integer)))

(incf (age (make-instance 'person :age 36)))
(format t "~&Slots: ~A Writes: ~D Subclass: ~A Method: ~A~%"
        (mapcar #'slot-definition-name (class-slots (ensure-finalized (find-class 'person))))
        (writes (find-class 'person)) (subclassp 'person 'standard-object) (double 21))

;; ContextL is built on nearly all of the protocol.
(contextl:deflayer formal)
(contextl:define-layered-function address (person))
(contextl:define-layered-method address ((person person)) (name person))
(contextl:define-layered-method address :in formal :around ((person person)) (format nil "Dr ~A" (call-next-method)))

(let ((person (make-instance 'person)))
  (format t "Layers: ~S ~S~%" (address person) (contextl:with-active-layers (formal) (address person))))
