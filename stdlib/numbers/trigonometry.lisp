;;;; Numbers (chapter 12): the circular and hyperbolic functions and their inverses.
;;;;
;;;; The complex inverses follow Kahan's formulas, in which the sign of a zero part picks the side of
;;;; a branch cut. A rational zero takes the sign that puts it on the side that the standard names.

(in-package "FUNCL-INTERNALS")

(defmacro define-transcendental (name documentation &key kernel (domain t) (zero-x 0d0) (zero-y 0d0) complex)
  "Define NAME to call KERNEL on a real X that satisfies DOMAIN, and else to compute COMPLEX from X and Y.
ZERO-X and ZERO-Y stand for parts that are exactly zero or missing."
  `(defun ,name (number)
     ,documentation
     (%like-argument (%with-double-parts (x y) number
                       (cond ((and (realp number) ,domain) (,kernel x))
                             (t (let ((x (if (eql (realpart number) 0) ,zero-x x))
                                      (y (if (realp number) ,zero-y y)))
                                  ,complex))))
                     ',name number)))

(define-inline %times-minus-i (number)
  (complex (imagpart number) (- (realpart number))))

(define-inline %opposite-zero (double)
  (if (> double 0d0) -0d0 0d0))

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

(defmacro %with-unit-roots ((x y) &body body)
  "With z = X + iY, bind A + iB to the square root of 1 - z, and C + iD to that of 1 + z."
  `(multiple-value-bind (a b) (%complex-sqrt (- 1d0 ,x) (- ,y))
     (multiple-value-bind (c d) (%complex-sqrt (+ 1d0 ,x) ,y)
       ,@body)))

(defun %complex-asin (x y)
  (%with-unit-roots (x y)
    (complex (%double-atan2 x (- (* a c) (* b d))) (%double-asinh (- (* a d) (* b c))))))

(defun %complex-acos (x y)
  (%with-unit-roots (x y)
    (complex (* 2d0 (%double-atan2 a c)) (%double-asinh (- (* c b) (* d a))))))

(defun %complex-acosh (x y)
  (let ((angle (%complex-acos x y)))
    (complex (abs (imagpart angle)) (float-sign y (realpart angle)))))

(defun %complex-atanh (x y operation number)
  "Return the inverse hyperbolic tangent of X + iY. At its poles, blame OPERATION on NUMBER."
  (declare (type double-float x y))
  (let ((distance (abs x)))
    (cond ((and (= distance 1d0) (= y 0d0))
           (%arithmetic-error 'division-by-zero operation number))
          ((> (max distance (abs y)) 1d150)
           (let ((radius (%double-hypot (* 0.5d0 x) (* 0.5d0 y))))
             (complex (/ (/ (* 0.25d0 x) radius) radius) (float-sign y (/ pi 2d0)))))
          (t (let* ((gap (- 1d0 distance))
                    (gap-squared (+ (* gap gap) (* y y))))
               (complex (float-sign x (if (< gap-squared 1d-300)
                                          (* 0.5d0 (- (%double-log 2d0) (%double-log (abs y))))
                                          (* 0.25d0 (%double-log1p (/ (* 4d0 distance) gap-squared)))))
                        (* 0.5d0 (%double-atan2 (* 2d0 y) (- (* gap (+ 1d0 distance)) (* y y))))))))))

(define-transcendental sin "Return the sine of NUMBER radians."
  :kernel %double-sin
  :complex (complex (* (%double-sin x) (%double-cosh y)) (* (%double-cos x) (%double-sinh y))))

(define-transcendental cos "Return the cosine of NUMBER radians."
  :kernel %double-cos
  :complex (complex (* (%double-cos x) (%double-cosh y)) (- (* (%double-sin x) (%double-sinh y)))))

(define-transcendental tan "Return the tangent of NUMBER radians."
  :kernel %double-tan
  :complex (%times-minus-i (%complex-tanh (- y) x)))

(define-transcendental sinh "Return the hyperbolic sine of NUMBER."
  :kernel %double-sinh
  :complex (complex (* (%double-sinh x) (%double-cos y)) (* (%double-cosh x) (%double-sin y))))

(define-transcendental cosh "Return the hyperbolic cosine of NUMBER."
  :kernel %double-cosh
  :complex (complex (* (%double-cosh x) (%double-cos y)) (* (%double-sinh x) (%double-sin y))))

(define-transcendental tanh "Return the hyperbolic tangent of NUMBER."
  :kernel %double-tanh
  :complex (%complex-tanh x y))

(define-transcendental asin "Return the principal arc sine of NUMBER."
  :kernel %double-asin :domain (<= -1d0 x 1d0) :zero-y (%opposite-zero x)
  :complex (%complex-asin x y))

(define-transcendental acos "Return the principal arc cosine of NUMBER."
  :kernel %double-acos :domain (<= -1d0 x 1d0) :zero-y (%opposite-zero x)
  :complex (%complex-acos x y))

(define-transcendental %arc-tangent "Return the principal arc tangent of NUMBER."
  :kernel %double-atan :zero-x (%opposite-zero y)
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

(defun atan (y &optional (x nil x-p))
  "Return the principal arc tangent of Y, or the angle of the point (X, Y) from minus pi to pi."
  (cond ((not x-p) (%arc-tangent y))
        ((and (rationalp y) (rationalp x)) (phase (complex x y)))
        (t (let ((angle (%double-atan2 (%to-double y) (%to-double x))))
             (if (or (typep y 'double-float) (typep x 'double-float)) angle (%to-single angle))))))

(define-format-preserving sinh cosh tanh asinh)
(define-direct-function sin %direct-sin -1f38 1f38)
(define-direct-function cos %direct-cos -1f38 1f38)
(define-direct-function tan %direct-tan -1f38 1f38)
(define-direct-function atan %direct-atan -1f38 1f38)
