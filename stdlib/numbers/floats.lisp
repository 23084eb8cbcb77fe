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

(defmacro %with-float-format ((variable) &body body)
  "Compile BODY once for each format that the float in VARIABLE can have."
  `(if (typep ,variable 'double-float)
       (progn ,@body)
       (let ((,variable (%truly-the single-float ,variable)))
         ,@body)))

(define-inline %float-sign-bit-p (float)
  (if (typep float 'double-float)
      (< (%double-bits float) 0)
      (< (%single-bits (the single-float float)) 0)))

(define-inline %float-exponent-field (float)
  (if (typep float 'double-float)
      (logand (ash (%double-bits float) -52) #x7FF)
      (logand (ash (%single-bits (the single-float float)) -23) #xFF)))

(define-inline %normal-field-p (field float)
  "Return true if FIELD is the exponent field of a normalised float in the format of FLOAT."
  (< 0 field (if (typep float 'double-float) #x7FF #xFF)))

(define-inline %with-exponent-field (float field)
  "Return FLOAT with another exponent FIELD, which fits."
  (if (typep float 'double-float)
      (%bits-double (logior (logand (%double-bits float) (lognot #x7FF0000000000000)) (ash (logand field #x7FF) 52)))
      (%bits-single (logior (logand (%single-bits float) (lognot #x7F800000)) (ash (logand field #xFF) 23)))))

(define-inline %float-finite-p (float)
  (if (typep float 'double-float)
      (/= (%float-exponent-field float) #x7FF)
      (/= (%float-exponent-field float) #xFF)))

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
  (%with-float-format (float)
    (unless (%float-finite-p float)
      (%arithmetic-error 'floating-point-invalid-operation 'integer-decode-float float))
    (let ((fraction (%float-fraction-bits float))
          (field (%float-exponent-field float))
          (sign (if (%float-sign-bit-p float) -1 1))
          (hidden-bit (if (typep float 'double-float) #x10000000000000 #x800000))
          (least-exponent (if (typep float 'double-float) -1074 -149)))
      (cond ((> field 0) (values (+ hidden-bit fraction) (+ least-exponent field -1) sign))
            ((> fraction 0) (values fraction least-exponent sign))
            (t (values 0 0 sign))))))

(defun float-precision (float)
  "Return the number of significant binary digits in FLOAT."
  (integer-length (integer-decode-float float)))

(declaim (ftype (function (t) (values float (integer -1074 1025) float &optional)) decode-float))
(defun decode-float (float)
  "Return a significand from 1/2 up to 1, a binary exponent and a float sign whose product is FLOAT."
  (declare (type float float))
  (%with-float-format (float)
    (let ((field (%float-exponent-field float))
          (field-of-half (if (typep float 'double-float) 1022 126))
          (sign (%float-like (if (%float-sign-bit-p float) -1 1) float)))
      (if (%normal-field-p field float)
          (values (%with-exponent-field (abs float) field-of-half) (- field field-of-half) sign)
          (multiple-value-bind (significand exponent) (integer-decode-float float)
            (let ((length (integer-length significand)))
              (values (%assemble-float nil significand (- length) (typep float 'double-float))
                      (+ exponent length)
                      sign)))))))

(declaim (ftype (function (t &optional t) (values float &optional)) float-sign))
(defun float-sign (sign-source &optional (magnitude (if (typep sign-source 'double-float) 1d0 1f0)))
  "Return the float with the sign of SIGN-SOURCE and the magnitude and format of MAGNITUDE."
  (declare (type float sign-source magnitude))
  (let ((negative-p (%float-sign-bit-p sign-source)))
    (%with-float-format (magnitude)
      (if negative-p (- (abs magnitude)) (abs magnitude)))))

;;; Putting floats together

(define-inline %shift-to-nearest (integer count)
  "Divide the natural fixnum INTEGER by two to the positive COUNT, rounding ties to even."
  (let* ((dropped (min (- count 1) 62))
         (halves (ash integer (- dropped)))
         (quotient (ash halves -1)))
    (if (and (oddp halves) (or (oddp quotient) (< (%trailing-zeros integer) dropped)))
        (+ quotient 1)
        quotient)))

(defun %leading-bits (magnitude)
  "Return the first 62 bits of the bignum MAGNITUDE, and how many follow. The first round as all of them would."
  (let* ((dropped (- (integer-length magnitude) 62))
         (bits (%truly-the (unsigned-byte 62) (%general-ldb 62 dropped magnitude))))
    (values (if (or (logtest bits #xFF) (/= (ash bits dropped) magnitude)) (logior bits 1) bits)
            dropped)))

(declaim (ftype (function (t t t t) (values (or null float) &optional)) %assemble-float))
(defun %assemble-float (negative-p magnitude exponent double-p)
  "Return the float nearest to the integer MAGNITUDE times two to the EXPONENT, or NIL if that overflows."
  (multiple-value-bind (magnitude dropped)
      (if (typep magnitude 'fixnum) (values magnitude 0) (%leading-bits magnitude))
    (declare (type (unsigned-byte 62) magnitude))
    (multiple-value-bind (digits least-exponent overflow-field)
        (if double-p (values 53 -1074 #x7FF) (values 24 -149 #xFF))
      ;; UNIT is the exponent of the result's last bit. A significand's leading bit, or the carry out of
      ;; rounding it, is simply added to the exponent field.
      (let* ((exponent (%truly-the (integer -9999 9999) (max -9999 (min (+ exponent dropped) 9999))))
             (unit (max (+ exponent (- (integer-length magnitude) digits)) least-exponent))
             (significand (if (> unit exponent)
                              (%shift-to-nearest magnitude (%truly-the (integer 1 20000) (- unit exponent)))
                              (%truly-the (unsigned-byte 54)
                                          (ash magnitude (%truly-the (integer 0 53) (- exponent unit))))))
             (field (if (eql significand 0)
                        0
                        (+ (- unit least-exponent) (ash significand (- 1 digits))))))
        (cond ((>= field overflow-field) nil)
              (double-p
               (let ((float (%with-exponent-field (%bits-double (logand significand #xFFFFFFFFFFFFF)) field)))
                 (if negative-p (- float) float)))
              (t
               (let ((float (%with-exponent-field (%bits-single (logand significand #x7FFFFF)) field)))
                 (if negative-p (- float) float))))))))

(defun %quotient-to-float (numerator denominator double-p)
  "Return the float nearest to NUMERATOR over the positive DENOMINATOR, or NIL if that overflows."
  (let* ((negative-p (< numerator 0))
         (magnitude (if negative-p (- numerator) numerator)))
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

(define-inline %small-ratio-p (real)
  "Return true if REAL is a ratio whose parts doubles hold exactly, so that one division rounds it correctly."
  (and (typep real 'ratio)
       (typep (%ratio-numerator real) '(signed-byte 54))
       (typep (%ratio-denominator real) '(signed-byte 54))))

(define-inline %small-ratio-to-double (ratio)
  (/ (%to-double (%truly-the fixnum (%ratio-numerator ratio)))
     (%to-double (%truly-the fixnum (%ratio-denominator ratio)))))

(define-inline %narrows-safely-p (double)
  "Return true if the single nearest to DOUBLE is also the nearest to all that rounds to DOUBLE. It is not if DOUBLE
lies midway between two singles."
  (and (/= (logand (%double-bits double) #x1FFFFFFF) #x10000000) (< 900 (%float-exponent-field double) 1149)))

(defun %general-to-double (real)
  (declare (type real real))
  (cond ((%small-ratio-p real) (%small-ratio-to-double real))
        ((typep real 'fixnum) (%to-double real))
        ((typep real 'single-float) (%to-double real))
        ((typep real 'double-float) real)
        (t (%rational-to-float real t))))

(defun %general-to-single (real)
  (declare (type real real))
  (cond ((%small-ratio-p real)
         (let ((double (%small-ratio-to-double real)))
           (if (%narrows-safely-p double) (%to-single double) (%rational-to-float real nil))))
        ((typep real 'fixnum) (%to-single real))
        ((typep real 'double-float) (%to-single real))
        ((typep real 'single-float) real)
        (t (%rational-to-float real nil))))

(defmacro %converted (conversion real)
  "Apply %TO-DOUBLE or %TO-SINGLE to the variable REAL, in line if that is a float or a fixnum."
  `(typecase ,real
     (double-float (,conversion ,real))
     (fixnum (,conversion ,real))
     (single-float (,conversion ,real))
     (t (,conversion ,real))))

