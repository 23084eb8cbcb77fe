;;;; Formatted output (section 22.3): integers in digits, in English and in Roman numerals.

(in-package "FUNCL-INTERNALS")

(defun output-as-non-number (object radix mincol padchar stream)
  "Print an OBJECT that a numeric directive cannot handle, as ~A would, at the right of its field."
  (let ((*print-base* radix) (*print-radix* nil))
    (if (plusp mincol)
        (output-padded (princ-to-string object) stream mincol 1 0 padchar t)
        (output-unescaped object stream))))

(defun output-grouped-digits (digits separator interval stream)
  (declare (type simple-string digits) (type (and fixnum (integer 1)) interval))
  (let* ((length (length digits))
         (first-end (1+ (mod (1- length) interval))))
    (%write-string digits stream 0 first-end)
    (loop for start of-type index from first-end below length by interval
          do (%write-char separator stream)
             (%write-string digits stream start (+ start interval)))))

(defun output-integer-field (object radix directive mincol padchar commachar interval stream)
  (declare (type format-directive directive) (type fixnum mincol) (type (and fixnum (integer 1)) interval))
  (let ((grouped-p (directive-colon-p directive))
        (signed-p (directive-at-sign-p directive)))
    (cond ((not (integerp object)) (output-as-non-number object radix mincol padchar stream))
          ((not (or grouped-p signed-p (plusp mincol))) (output-digits object radix stream))
          (t (let* ((digits (integer-digits (abs object) radix))
                    (length (length digits))
                    (sign (cond ((minusp object) #\-) (signed-p #\+))))
               (output-repeated padchar
                                (- mincol length (if sign 1 0) (if grouped-p (floor (1- length) interval) 0))
                                stream)
               (when sign
                 (%write-char sign stream))
               (if grouped-p
                   (output-grouped-digits digits commachar interval stream)
                   (%write-string digits stream)))))))

(defun format-in-fixed-radix (radix directive stream arguments)
  (declare (type format-directive directive))
  (with-directive-parameters ((mincol :count 0) (padchar character #\Space) (commachar character #\,)
                              (interval (and fixnum (integer 1)) 3))
      directive arguments
    (output-integer-field (next-format-argument directive arguments)
                          radix directive mincol padchar commachar interval stream)))

(define-format-directive (format-decimal #\D 4) ()
  (if (or colon-p at-sign-p (directive-parameters directive))
      (format-in-fixed-radix 10 directive stream arguments)
      (let ((object (next-argument)))
        (if (integerp object) (output-digits object 10 stream) (output-as-non-number object 10 0 #\Space stream)))))

(define-format-directive (format-binary #\B 4) ()
  (format-in-fixed-radix 2 directive stream arguments))

(define-format-directive (format-octal #\O 4) ()
  (format-in-fixed-radix 8 directive stream arguments))

(define-format-directive (format-hexadecimal #\X 4) ()
  (format-in-fixed-radix 16 directive stream arguments))

(define-format-directive (format-radix #\R)
    ((radix (integer 2 36)) (mincol :count 0) (padchar character #\Space) (commachar character #\,)
     (interval (and fixnum (integer 1)) 3))
  (cond (radix
         (output-integer-field (next-argument) radix directive mincol padchar commachar interval stream))
        ((and at-sign-p colon-p) (output-roman-numeral (next-argument (integer 1 4999)) nil stream))
        (at-sign-p (output-roman-numeral (next-argument (integer 1 3999)) t stream))
        (colon-p (output-english-ordinal (next-argument integer) stream))
        (t (output-english-cardinal (next-argument integer) stream))))

;;; Roman numerals

(defun output-roman-numeral (number subtractive-p stream)
  "Write NUMBER in Roman numerals; with pairs such as IV only if SUBTRACTIVE-P."
  (loop for (value letters) on '(1000 "M" 900 "CM" 500 "D" 400 "CD" 100 "C" 90 "XC" 50 "L" 40 "XL"
                                 10 "X" 9 "IX" 5 "V" 4 "IV" 1 "I")
          by #'cddr
        when (or subtractive-p (= (length letters) 1))
          do (loop while (>= number value)
                   do (%write-string letters stream)
                      (decf number value))))

;;; English

(defvar *english-units*
  #("zero" "one" "two" "three" "four" "five" "six" "seven" "eight" "nine" "ten" "eleven" "twelve"
    "thirteen" "fourteen" "fifteen" "sixteen" "seventeen" "eighteen" "nineteen"))

(defvar *english-tens*
  #(nil nil "twenty" "thirty" "forty" "fifty" "sixty" "seventy" "eighty" "ninety"))

(defvar *english-powers-of-thousand*
  #(nil "thousand" "million" "billion" "trillion" "quadrillion" "quintillion" "sextillion" "septillion"
    "octillion" "nonillion" "decillion" "undecillion" "duodecillion" "tredecillion" "quattuordecillion"
    "quindecillion" "sexdecillion" "septendecillion" "octodecillion" "novemdecillion" "vigintillion"))

(defun output-english-cardinal (number stream)
  (flet ((output-multiple (unit name)
           (multiple-value-bind (count rest) (floor number unit)
             (output-english-cardinal count stream)
             (%write-char #\Space stream)
             (%write-string name stream)
             (unless (zerop rest)
               (%write-char #\Space stream)
               (output-english-cardinal rest stream)))))
    (cond ((minusp number)
           (%write-string "negative " stream)
           (output-english-cardinal (- number) stream))
          ((< number 20) (%write-string (svref *english-units* number) stream))
          ((< number 100)
           (multiple-value-bind (tens units) (floor number 10)
             (%write-string (svref *english-tens* tens) stream)
             (unless (zerop units)
               (%write-char #\- stream)
               (output-english-cardinal units stream))))
          ((< number 1000) (output-multiple 100 "hundred"))
          (t (loop for power from 1
                   for unit = 1000 then (* unit 1000)
                   when (or (< number (* unit 1000)) (= power (1- (length *english-powers-of-thousand*))))
                     return (output-multiple unit (svref *english-powers-of-thousand* power)))))))

(defun output-english-ordinal (number stream)
  "Write the cardinal for NUMBER with the ending of its last word changed."
  (let ((cardinal (with-output-collected (words) (output-english-cardinal number words))))
    (loop for (ending . replacement) in '(("one" . "first") ("two" . "second") ("three" . "third")
                                          ("ve" . "fth") ("eight" . "eighth") ("nine" . "ninth")
                                          ("y" . "ieth") ("" . "th"))
          for stem = (- (length cardinal) (length ending))
          when (and (>= stem 0) (string= ending cardinal :start2 stem))
            do (%write-string cardinal stream 0 stem)
               (%write-string replacement stream)
               (return))))
