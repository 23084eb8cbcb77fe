;;;; Without the compiler: a literal control makes a logical block, or calls the pretty printer by name.

(defun main ()
  (format t "~@<one two~:>~%")
  (format t "~:/pprint-fill/~%" '(1 (2 3))))
