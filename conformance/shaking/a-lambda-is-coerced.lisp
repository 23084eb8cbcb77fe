;;;; With the compiler: COERCE compiles a lambda expression.

(defvar *type* 'function)
(defvar *forms* (make-hash-table))
(setf (gethash 1 *forms*) '(lambda (x) (* x x)))

(defun main ()
  (print (funcall (coerce (gethash 1 *forms*) *type*) 7)))
