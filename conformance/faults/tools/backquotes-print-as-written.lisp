;; What is printed reads back as a form that gives the same value.
(dolist (text '("`(A ,B ,@C)" "`(A . ,B)" "`(A `(B ,(C ,D)))" "`#(1 ,B)"))
  (format t "~A~%" (string= text (write-to-string (read-from-string text) :pretty t))))
(print (eval (read-from-string (prin1-to-string '(let ((b 1) (c '(2 3))) `(a ,b ,@c))))))
(terpri)
