;;;; Numbers (chapter 12): the circular and hyperbolic functions and their inverses.
;;;;
;;;; The complex inverses follow Kahan's formulas, in which the sign of a zero part picks the side of
;;;; a branch cut. A rational zero takes the sign that puts it on the side that the standard names.

(in-package "FUNCL-INTERNALS")

(defmacro define-transcendental (name documentation
                                 &key kernel direct (domain t) (parts '(values values)) (zero-x 0d0) (zero-y 0d0)
                                   complex)
  "Define NAME to call KERNEL on a real X that satisfies DOMAIN, and else to compute COMPLEX from X and Y.
PARTS names the functions that make doubles of a rational X and Y; without it COMPLEX gets them exact, and serves for
the rationals of DOMAIN too. ZERO-X and ZERO-Y stand for parts that are exactly zero or missing. DIRECT is a
direct kernel and the bounds within which it serves."
  `(defun ,name (number)
     ,documentation
     ,@(and direct `((%return-if-plain ,name number ,@direct)))
     (%like-argument (%with-double-parts (x y ,@parts) number
                       (let ((real-p (and (realp number) ,domain)))
                         (if (and real-p (typep x '(or double-float (signed-byte 54))))
                             (,kernel (%to-double x))
                             (let* ((x (if (eql (realpart number) 0) ,zero-x x))
                                    (y (if (realp number) ,zero-y y))
                                    (result ,complex))
                               (if real-p (realpart result) result)))))
                     ',name number)))

(define-inline %times-minus-i (number)
  (complex (imagpart number) (- (realpart number))))

(define-inline %opposite-zero (real)
  (if (> real 0) -0d0 0d0))

(defun %times-cosh (factor x)
  "Return FACTOR times the hyperbolic cosine of X, which can be finite though that cosine is not."
  (declare (type double-float factor x))
  (cond ((< (abs x) 710d0) (* factor (%double-cosh x)))
        ;; Halving a tiny factor would round it, and halving the product of a large one would come too late.
        ((< (abs factor) 1d-300) (* 0.5d0 (%times-exp factor (abs x))))
        (t (%times-exp (* 0.5d0 factor) (abs x)))))

(defun %times-sinh (factor x)
  (declare (type double-float factor x))
  (if (< (abs x) 710d0) (* factor (%double-sinh x)) (%times-cosh (* factor (float-sign x)) x)))

(defun %complex-tanh (x y)
  (declare (type double-float x y))
  (if (> (abs x) 20d0)
      (complex (float-sign x)
               (* 4d0 (%double-sin y) (%double-cos y) (%double-exp (- (abs x))) (%double-exp (- (abs x)))))
      (let* ((tangent (%double-tan y))
             (secant-squared (+ 1d0 (* tangent tangent)))
             (sine (%double-sinh x))
             (divisor (+ 1d0 (* secant-squared sine sine))))
        (complex (/ (* secant-squared sine (%double-cosh x)) divisor) (/ tangent divisor)))))

;;; The inverses take parts that are doubles or rationals, since rounding a rational near one would lose its distance
;;; from the branch point.

(defun %moderate-parts (x y)
  "Return X and Y over a power of two that lets doubles hold their products, and the logarithm of that power."
  (let ((size (max (abs x) (abs y))))
    (if (< size 1d150)
        (values x y 0d0)
        (let ((shift (- (integer-length (floor size)) 64)))
          (flet ((scale (part)
                   (if (floatp part) (scale-float part (- shift)) (/ part (ash 1 shift)))))
            (values (scale x) (scale y) (* shift +log-of-two+)))))))

(defmacro %from-unit-roots ((x y) real imaginary-sine)
  "Return REAL plus i times the inverse hyperbolic sine of IMAGINARY-SINE. With z = X + iY, those see A + iB as the
square root of 1 - z, and C + iD as that of 1 + z. Scaling a huge z changes only that inverse sine, by a logarithm."
  `(multiple-value-bind (,x ,y excess) (%moderate-parts ,x ,y)
     (multiple-value-bind (a b) (%complex-sqrt (%to-double (- 1 ,x)) (- (%to-double ,y)))
       (multiple-value-bind (c d) (%complex-sqrt (%to-double (+ 1 ,x)) (%to-double ,y))
         (let ((imaginary (%double-asinh ,imaginary-sine)))
           (complex ,real (+ imaginary (float-sign imaginary excess))))))))

(defun %complex-asin (x y)
  (%from-unit-roots (x y) (%double-atan2 (%to-double x) (- (* a c) (* b d))) (- (* a d) (* b c))))

(defun %complex-acos (x y)
  (%from-unit-roots (x y) (* 2d0 (%double-atan2 a c)) (- (* c b) (* d a))))

(defun %complex-acosh (x y)
  (let ((angle (%complex-acos x y)))
    (complex (abs (imagpart angle)) (float-sign (%saturated-double y) (realpart angle)))))

(defun %complex-atanh (real imaginary operation number)
  "Return the inverse hyperbolic tangent of the number with these parts. At its poles, blame OPERATION on NUMBER."
  (let* ((x (%saturated-double real))
         (y (%saturated-double imaginary))
         (distance (abs x))
         (exact-gap (- 1 (abs real))))
    (cond ((and (= exact-gap 0) (= imaginary 0))
           (%arithmetic-error 'division-by-zero operation number))
          ((> (max distance (abs y)) 1d150)
           (let ((radius (%double-hypot (* 0.5d0 x) (* 0.5d0 y))))
             (complex (/ (/ (* 0.25d0 x) radius) radius) (float-sign y (/ pi 2d0)))))
          (t (let* ((gap (%to-double exact-gap))
                    (gap-squared (+ (* gap gap) (* y y))))
               (complex (float-sign x (if (< gap-squared 1d-300)
                                          (let ((offset (complex (rational exact-gap) (rational imaginary))))
                                            (* 0.5d0 (- +log-of-two+ (realpart (%natural-log offset)))))
                                          (* 0.25d0 (%double-log1p (/ (* 4d0 distance) gap-squared)))))
                        (* 0.5d0 (%double-atan2 (* 2d0 y) (- (* gap (+ 1d0 distance)) (* y y))))))))))

(define-transcendental sin "Return the sine of NUMBER radians."
  :kernel %double-sin :direct (%direct-sin -1f38 1f38) :parts (%reduced-angle %saturated-double)
  :complex (complex (%times-cosh (%double-sin x) y) (%times-sinh (%double-cos x) y)))

(define-transcendental cos "Return the cosine of NUMBER radians."
  :kernel %double-cos :direct (%direct-cos -1f38 1f38) :parts (%reduced-angle %saturated-double)
  :complex (complex (%times-cosh (%double-cos x) y) (- (%times-sinh (%double-sin x) y))))

(define-transcendental tan "Return the tangent of NUMBER radians."
  :kernel %double-tan :direct (%direct-tan -1f38 1f38) :parts (%reduced-angle %saturated-double)
  :complex (%times-minus-i (%complex-tanh (- y) x)))

(define-transcendental sinh "Return the hyperbolic sine of NUMBER."
  :kernel %double-sinh :direct (%direct-sinh -80f0 80f0) :parts (%saturated-double %reduced-angle)
  :complex (complex (%times-sinh (%double-cos y) x) (%times-cosh (%double-sin y) x)))

(define-transcendental cosh "Return the hyperbolic cosine of NUMBER."
  :kernel %double-cosh :direct (%direct-cosh -80f0 80f0) :parts (%saturated-double %reduced-angle)
  :complex (complex (%times-cosh (%double-cos y) x) (%times-sinh (%double-sin y) x)))

(define-transcendental tanh "Return the hyperbolic tangent of NUMBER."
  :kernel %double-tanh :direct (%direct-tanh -1f38 1f38) :parts (%saturated-double %reduced-angle)
  :complex (%complex-tanh x y))

(define-transcendental asin "Return the principal arc sine of NUMBER."
  :kernel %double-asin :direct (%direct-asin -1f0 1f0) :domain (<= -1d0 x 1d0) :zero-y (%opposite-zero x)
  :complex (%complex-asin x y))

(define-transcendental acos "Return the principal arc cosine of NUMBER."
  :kernel %double-acos :direct (%direct-acos -1f0 1f0) :domain (<= -1d0 x 1d0) :zero-y (%opposite-zero x)
  :complex (%complex-acos x y))

(define-transcendental %arc-tangent "Return the principal arc tangent of NUMBER."
  :kernel %double-atan :direct (%direct-atan -1f38 1f38) :zero-x (%opposite-zero y)
  :complex (%times-minus-i (%complex-atanh (- y) x 'atan number)))

(define-transcendental asinh "Return the principal inverse hyperbolic sine of NUMBER."
  :kernel %double-asinh :zero-x (- (%opposite-zero y))
  :complex (%times-minus-i (%complex-asin (- y) x)))

(define-transcendental acosh "Return the principal inverse hyperbolic cosine of NUMBER."
  :kernel %double-acosh :domain (>= x 1d0)
  :complex (%complex-acosh x y))

(define-transcendental atanh "Return the principal inverse hyperbolic tangent of NUMBER."
  :kernel %double-atanh :domain (< -1d0 x 1d0) :zero-y (- (%opposite-zero x))
  :complex (%complex-atanh x y 'atanh number))

(define-inline %angle (y x)
  (declare (type double-float y x))
  (if (and (< 700 (%float-exponent-field y) 1300) (< 700 (%float-exponent-field x) 1300))
      (%direct-atan2 y x)
      (%double-atan2 y x)))

(defun atan (y &optional (x nil x-p))
  "Return the principal arc tangent of Y, or the angle of the point (X, Y) from minus pi to pi."
  (cond ((not x-p) (%arc-tangent y))
        ((and (rationalp y) (rationalp x)) (phase (complex x y)))
        (t (let ((angle (%angle (%to-double y) (%to-double x))))
             (if (or (typep y 'double-float) (typep x 'double-float)) angle (%to-single angle))))))

(define-format-preserving asinh)
(define-direct-function sin %direct-sin -1f38 1f38)
(define-direct-function cos %direct-cos -1f38 1f38)
(define-direct-function tan %direct-tan -1f38 1f38)
(define-direct-function sinh %direct-sinh -80f0 80f0)
(define-direct-function cosh %direct-cosh -80f0 80f0)
(define-direct-function tanh %direct-tanh -1f38 1f38)
(define-direct-function asin %direct-asin -1f0 1f0 :may-be-complex t)
(define-direct-function acos %direct-acos -1f0 1f0 :may-be-complex t)

(define-source-transform atan (y &optional (x nil x-p))
  (if x-p
      (once-only (y x)
        `(if (and (%known-typep ,y 'double-float) (%known-typep ,x 'double-float))
             (%angle ,y ,x)
             (locally (declare (notinline atan)) (values (atan ,y ,x)))))
      (%direct-call-form 'atan '%direct-atan -1f38 1f38 nil y)))
