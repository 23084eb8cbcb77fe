;;;; With the compiler: classes and methods that the program names nowhere else.

(defclass animal () ((legs :initarg :legs :initform 4 :reader legs)))
(defclass bird (animal) () (:default-initargs :legs 2))
(defgeneric speak (animal) (:method ((animal animal)) :noise))
(defmethod speak :around ((bird bird)) (list :song (call-next-method)))
(defmethod print-object ((bird bird) stream) (format stream "a bird on ~D legs" (legs bird)))

(defun main ()
  (let* ((class (first (#+sbcl sb-mop:class-direct-subclasses #-sbcl funcl-mop:class-direct-subclasses
                        (find-class 'animal))))
         (instance (make-instance class)))
    (print (list (class-name class) instance (speak instance)))
    (print (speak (change-class instance 'animal)))
    (defclass animal () ((legs :reader legs) (tail :initform :long)))
    (print (slot-value instance 'tail))))
