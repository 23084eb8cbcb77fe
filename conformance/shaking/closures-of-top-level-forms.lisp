;;;; Without the compiler: closures that outlive the top-level form which made them.

(defun shout (text) (string-upcase text))

(let ((count 0)
      (words '("one" "two")))
  (flet ((next () (shout (nth (1- (incf count)) words))))
    (defmethod next-word ((kind (eql :loud))) (next))
    (defun main ()
      (print (list (next-word :loud) (next) count)))))
