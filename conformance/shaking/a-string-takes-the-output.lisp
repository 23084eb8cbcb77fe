;;;; Without the compiler: FORMAT extends a string that it is given.

(defvar *text* (make-array 0 :element-type 'character :adjustable t :fill-pointer 0))

(defun main ()
  (format *text* "~A ~(~A~)~8T." 1 'two)
  (print *text*))
