;;;; Formatted output (section 22.3): ~F, ~E, ~G and ~$.
;;;;
;;;; A float stands for its shortest decimal digits followed by zeros, and is rounded as its exact value
;;;; would be, halves away from zero. A rational is rounded exactly when the number of digits is given.

(in-package "FUNCL-INTERNALS")

;;; Digits

(deftype digit-string ()
  'simple-base-string)

(declaim (ftype (function (t t t) (values digit-string &optional)) digit-span)
         (ftype (function (t) (values digit-string &optional)) natural-digits without-trailing-zeros)
         (ftype (function (t) (values digit-string fixnum &optional)) significant-digits)
         (ftype (function (t t &optional t t) (values digit-string &optional)) rounded-digits))

(defun digit-span (digits start end)
  "Return the part of DIGITS from START to END, taking it to have zeros on both sides."
  (declare (type digit-string digits) (type fixnum start end))
  (let ((span (make-string (- end start) :element-type 'base-char)))
    (loop for index of-type fixnum from start below end
          do (setf (schar span (- index start)) (if (< -1 index (length digits)) (schar digits index) #\0)))
    span))

(defmacro no-digits ()
  (make-string 0 :element-type 'base-char))

(defun natural-digits (integer)
  "The decimal digits of INTEGER, with none for zero."
  (if (zerop integer) (no-digits) (integer-digits integer 10)))

(defun without-trailing-zeros (digits)
  (declare (type digit-string digits))
  (loop for end from (length digits) above 0
        unless (char= (schar digits (1- end)) #\0)
          return (if (= end (length digits)) digits (digit-span digits 0 end))
        finally (return (no-digits))))

(defun significant-digits (number)
  "Return the digits of the real NUMBER, without zeros at either end, and the place of its decimal point."
  (cond ((zerop number) (values (no-digits) 0))
        ((floatp number) (%with-float-format (number) (%shortest-digits (abs number))))
        (t (let* ((places (if (integerp number) 0 (+ 17 (ceiling (integer-length (denominator number)) 3))))
                  (digits (natural-digits (floor (* (abs number) (expt 10 places))))))
             (values (without-trailing-zeros (if (integerp number) digits (digit-span digits 0 17)))
                     (- (length digits) places))))))

(defun exact-if-denormal (number)
  "A denormal has so few digits of its own that zeros cannot stand for the rest, so return it as a rational."
  (if (and (floatp number) (zerop (%float-exponent-field number))) (rational number) number))

(defun incremented-digits (digits end)
  "Return the digits of one more than the number that DIGITS spell up to END."
  (declare (type digit-string digits) (type index end))
  (let ((sum (digit-span digits 0 end)))
    (loop for index from (1- end) downto 0
          do (if (char= (schar sum index) #\9)
                 (setf (schar sum index) #\0)
                 (progn (setf (schar sum index) (code-char (1+ (char-code (schar sum index)))))
                        (return sum)))
          finally (return (let ((longer (digit-span sum -1 end)))
                            (setf (schar longer 0) #\1)
                            longer)))))

(defun rounded-digits (number places &optional known-digits known-point)
  "The digits of the integer nearest to the magnitude of NUMBER times ten to the power PLACES. The other two arguments
are the values of SIGNIFICANT-DIGITS, if those are at hand."
  (flet ((round-exactly ()
           (let ((scaled (* (abs (rational number)) (expt 10 places))))
             (natural-digits (floor (+ (* 2 (numerator scaled)) (denominator scaled)) (* 2 (denominator scaled)))))))
    (if (rationalp (exact-if-denormal number))
        (round-exactly)
        (multiple-value-bind (digits point)
            (if known-digits (values known-digits known-point) (significant-digits number))
          (declare (type digit-string digits))
          (let ((kept (+ point places))
                (length (length digits)))
            (cond ((minusp kept) (no-digits))
                  ((or (>= kept length) (char< (schar digits kept) #\5)) (digit-span digits 0 kept))
                  ((and (= kept (1- length)) (char= (schar digits kept) #\5)) (round-exactly))
                  (t (incremented-digits digits kept))))))))

(defun split-at-point (digits places)
  "Return the digits before and after a decimal point that has PLACES of DIGITS to its right."
  (declare (type digit-string digits) (type fixnum places))
  (let ((point (- (length digits) places)))
    (values (digit-span digits 0 (max point 0)) (digit-span digits point (length digits)))))

(defun sign-text (number plus-p)
  (cond ((if (floatp number) (%float-sign-bit-p number) (minusp number)) "-")
        (plus-p "+")
        (t "")))

;;; Fields

(define-inline output-nonempty (string stream)
  (unless (zerop (length (the simple-string string)))
    (%write-string string stream)))

(defun output-float-field (sign whole fraction exponent trim-p width overflowchar padchar stream)
  "Write the strings SIGN, WHOLE, a point, FRACTION and EXPONENT at the right of a field of WIDTH.
With TRIM-P the fraction loses its trailing zeros. An empty part becomes a zero where there is room."
  (declare (type simple-string sign whole fraction exponent) (type (or null index) width))
  (when trim-p
    (setf fraction (without-trailing-zeros fraction)))
  (flet ((spare ()
           (if width
               (- width (length sign) (length whole) 1 (length fraction) (length exponent))
               1)))
    (when (and trim-p (zerop (length fraction)) (plusp (spare)))
      (setf fraction "0"))
    (when (and (zerop (length whole)) (or (plusp (spare)) (zerop (length fraction))))
      (setf whole "0"))
    (cond ((and overflowchar (minusp (spare))) (output-repeated overflowchar width stream))
          (t (when width
               (output-repeated padchar (spare) stream))
             (output-nonempty sign stream)
             (output-nonempty whole stream)
             (%write-char #\. stream)
             (output-nonempty fraction stream)
             (output-nonempty exponent stream)))))

(defun output-fixed-field (number width places scale overflowchar padchar plus-p stream)
  (multiple-value-bind (digits point) (and (not places) (significant-digits number))
    (let* ((sign (sign-text number plus-p))
           (shown (or places
                      (let* ((point (+ point scale))
                             (needed (- (length digits) point)))
                        (max 0 (if (and width (> width 1))
                                   (min needed (- width (length sign) 1 (max point 0)))
                                   needed))))))
      (multiple-value-bind (whole fraction) (split-at-point (rounded-digits number (+ shown scale) digits point) shown)
        (output-float-field sign whole fraction "" (null places) width overflowchar padchar stream)))))

(defun exponent-text (exponent marker least-digits)
  (declare (type (or null index) least-digits))
  (let* ((digits (integer-digits (abs exponent) 10))
         (zeros (max 0 (- (or least-digits 0) (length digits))))
         (text (make-string (+ 2 zeros (length digits)))))
    (setf (schar text 0) marker
          (schar text 1) (if (minusp exponent) #\- #\+))
    (dotimes (index (+ zeros (length digits)) text)
      (setf (schar text (+ 2 index)) (if (< index zeros) #\0 (schar digits (- index zeros)))))))

(defun round-to-significant-digits (number count all-digits point)
  "Return COUNT digits of NUMBER, which has ALL-DIGITS with the point at POINT, and the point's place after rounding."
  (let ((digits (rounded-digits number (- count point) all-digits point)))
    (cond ((zerop number) (values (digit-span digits 0 count) point))
          ((> (length digits) count) (values (digit-span digits 0 count) (1+ point)))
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
      (multiple-value-bind (digits point) (round-to-significant-digits number count all-digits point)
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
            (output-nonempty sign stream))
          (output-repeated padchar (- width (length sign) (max whole-digits (length whole)) 1 places) stream)
          (unless colon-p
            (output-nonempty sign stream))
          (output-repeated #\0 (- whole-digits (length whole)) stream)
          (output-nonempty whole stream)
          (%write-char #\. stream)
          (output-nonempty fraction stream))))))
