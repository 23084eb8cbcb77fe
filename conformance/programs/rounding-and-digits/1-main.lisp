;;; Rounding, conversion between floats and rationals, and digits, at the edges of their short ways.

(defmacro show (&rest forms)
  `(format t "~{~S~^ ~}~%" (list ,@(loop for form in forms collect `(multiple-value-list ,form)))))

(defun divide (number divisor)
  (show (floor number divisor) (ceiling number divisor) (round number divisor) (truncate number divisor)
        (mod number divisor) (rem number divisor)))

(defun divide-double (number divisor)
  (declare (double-float number) (fixnum divisor))
  (show (floor number divisor) (ceiling number divisor) (round number divisor) (mod number divisor)))

(dolist (number (list 15 -25 most-negative-fixnum (- (expt 3 50)) 35/2 -7/3))
  (dolist (divisor (list 1 -1 10 -2/3 (expt 7 25)))
    (divide number divisor)))

(dolist (divisor '(1 2 -5))
  (divide 12.5 divisor)
  (divide-double -7.5d0 divisor))

(dolist (rational (list 16777217/2 33554435/4 9007199791611905/9007199254740992 1/3 (1+ (ash 1 80))
                        (+ (ash 1 80) (ash 1 27)) (+ (ash 1 80) (ash 1 27) 1) (+ (ash 1 80) (ash 1 56) 1)))
  (show (float rational 1f0) (float rational 1d0) (< rational (float rational 1f0)) (> rational (float rational 1d0))))

(dolist (float '(0.1 -0.1234d0 3.14159 1d-20 0.5 1d30))
  (show (rationalize float) (decode-float float) (scale-float float -7) (values (round float))))

(dolist (power '(0 1 19 30 31 39 40 61 62))
  (show (expt 3 power) (expt -2 power) (expt (- (mod power 3) 1) power)))

(dolist (integer (list 0 9 10 -99 100 999999999999999999 1000000000000000000 most-positive-fixnum most-negative-fixnum
                       (expt 10 19) (1- (expt 10 38)) (expt 10 57)))
  (show (princ-to-string integer) (write-to-string integer :base 7) (format nil "~:D ~X" integer integer)
        (parse-integer (format nil " ~@D " integer))))

(dolist (float '(9.996d0 999.96d0 0.0004d0 12345.678d0))
  (format t "~,2F ~,1F ~$ ~,5,,,,,'eE~%" float float float float))

(show (read-from-string "1.00000005960464477539062500001") (read-from-string "16777217.0") (read-from-string "1d22"))

(defun powers-and-angles (x)
  (declare (double-float x))
  (show (expt x 5) (expt 0.5d0 x) (expt 0.5d0 10) (expt x x) (atan x 0d0) (atan x x) (atan -4d0 x)))

(powers-and-angles 4d0)
