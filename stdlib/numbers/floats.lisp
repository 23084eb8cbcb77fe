;;;; Numbers (chapter 12): the two IEEE 754 formats, their parts, and conversion to and from rationals.

(in-package "FUNCL-INTERNALS")

(defmacro define-float-limits (documentation &rest rows)
  "Define constants. Each of ROWS is a value and the names that have it."
  (let ((definitions '()))
    (dolist (row rows `(progn ,@definitions))
      (dolist (name (cdr row))
        (push `(defconstant ,name ,(car row) ,documentation) definitions)))))

(define-float-limits "The finite float of this format and sign that is farthest from zero."
  (3.4028235f38 most-positive-single-float most-positive-short-float)
  (-3.4028235f38 most-negative-single-float most-negative-short-float)
  (1.7976931348623157d308 most-positive-double-float most-positive-long-float)
  (-1.7976931348623157d308 most-negative-double-float most-negative-long-float))

(define-float-limits "The non-zero float of this format and sign that is nearest to zero."
  (1.4012985f-45 least-positive-single-float least-positive-short-float)
  (-1.4012985f-45 least-negative-single-float least-negative-short-float)
  (4.9406564584124654d-324 least-positive-double-float least-positive-long-float)
  (-4.9406564584124654d-324 least-negative-double-float least-negative-long-float))

(define-float-limits "The float of this format and sign that is nearest to zero and has full precision."
  (1.1754944f-38 least-positive-normalized-single-float least-positive-normalized-short-float)
  (-1.1754944f-38 least-negative-normalized-single-float least-negative-normalized-short-float)
  (2.2250738585072014d-308 least-positive-normalized-double-float least-positive-normalized-long-float)
  (-2.2250738585072014d-308 least-negative-normalized-double-float least-negative-normalized-long-float))

(define-float-limits "The least float of this format that changes one when added to it."
  (5.960465f-8 single-float-epsilon short-float-epsilon)
  (1.1102230246251568d-16 double-float-epsilon long-float-epsilon))

(define-float-limits "The least float of this format that changes one when subtracted from it."
  (2.9802326f-8 single-float-negative-epsilon short-float-negative-epsilon)
  (5.551115123125784d-17 double-float-negative-epsilon long-float-negative-epsilon))

(defconstant pi 3.141592653589793d0 "The long float nearest to the ratio of circumference to diameter.")

;;; Bit fields

(define-inline %float-sign-bit-p (float)
  (if (typep float 'double-float)
      (< (%double-bits float) 0)
      (< (%single-bits (the single-float float)) 0)))

(define-inline %float-finite-p (float)
  (if (typep float 'double-float)
      (/= (logand (ash (%double-bits float) -52) #x7FF) #x7FF)
      (/= (logand (ash (%single-bits (the single-float float)) -23) #xFF) #xFF)))

(define-inline %float-fraction-bits (float)
  (if (typep float 'double-float)
      (logand (%double-bits float) #xFFFFFFFFFFFFF)
      (logand (%single-bits (the single-float float)) #x7FFFFF)))

(defun %float-infinity-p (float)
  "Return true if FLOAT is an infinity."
  (and (not (%float-finite-p float)) (= (%float-fraction-bits float) 0)))

(defun %float-nan-p (float)
  "Return true if FLOAT is not a number."
  (and (not (%float-finite-p float)) (/= (%float-fraction-bits float) 0)))

;;; Taking floats apart

(define-inline float-radix (float)
  "Return the base of FLOAT's representation, which is two."
  (the float float)
  2)

(define-inline float-digits (float)
  "Return the number of binary digits in FLOAT's format."
  (if (typep (the float float) 'double-float) 53 24))

(declaim (ftype (function (t) (values (unsigned-byte 53) (integer -1074 971) (integer -1 1) &optional))
                integer-decode-float))
(defun integer-decode-float (float)
  "Return an integer significand, a binary exponent and a sign whose product is FLOAT."
  (declare (type float float))
  (unless (%float-finite-p float)
    (%arithmetic-error 'floating-point-invalid-operation 'integer-decode-float float))
  (let ((fraction (%float-fraction-bits float))
        (sign (if (%float-sign-bit-p float) -1 1)))
    (multiple-value-bind (field hidden-bit least-exponent)
        (if (typep float 'double-float)
            (values (logand (ash (%double-bits float) -52) #x7FF) #x10000000000000 -1074)
            (values (logand (ash (%single-bits float) -23) #xFF) #x800000 -149))
      (cond ((> field 0) (values (+ hidden-bit fraction) (+ least-exponent field -1) sign))
            ((> fraction 0) (values fraction least-exponent sign))
            (t (values 0 0 sign))))))

(defun float-precision (float)
  "Return the number of significant binary digits in FLOAT."
  (integer-length (integer-decode-float float)))

(defun decode-float (float)
  "Return a significand from 1/2 up to 1, a binary exponent and a float sign whose product is FLOAT."
  (multiple-value-bind (significand exponent sign) (integer-decode-float float)
    (let ((length (integer-length significand)))
      (values (%assemble-float nil significand (- length) (typep float 'double-float))
              (+ exponent length)
              (float sign float)))))

(defun float-sign (sign-source &optional (magnitude (float 1 sign-source)))
  "Return the float with the sign of SIGN-SOURCE and the magnitude and format of MAGNITUDE."
  (declare (type float sign-source magnitude))
  (if (eq (%float-sign-bit-p sign-source) (%float-sign-bit-p magnitude))
      magnitude
      (- magnitude)))

;;; Putting floats together

(defun %shift-to-nearest (integer count)
  "Divide the non-negative INTEGER by two to the positive COUNT, rounding ties to even."
  (let* ((halves (ash integer (- 1 count)))
         (quotient (ash halves -1)))
    (if (and (oddp halves)
             (or (oddp quotient) (/= (ash halves (- count 1)) integer)))
        (+ quotient 1)
        quotient)))

(defun %assemble-float (negative-p magnitude exponent double-p)
  "Return the float nearest to the integer MAGNITUDE times two to the EXPONENT, or NIL if that overflows."
  (multiple-value-bind (digits least-exponent overflow-field)
      (if double-p (values 53 -1074 #x7FF) (values 24 -149 #xFF))
    ;; UNIT is the exponent of the result's last bit. A significand's leading bit, or the carry out of
    ;; rounding it, is simply added to the exponent field.
    (let* ((unit (max (+ exponent (- (integer-length magnitude) digits)) least-exponent))
           (significand (if (> unit exponent)
                            (%shift-to-nearest magnitude (- unit exponent))
                            (ash magnitude (- exponent unit))))
           (field (if (eql significand 0)
                      0
                      (+ (- unit least-exponent) (ash significand (- 1 digits))))))
      (declare (type (unsigned-byte 54) significand))
      (cond ((>= field overflow-field) nil)
            (double-p
             (let ((float (%bits-double (logior (ash (the (unsigned-byte 11) field) 52)
                                                (logand significand #xFFFFFFFFFFFFF)))))
               (if negative-p (- float) float)))
            (t
             (let ((float (%bits-single (logior (ash (the (unsigned-byte 8) field) 23)
                                                (logand significand #x7FFFFF)))))
               (if negative-p (- float) float)))))))

(defun %quotient-to-float (numerator denominator double-p)
  "Return the float nearest to NUMERATOR over the positive DENOMINATOR, or NIL if that overflows."
  (let ((magnitude (abs numerator))
        (negative-p (< numerator 0)))
    (if (eql denominator 1)
        (%assemble-float negative-p magnitude 0 double-p)
        ;; The quotient has bits to spare, and its last records whether the division was exact.
        (let ((shift (- 57 (- (integer-length magnitude) (integer-length denominator)))))
          (multiple-value-bind (quotient remainder)
              (%integer-truncate (ash magnitude (max shift 0)) (ash denominator (max (- shift) 0)))
            (%assemble-float negative-p (if (eql remainder 0) quotient (logior quotient 1))
                             (- shift) double-p))))))

(defun %rational-to-float (rational double-p)
  (or (%quotient-to-float (numerator rational) (denominator rational) double-p)
      (%arithmetic-error 'floating-point-overflow 'float rational (if double-p 1d0 1f0))))

(defun %general-to-double (real)
  (declare (type real real))
  (cond ((typep real 'fixnum) (%to-double real))
        ((typep real 'single-float) (%to-double real))
        ((typep real 'double-float) real)
        (t (let ((numerator (numerator real))
                 (denominator (denominator real)))
             (if (and (typep numerator '(signed-byte 54)) (typep denominator '(signed-byte 54)))
                 (/ (%to-double numerator) (%to-double denominator))
                 (%rational-to-float real t))))))

(defun %general-to-single (real)
  (declare (type real real))
  (cond ((typep real 'fixnum) (%to-single real))
        ((typep real 'double-float) (%to-single real))
        ((typep real 'single-float) real)
        (t (%rational-to-float real nil))))

(define-inline %float-like (real prototype)
  (if (typep (the float prototype) 'double-float) (%to-double real) (%to-single real)))

(define-inline %default-float (real)
  (if (typep real 'float) real (%to-single real)))

(defun float (real &optional (prototype nil prototype-p))
  "Convert REAL to the format of PROTOTYPE. Without one, a rational becomes a single float."
  (if prototype-p (%float-like real prototype) (%default-float real)))

(define-source-transform float (real &optional (prototype nil prototype-p))
  (if prototype-p `(%float-like ,real ,prototype) `(%default-float (the real ,real))))

(defun scale-float (float exponent)
  "Return FLOAT times two to the EXPONENT."
  (declare (type float float) (type integer exponent))
  (if (%float-finite-p float)
      (multiple-value-bind (significand old-exponent sign) (integer-decode-float float)
        (or (%assemble-float (< sign 0) significand (+ old-exponent exponent) (typep float 'double-float))
            (if (%float-trap-masked-p :overflow)
                (float-sign float (%float-like (%bits-single #x7F800000) float))
                (%arithmetic-error 'floating-point-overflow 'scale-float float exponent))))
      float))

;;; From floats to rationals

(define-inline %lowest-set-bit (integer)
  "Return the position of the lowest set bit of the positive fixnum INTEGER."
  (declare (type (unsigned-byte 62) integer))
  (%truly-the (integer 0 61) (%trailing-zeros integer)))

(declaim (ftype (function (t) (values rational &optional)) rational rationalize))
(defun rational (real)
  "Return the rational that has exactly the value of REAL."
  (declare (type real real))
  (if (rationalp real)
      real
      (multiple-value-bind (significand exponent sign) (integer-decode-float real)
        (if (eql significand 0)
            0
            (let* ((zeros (%lowest-set-bit significand))
                   (odd-part (* sign (ash significand (- zeros))))
                   (scale (+ exponent zeros)))
              (if (>= scale 0)
                  (ash odd-part scale)
                  (%make-ratio odd-part (ash 1 (- scale)))))))))

(defun %simplest-between (low high)
  "Return the rational with the least denominator that lies strictly between LOW and HIGH, both positive."
  (multiple-value-bind (whole fraction) (floor low)
    (cond ((< (+ whole 1) high) (+ whole 1))
          ((eql fraction 0) (+ whole (/ 1 (+ (floor 1 (- high whole)) 1))))
          (t (+ whole (/ 1 (%simplest-between (/ 1 (- high whole)) (/ 1 fraction))))))))

(defun rationalize (real)
  "Return the simplest rational that converts back to REAL."
  (declare (type real real))
  (let ((exact (rational real)))
    (if (or (rationalp real) (integerp exact))
        exact
        (multiple-value-bind (significand exponent sign) (integer-decode-float real)
          ;; Below a power of two the floats are twice as close together.
          (let ((gap-below (if (eql (%float-fraction-bits real) 0) 1 2))
                (scale (ash 4 (- exponent))))
            (* sign (%simplest-between (/ (- (* 4 significand) gap-below) scale)
                                       (/ (+ (* 4 significand) 2) scale))))))))
