;;;; Formatted output (section 22.3): ~F, ~E, ~G and ~$.
;;;;
;;;; A float stands for its shortest decimal digits followed by zeros, and is rounded as its exact value
;;;; would be, halves away from zero. A rational is rounded exactly when the number of digits is given.

(in-package "FUNCL-INTERNALS")

;;; Digits

(defun zero-digits (count)
  (make-string (max count 0) :initial-element #\0))

(defun natural-digits (integer)
  "The decimal digits of INTEGER, with none for zero."
  (if (zerop integer) "" (%integer-to-string integer 10)))

(defun significant-digits (number)
  "Return the digits of the real NUMBER, without zeros at either end, and the place of its decimal point."
  (cond ((zerop number) (values "" 0))
        ((floatp number) (%shortest-digits (abs number)))
        (t (let* ((places (if (integerp number) 0 (+ 17 (ceiling (integer-length (denominator number)) 3))))
                  (digits (natural-digits (floor (* (abs number) (expt 10 places))))))
             (values (string-right-trim "0" (if (integerp number) digits (subseq digits 0 17)))
                     (- (length digits) places))))))

(defun exact-if-denormal (number)
  "A denormal has so few digits of its own that zeros cannot stand for the rest, so return it as a rational."
  (if (and (floatp number) (< (float-precision number) (float-digits number))) (rational number) number))

(defun rounded-digits (number places)
  "The digits of the integer nearest to the magnitude of NUMBER times ten to the power PLACES."
  (flet ((round-exactly ()
           (natural-digits (floor (+ (* (abs (rational number)) (expt 10 places)) 1/2)))))
    (if (rationalp (exact-if-denormal number))
        (round-exactly)
        (multiple-value-bind (digits point) (%shortest-digits (abs number))
          (let ((kept (+ point places))
                (length (length digits)))
            (cond ((>= kept length) (concatenate 'string digits (zero-digits (- kept length))))
                  ((minusp kept) "")
                  ((and (= kept (1- length)) (char= (schar digits kept) #\5)) (round-exactly))
                  (t (natural-digits (+ (if (zerop kept) 0 (%parse-digits digits 0 kept 10))
                                        (if (char>= (schar digits kept) #\5) 1 0))))))))))

(defun split-at-point (digits places)
  "Return the digits before and after a decimal point that has PLACES of DIGITS to its right."
  (let ((point (- (length digits) places)))
    (if (minusp point)
        (values "" (concatenate 'string (zero-digits (- point)) digits))
        (values (subseq digits 0 point) (subseq digits point)))))

(defun sign-text (number plus-p)
  (cond ((minusp (if (floatp number) (float-sign number) number)) "-")
        (plus-p "+")
        (t "")))

;;; Fields

(defun output-float-field (sign whole fraction exponent trim-p width overflowchar padchar stream)
  "Write the strings SIGN, WHOLE, a point, FRACTION and EXPONENT at the right of a field of WIDTH.
With TRIM-P the fraction loses its trailing zeros. An empty part becomes a zero where there is room."
  (when trim-p
    (setf fraction (string-right-trim "0" fraction)))
  (flet ((spare ()
           (if width
               (- width (length sign) (length whole) 1 (length fraction) (length exponent))
               1)))
    (when (and trim-p (string= fraction "") (plusp (spare)))
      (setf fraction "0"))
    (when (and (string= whole "") (or (plusp (spare)) (string= fraction "")))
      (setf whole "0"))
    (cond ((and overflowchar (minusp (spare))) (output-repeated overflowchar width stream))
          (t (when width
               (output-repeated padchar (spare) stream))
             (dolist (part (list sign whole "." fraction exponent))
               (%write-string part stream))))))

(defun output-fixed-field (number width places scale overflowchar padchar plus-p stream)
  (let* ((sign (sign-text number plus-p))
         (shown (or places
                    (multiple-value-bind (digits point) (significant-digits number)
                      (let* ((point (+ point scale))
                             (needed (- (length digits) point)))
                        (max 0 (if (and width (> width 1))
                                   (min needed (- width (length sign) 1 (max point 0)))
                                   needed)))))))
    (multiple-value-bind (whole fraction) (split-at-point (rounded-digits number (+ shown scale)) shown)
      (output-float-field sign whole fraction "" (null places) width overflowchar padchar stream))))

(defun exponent-text (exponent marker least-digits)
  (let ((digits (%integer-to-string (abs exponent) 10)))
    (concatenate 'string (string marker) (if (minusp exponent) "-" "+")
                 (zero-digits (- (or least-digits 0) (length digits))) digits)))

(defun round-to-significant-digits (number count point)
  "Return COUNT digits of NUMBER, whose decimal point is at POINT, and the place of the point after rounding."
  (let ((digits (rounded-digits number (- count point))))
    (cond ((zerop number) (values (zero-digits count) point))
          ((> (length digits) count) (values (subseq digits 0 count) (1+ point)))
          (t (values digits point)))))

(defun output-exponential-field (number width places exponent-digits scale overflowchar padchar marker plus-p
                                 stream)
  (multiple-value-bind (all-digits point) (significant-digits (if places (exact-if-denormal number) number))
    (let* ((sign (sign-text number plus-p))
           (marker (or marker (float-exponent-marker (if (floatp number) number 1f0))))
           (least (max scale 1))
           (wanted (cond (places (+ places (min scale 1)))
                         (width (min (length all-digits)
                                     (- width (length sign) 1 (max (- scale) 0)
                                        (length (exponent-text (- point scale) marker exponent-digits)))))
                         (t (length all-digits))))
           (count (max wanted least)))
      (multiple-value-bind (digits point) (round-to-significant-digits number count point)
        (let ((exponent (exponent-text (if (zerop number) 0 (- point scale)) marker exponent-digits)))
          (multiple-value-bind (whole fraction) (split-at-point digits (- count scale))
            (if (and width overflowchar
                     (or (and places (< wanted least))
                         (and exponent-digits (> (length exponent) (+ exponent-digits 2)))))
                (output-repeated overflowchar width stream)
                (output-float-field sign (if (and (zerop number) (plusp scale)) "0" whole) fraction exponent
                                    (null places) width overflowchar padchar stream))))))))

(defun output-general-field (number width places exponent-digits scale overflowchar padchar marker plus-p
                             stream)
  (multiple-value-bind (digits point) (significant-digits number)
    (let* ((gap (+ (or exponent-digits 2) 2))
           (places (or places (max (length digits) 1 (min point 7))))
           (fixed-places (- places point)))
      (cond ((<= 0 fixed-places places)
             (output-fixed-field number (and width (max 0 (- width gap))) fixed-places 0 overflowchar padchar
                                 plus-p stream)
             (output-repeated #\Space gap stream))
            (t (output-exponential-field number width places exponent-digits scale overflowchar padchar
                                         marker plus-p stream))))))

;;; The directives

(defun formattable-real (object places width stream)
  "Return the number to print for OBJECT. If it is not a finite real, print it as ~wD and return NIL."
  (cond ((and (typep object 'ratio)
              (null places)
              (< least-positive-normalized-single-float (abs object) most-positive-single-float))
         (coerce object 'single-float))
        ((or (rationalp object) (and (floatp object) (finite-float-p object))) object)
        (t (output-as-non-number object 10 (or width 0) #\Space stream)
           nil)))

(define-format-directive (format-fixed #\F)
    ((width index) (places index) (scale fixnum 0) (overflowchar character) (padchar character #\Space))
  (let ((number (formattable-real (next-argument) places width stream)))
    (when number
      (output-fixed-field number width places scale overflowchar padchar at-sign-p stream))))

(defun format-with-exponent (printer directive stream arguments)
  "Perform ~E or ~G, which take the same parameters."
  (with-directive-parameters ((width index) (places index) (exponent-digits index) (scale fixnum 1)
                              (overflowchar character) (padchar character #\Space) (marker character))
      directive arguments
    (let ((number (formattable-real (next-format-argument directive arguments) places width stream)))
      (when number
        (funcall printer number width places exponent-digits scale overflowchar padchar marker
                 (directive-at-sign-p directive) stream)))))

(define-format-directive (format-exponential #\E 7) ()
  (format-with-exponent #'output-exponential-field directive stream arguments))

(define-format-directive (format-general #\G 7) ()
  (format-with-exponent #'output-general-field directive stream arguments))

(define-format-directive (format-monetary #\$)
    ((places index 2) (whole-digits index 1) (width :count 0) (padchar character #\Space))
  (let ((number (formattable-real (next-argument) places width stream)))
    (when number
      (multiple-value-bind (whole fraction) (split-at-point (rounded-digits number places) places)
        (let ((sign (sign-text number at-sign-p)))
          (when colon-p
            (%write-string sign stream))
          (output-repeated padchar (- width (length sign) (max whole-digits (length whole)) 1 places) stream)
          (unless colon-p
            (%write-string sign stream))
          (output-repeated #\0 (- whole-digits (length whole)) stream)
          (dolist (part (list whole "." fraction))
            (%write-string part stream)))))))
