;;;; With the compiler: an effective method that closures cannot express.

(define-method-combination counted ()
    ((methods ()))
  `(let ((count ,(length methods))) (list count (call-method ,(first methods)))))

(defgeneric size (object) (:method-combination counted))
(defmethod size ((object integer)) :integer)
(defmethod size (object) :any)

(defun main ()
  (print (size 1)))