(define-inline %float-like (real prototype)
  (if (typep (the float prototype) 'double-float) (%to-double real) (%to-single real)))

(define-inline %default-float (real)
  (if (typep real 'float) real (%to-single real)))

(defun float (real &optional (prototype nil prototype-p))
  "Convert REAL to the format of PROTOTYPE. Without one, a rational becomes a single float."
  (if prototype-p (%float-like real prototype) (%default-float real)))

(define-source-transform float (real &optional (prototype nil prototype-p))
  (if prototype-p `(%float-like ,real ,prototype) `(%default-float (the real ,real))))

(declaim (ftype (function (t t) (values float &optional)) scale-float))
(defun scale-float (float exponent)
  "Return FLOAT times two to the EXPONENT."
  (declare (type float float) (type integer exponent))
  (when (typep exponent '(signed-byte 32))
    (%with-float-format (float)
      (let ((field (%float-exponent-field float)))
        (when (and (%normal-field-p field float) (%normal-field-p (+ field exponent) float))
          (return-from scale-float (%with-exponent-field float (+ field exponent)))))))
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

(defun %simplest-between (a b c d)
  "Return the rational with the least denominator that lies strictly between A/B and C/D, which are positive. It shares
the start of their continued fractions."
  (let ((numerator 1) (denominator 0) (old-numerator 0) (old-denominator 1))
    (flet ((add-term (term)
             (psetq numerator (+ (* term numerator) old-numerator) old-numerator numerator
                    denominator (+ (* term denominator) old-denominator) old-denominator denominator)))
      (declare (inline add-term))
      (do () (nil)
        (multiple-value-bind (whole low) (truncate a b)
          (let ((high (- c (* whole d))))
            (add-term (if (< d high) (+ whole 1) whole))
            (cond ((< d high) (return))
                  ((eql low 0) (return (add-term (+ (truncate d high) 1))))
                  (t (psetq a d b high c b d low)))))))
    (if (eql denominator 1) numerator (%make-ratio numerator denominator))))

(defun rationalize (real)
  "Return the simplest rational that converts back to REAL."
  (declare (type real real))
  (if (rationalp real)
      real
      (multiple-value-bind (significand exponent sign) (integer-decode-float real)
        (if (or (eql significand 0) (>= (+ exponent (%lowest-set-bit significand)) 0))
            (rational real)
            ;; Below a power of two the floats are twice as close together.
            (let* ((gap-below (if (eql (%float-fraction-bits real) 0) 1 2))
                   (scale (ash 4 (- exponent)))
                   (magnitude (%simplest-between (- (* 4 significand) gap-below) scale (+ (* 4 significand) 2) scale)))
              (if (< sign 0) (- magnitude) magnitude))))))
