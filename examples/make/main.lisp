(in-package #:shapes)

(defun main ()
  (report (area (rectangle 3 4))))
