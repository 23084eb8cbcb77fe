;;;; Without the compiler: directives that no string of the program holds.

(defun control (&rest parts) (coerce (cons (code-char 126) parts) 'string))

(defun main ()
  (format t (control #\R) 12)
  (format t (control #\@ #\R) 12)
  (princ (apply #'format nil (control #\$) '(1.5)))
  (format t "~?" (control #\, #\1 #\F) '(2.25d0))
  (handler-case (error (control #\: #\R) 3)
    (error (condition) (princ condition))))
