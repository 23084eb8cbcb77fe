;;;; Numbers (chapter 12): roots, exponentials, logarithms and powers.
;;;;
;;;; Irrational functions compute in double precision, and narrow the result to a single float unless
;;;; an argument was a double.

(in-package "FUNCL-INTERNALS")

;;; Formats

(define-inline %double-format-p (number)
  (typep (realpart number) 'double-float))

(defun %in-format (result double-p operation &rest operands)
  "Narrow RESULT, a real or complex double, unless DOUBLE-P. Blame OPERATION if it is not finite."
  (flet ((convert (part)
           (declare (type double-float part))
           (cond ((%float-nan-p part)
                  (apply #'%arithmetic-error 'floating-point-invalid-operation operation operands))
                 ((or (not (%float-finite-p part))
                      (and (not double-p) (>= (%double-abs part) 3.4028235677973366d38)))
                  (apply #'%arithmetic-error 'floating-point-overflow operation operands))
                 (double-p part)
                 (t (%to-single part)))))
    (if (complexp result)
        (%make-complex (convert (realpart result)) (convert (imagpart result)))
        (convert result))))

(define-inline %like-argument (result operation argument)
  "Give RESULT the format that OPERATION returns for ARGUMENT."
  (cond ((not (and (typep result 'double-float) (%float-finite-p result) (< (%double-abs result) 1d38)))
         (%in-format result (%double-format-p argument) operation argument))
        ((%double-format-p argument) result)
        (t (%to-single result))))

(defun %note-underflow (operation &rest operands)
  "Tell handlers that a non-zero result was rounded to zero. Programs count on a quiet zero, so this happens only
while (SAFETY 3) is proclaimed, where section 12.1.4.3 asks for it."
  (when (eql (cdr (assoc 'safety *policy*)) 3)
    (signal 'floating-point-underflow :operation operation :operands operands)))

(defmacro %with-double-parts ((real imaginary) number &body body)
  "Bind REAL and IMAGINARY to the parts of the variable NUMBER, as doubles."
  `(let ((,real (%to-double (realpart ,number)))
         (,imaginary (if (complexp ,number) (%to-double (imagpart ,number)) 0d0)))
     ,@body))

(defmacro define-format-preserving (&rest names)
  "Tell inference that each of NAMES returns a float of its argument's format."
  `(progn ,@(mapcar (lambda (name)
                      `(define-source-transform ,name (number)
                         (%format-preserving-form ',name number)))
                    names)))

(defun %format-preserving-form (name number)
  (with-gensyms (argument result)
    `(let* ((,argument ,number)
            (,result (locally (declare (notinline ,name)) (,name ,argument))))
       (cond ((%known-typep ,argument 'double-float) (%truly-the double-float ,result))
             ((%known-typep ,argument 'single-float) (%truly-the single-float ,result))
             (t ,result)))))

(defmacro define-direct-function (name kernel low high &key may-be-complex)
  "Have NAME of a float above LOW and below HIGH call KERNEL, with no box and no check of the result."
  `(define-source-transform ,name (number)
     (%direct-call-form ',name ',kernel ,low ,high ,may-be-complex number)))

(defun %direct-call-form (name kernel low high may-be-complex number)
  (with-gensyms (argument)
    (flet ((clause (type conversion)
             `((and ,(if (eq type 'double-float) `(typep ,argument ',type) `(%known-typep ,argument ',type))
                    (< ,low ,argument ,high))
               (,conversion (,kernel (%to-double ,argument))))))
      `(let ((,argument ,number))
         (cond ,(clause 'double-float '%to-double)
               ,(clause 'single-float '%to-single)
               (t ,(if may-be-complex
                       `(locally (declare (notinline ,name)) (values (,name ,argument)))
                       (%format-preserving-form name argument))))))))

(defun %into-double-range (number)
  "Return NUMBER over an even power of two, and the power, so that a rational of any size fits a double."
  (flet ((magnitude (part)
           (if (eql part 0)
               most-negative-fixnum
               (- (integer-length (numerator part)) (integer-length (denominator part))))))
    (let ((power (if (or (floatp (realpart number)) (eql number 0))
                     0
                     (logand (max (magnitude (realpart number)) (magnitude (imagpart number))) -2))))
      (cond ((< -1000 power 1000) (values number 0))
            ((> power 0) (values (/ number (ash 1 power)) power))
            (t (values (* number (ash 1 (- power))) power))))))

(defun %complex-abs (number)
  (%with-double-parts (x y) number
    (%like-argument (%double-hypot x y) 'abs number)))

(defun phase (number)
  "Return the angle of NUMBER in the complex plane, from minus pi to pi."
  (let ((scaled (%into-double-range number)))
    (%with-double-parts (x y) scaled
      (%like-argument (%double-atan2 y x) 'phase number))))

;;; Roots

(declaim (ftype (function (t) (values (integer 0) &optional)) isqrt))
(defun isqrt (natural)
  "Return the greatest integer whose square does not exceed NATURAL."
  (declare (type (integer 0) natural))
  (if (typep natural '(unsigned-byte 52))
      (%double-truncate (%double-sqrt (%to-double natural)))
      (%integer-sqrt natural)))

(defun %complex-sqrt (x y)
  "Return the parts of the principal square root of X + iY. The sign of a zero Y picks the side of the cut."
  (declare (type double-float x y))
  (let* ((largest (max (abs x) (abs y)))
         (scale (cond ((> largest 1d300) 0.5d0) ((< largest 1d-300) 1.8446744073709552d19) (t 1d0)))
         (u (* (abs x) scale scale))
         (v (* (abs y) scale scale))
         (major (/ (%double-sqrt (* 0.5d0 (+ u (%double-hypot u v)))) scale)))
    (cond ((= largest 0d0) (values 0d0 y))
          ((>= x 0d0) (values major (/ y (* 2d0 major))))
          (t (values (/ (abs y) (* 2d0 major)) (float-sign y major))))))

(declaim (ftype (function (t) (values (or float complex) &optional)) %general-sqrt) (%slow-path %general-sqrt))
(defun %general-sqrt (number)
  (if (and (typep number '(or fixnum single-float)) (>= number 0))
      (%to-single (%double-sqrt (%to-double number)))
      (multiple-value-bind (scaled power) (%into-double-range number)
        (flet ((unscale (part)
                 (if (eql power 0) part (scale-float part (ash power -1)))))
          (%with-double-parts (x y) scaled
            (%like-argument (if (and (realp number) (>= x 0d0))
                                (unscale (%double-sqrt x))
                                (multiple-value-bind (real imaginary) (%complex-sqrt x y)
                                  (complex (unscale real) (unscale imaginary))))
                            'sqrt number))))))

(define-inline sqrt (number)
  "Return the principal square root of NUMBER."
  (cond ((typep number '(double-float 0d0)) (%double-sqrt number))
        ((and (%known-typep number 'single-float) (typep number '(single-float 0f0))) (%single-sqrt number))
        ((%known-typep number 'double-float) (%truly-the complex (%general-sqrt number)))
        (t (%general-sqrt number))))

;;; Exponentials and logarithms

(defun %from-polar (radius angle)
  (declare (type double-float radius angle))
  (if (%float-finite-p radius)
      (complex (* radius (%double-cos angle)) (* radius (%double-sin angle)))
      (complex radius radius)))

(defun exp (number)
  "Return e raised to the power NUMBER."
  (%with-double-parts (x y) number
    (let ((result (%like-argument (if (realp number) (%double-exp x) (%from-polar (%double-exp x) y))
                                  'exp number)))
      (when (and (< x 0d0) (zerop result))
        (%note-underflow 'exp number))
      result)))

(define-direct-function exp %direct-exp -80f0 80f0)

(defun cis (radians)
  "Return the point of the unit circle at the angle RADIANS."
  (%like-argument (%from-polar 1d0 (%to-double radians)) 'cis radians))

(define-source-transform cis (radians)
  (once-only (radians)
    `(if (%known-typep ,radians 'double-float)
         (complex (cos ,radians) (sin ,radians))
         (locally (declare (notinline cis)) (cis ,radians)))))

(defun %log-magnitude (x y)
  "Return the logarithm of the magnitude of X + iY, accurately near the unit circle too."
  (declare (type double-float x y))
  (let ((large (max (abs x) (abs y)))
        (small (min (abs x) (abs y))))
    (cond ((= small 0d0) (%double-log large))
          ((< 0.7d0 large 1.5d0) (* 0.5d0 (%double-log1p (+ (* (- large 1d0) (+ large 1d0)) (* small small)))))
          (t (let ((slope (/ small large)))
               (+ (%double-log large) (* 0.5d0 (%double-log1p (* slope slope)))))))))

(defun %natural-log (number)
  "Return the natural logarithm of NUMBER as a real or complex double."
  (when (zerop number)
    (%arithmetic-error 'division-by-zero 'log number))
  (multiple-value-bind (scaled power) (%into-double-range number)
    (%with-double-parts (x y) scaled
      (let ((real (+ (%log-magnitude x y) (* power 0.6931471805599453d0))))
        (if (and (realp number) (> x 0d0))
            real
            (complex real (%double-atan2 y x)))))))

(defun log (number &optional (base nil base-p))
  "Return the principal logarithm of NUMBER to BASE, by default e."
  (declare (type number number))
  (let ((plain-p (and (typep number '(or float fixnum)) (> number 0))))
    (if base-p
        (%in-format (cond ((zerop base) 0d0)
                          ((and plain-p (= base 2)) (%double-log2 (%to-double number)))
                          ((and plain-p (= base 10)) (%double-log10 (%to-double number)))
                          (t (/ (%natural-log number) (%natural-log base))))
                    (or (%double-format-p number) (%double-format-p base))
                    'log number base)
        (%like-argument (if plain-p (%double-log (%to-double number)) (%natural-log number)) 'log number))))

(define-direct-function log %direct-log 0f0 1f38 :may-be-complex t)

;;; Powers

(defun %power-by-squaring (base power)
  "Raise BASE to the positive integer POWER."
  (do ((result base)
       (bit (- (integer-length power) 2) (- bit 1)))
      ((< bit 0) result)
    (setq result (* result result))
    (when (logbitp bit power)
      (setq result (* result base)))))

(defun %raise-integer (base power)
  "Raise the integer BASE to the positive integer POWER."
  (let ((bits (* (integer-length base) power)))
    (cond ((typep base '(integer -1 1)) (if (evenp power) (* base base) base))
          ((eql base 2) (ash 1 power))
          ((<= bits 128) (%power-by-squaring base power))
          (t (%check-integer-size bits)
             (%integer-power base power)))))

(defun %raise-to-integer (base power)
  "Raise BASE, which is not a float, to the non-zero integer POWER."
  (cond ((< power 0) (%raise-to-integer (/ 1 base) (- power)))
        ((integerp base) (%raise-integer base power))
        ((rationalp base)
         (%make-ratio (%raise-integer (numerator base) power) (%raise-integer (denominator base) power)))
        (t (unless (or (floatp (realpart base)) (eql (* base base) -1))
             ;; Its parts, or their denominators, gain at least a bit with every other factor.
             (%check-integer-size (ash power -1)))
           (%power-by-squaring base power))))

(defun %raise-in-double (base power)
  "Raise BASE to POWER, neither of them zero. Return a real or complex double."
  (cond ((and (realp base) (realp power) (or (floatp base) (eql (%into-double-range base) base)))
         (let ((magnitude (%double-pow (abs (%to-double base)) (%to-double power))))
           (cond ((> base 0) magnitude)
                 ((integerp (rational power)) (if (evenp (rational power)) magnitude (- magnitude)))
                 (t (%from-polar magnitude (* pi (%to-double power)))))))
        (t (let ((exponent (* power (%natural-log base))))
             (if (realp exponent)
                 (%double-exp exponent)
                 (%from-polar (%double-exp (realpart exponent)) (imagpart exponent)))))))

(declaim (ftype (function (t t) (values number &optional)) expt))
(defun expt (base power)
  "Return BASE raised to POWER. It is exact when BASE is and POWER is an integer."
  (declare (type number base power))
  (cond ((and (typep base 'double-float) (typep power '(or double-float (signed-byte 32)))
              (< 1d-9 base 1d9) (< -32d0 (%to-double power) 32d0))
         (%double-pow base (%to-double power)))
        ((zerop power)
         (let ((zero (if (floatp (realpart base)) (complex (float 0 (realpart base))) 0)))
           (+ 1 power (if (realp base) (realpart zero) zero))))
        ((and (integerp power) (not (floatp base))) (%raise-to-integer base power))
        ((zerop base)
         (if (> (realpart power) 0)
             (if (and (integerp power) (evenp power)) (abs base) (* base power))
             (%arithmetic-error 'division-by-zero 'expt base power)))
        (t (let ((result (%in-format (%raise-in-double base power)
                                     (or (%double-format-p base) (%double-format-p power))
                                     'expt base power)))
             (when (zerop result)
               (%note-underflow 'expt base power))
             result))))

(define-source-transform expt (&whole form base power)
  (cond ((and (typep base 'fixnum) (typep power '(integer 0 256))) (expt base power))
        ((eql power 2)
         (with-gensyms (factor)
           `(let ((,factor ,base)) (* ,factor ,factor))))
        ((eql power 3)
         (with-gensyms (factor)
           `(let ((,factor ,base)) (* ,factor ,factor ,factor))))
        ((eql base 2)
         (with-gensyms (count)
           `(let ((,count ,power))
              (if (typep ,count '(integer 0))
                  (ash 1 ,count)
                  (locally (declare (notinline expt)) (expt 2 ,count))))))
        (t form)))
