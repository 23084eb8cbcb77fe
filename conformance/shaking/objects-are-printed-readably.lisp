;;;; Without the compiler: the standard syntax prints readably, although the program does not name that variable.

(defun main ()
  (with-standard-io-syntax
    (print (make-pathname :name "a" :type "b"))
    (print (plusp (length (prin1-to-string (make-array 1 :element-type '(unsigned-byte 8))))))))
