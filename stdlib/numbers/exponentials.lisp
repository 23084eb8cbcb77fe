;;;; Numbers (chapter 12): exponentials and logarithms.

(in-package "FUNCL-INTERNALS")

(defun %from-polar (radius angle)
  (declare (type double-float radius angle))
  (if (%float-finite-p radius)
      (complex (* radius (%double-cos angle)) (* radius (%double-sin angle)))
      (complex radius radius)))

(defun %times-exp (factor power)
  "Return FACTOR times e to the POWER, which can be finite though that power is not."
  (declare (type double-float factor power))
  (cond ((< power 709d0) (* factor (%double-exp power)))
        ((= factor 0d0) factor)
        ((< power 1418d0) (let ((root (%double-exp (* 0.5d0 power)))) (* factor root root)))
        (t (let ((root (%double-exp (* 0.25d0 power))))
             (* factor root root root root)))))

(defun %complex-exp (x y)
  (declare (type double-float x y))
  (complex (%times-exp (%double-cos y) x) (%times-exp (%double-sin y) x)))

(defun exp (number)
  "Return e raised to the power NUMBER."
  (%return-if-plain exp number %direct-exp -80f0 80f0)
  (%with-double-parts (x y %saturated-double %reduced-angle) number
    (%like-argument (if (realp number) (%double-exp x) (%complex-exp x y)) 'exp number)))

(define-direct-function exp %direct-exp -80f0 80f0)

(defun cis (radians)
  "Return the point of the unit circle at the angle RADIANS."
  (%like-argument (%from-polar 1d0 (if (rationalp radians) (%reduced-angle radians) (%to-double radians)))
                  'cis radians))

(define-source-transform cis (radians)
  (once-only (radians)
    `(if (%known-typep ,radians 'double-float)
         (complex (cos ,radians) (sin ,radians))
         (locally (declare (notinline cis)) (cis ,radians)))))

(defconstant +log-of-two+ 0.6931471805599453d0)

(define-inline %exact-square (x)
  "Return the square of the double X, which is of moderate size, and what rounding left out of it."
  (let* ((spread (* x 134217729d0))
         (high (- spread (- spread x)))
         (low (- x high))
         (square (* x x)))
    (values square (+ (+ (- (* high high) square) (* 2d0 high low)) (* low low)))))

(defun %log-magnitude (x y)
  "Return the logarithm of the magnitude of X + iY, accurately near the unit circle too."
  (declare (type double-float x y))
  (let ((large (max (abs x) (abs y)))
        (small (min (abs x) (abs y))))
    (cond ((= small 0d0) (%double-log large))
          ((< 0.5d0 large 1.5d0)
           (multiple-value-bind (a a-error) (%exact-square large)
             (multiple-value-bind (b b-error) (%exact-square small)
               ;; One is shared out between the squares so that neither subtraction rounds near the circle.
               (let ((excess (if (< a 0.75d0) (+ (- a 0.5d0) (- b 0.5d0)) (+ (- a 1d0) b))))
                 (* 0.5d0 (%double-log1p (+ (+ excess a-error) b-error)))))))
          (t (let ((slope (/ small large)))
               (+ (%double-log large) (* 0.5d0 (%double-log1p (* slope slope)))))))))

(define-inline %ratio-near-one-p (number)
  "Return true if NUMBER is a ratio whose logarithm would suffer from rounding it to a double."
  (and (typep number 'ratio) (< 1/2 number 2)))

(defun %natural-log (number)
  "Return the natural logarithm of NUMBER as a real or complex double."
  (cond ((and (floatp number) (%float-nan-p number)) (return-from %natural-log (%to-double number)))
        ((not (zerop number)))
        ((and (floatp number) (%float-trap-masked-p :divide-by-zero)) (return-from %natural-log (%double-log 0d0)))
        (t (%arithmetic-error 'division-by-zero 'log number)))
  (multiple-value-bind (scaled power) (%into-double-range number)
    (%with-double-parts (x y) scaled
      (let ((real (cond ((floatp (realpart number)) (%log-magnitude x y))
                        ((complexp number) (* 0.5d0 (%natural-log (* number (conjugate number)))))
                        ((%ratio-near-one-p (abs number)) (%double-log1p (%to-double (- (abs number) 1))))
                        (t (+ (%double-log (abs x)) (* power +log-of-two+))))))
        (if (and (realp number) (> x 0d0))
            real
            (complex real (%double-atan2 y x)))))))

(declaim (ftype (function (t) (values double-float &optional)) %binary-log))
(defun %binary-log (real)
  "Return the logarithm to base two of the positive REAL, as a double."
  (cond ((typep real '(or fixnum (double-float * 1d308) (single-float * 1f38))) (%direct-log2 (%to-double real)))
        ((%ratio-near-one-p real) (/ (%natural-log real) +log-of-two+))
        (t (multiple-value-bind (scaled power) (%into-double-range real)
             (+ (%double-log2 (%to-double scaled)) power)))))

(defun %exact-power-p (number base power)
  "Return true if the rational NUMBER is the rational BASE to the integer POWER. Both are positive."
  (flet ((size (rational)
           (integer-length (max (numerator rational) (denominator rational)))))
    (and (< (* (abs power) (- (size base) 1)) (size number))
         (= number (expt base power)))))

(defun %positive-log (number base)
  "Return the logarithm of NUMBER to BASE, both positive, as a double. That of an integer power of BASE is exact."
  (let ((logarithm (cond ((= base 2) (%binary-log number))
                         ((and (= base 10) (not (%ratio-near-one-p number))
                               (eql (%into-double-range number) number))
                          (%double-log10 (%to-double number)))
                         (t (/ (%binary-log number) (%binary-log base))))))
    (declare (type double-float logarithm))
    (if (< 0.5d0 (abs logarithm) 1d12)
        (multiple-value-bind (power error) (round logarithm)
          (if (and (< 0d0 (abs error) (* 1d-14 (abs logarithm)))
                   (%exact-power-p (rational number) (rational base) power))
              (%to-double power)
              logarithm))
        logarithm)))

(defun log (number &optional (base nil base-p))
  "Return the principal logarithm of NUMBER to BASE, by default e."
  (declare (type number number))
  (cond ((not base-p)
         (%return-if-plain log number %direct-log 0f0 1d308)
         (when (and (floatp number) (%float-finite-p number) (< number 0))
           (return-from log (%make-complex (log (- number)) (%float-like pi number)))))
        ((eq base 2) (%return-if-plain log number %direct-log2 0f0 1d308))
        ((eq base 10) (%return-if-plain log number %direct-log10 0f0 1d308)))
  (if base-p
      (let ((result (cond ((zerop base) 0d0)
                          ((and (realp number) (realp base) (> number 0) (> base 0)) (%positive-log number base))
                          (t (/ (%natural-log number) (%natural-log base)))))
            (double-p (or (%double-format-p number) (%double-format-p base))))
        (if (and (floatp result) (< (%float-exponent-field result) 1100))
            (if double-p result (%to-single result))
            (%in-format result double-p 'log number base)))
      (%like-argument (%natural-log number) 'log number)))

(define-direct-function log %direct-log 0f0 1f38 :may-be-complex t)
