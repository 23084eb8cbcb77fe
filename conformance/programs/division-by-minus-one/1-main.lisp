;;; The quotient of the least fixnum and -1 is no fixnum.

(defun divide-every-way (number divisor)
  (list (multiple-value-list (truncate number divisor))
        (multiple-value-list (floor number divisor))
        (mod number divisor)
        (rem number divisor)))

(dolist (number (list 7 -7 (- (expt 2 62))))
  (format t "~S~%" (divide-every-way number -1)))
