;;;; Numbers (chapter 12): roots and powers.

(in-package "FUNCL-INTERNALS")

;;; Roots

(declaim (ftype (function (t) (values (integer 0) &optional)) isqrt))
(defun isqrt (natural)
  "Return the greatest integer whose square does not exceed NATURAL."
  (declare (type (integer 0) natural))
  (cond ((typep natural '(unsigned-byte 52)) (%double-truncate (%double-sqrt (%to-double natural))))
        ;; Rounding may have raised the root to the next integer.
        ((typep natural 'fixnum)
         (let ((root (%truly-the (unsigned-byte 32) (%double-truncate (%double-sqrt (%to-double natural))))))
           (if (> (* root root) natural) (- root 1) root)))
        (t (%integer-sqrt natural))))

(defun %complex-sqrt (x y)
  "Return the parts of the principal square root of X + iY. The sign of a zero Y picks the side of the cut."
  (declare (type double-float x y))
  (let* ((scale (%balancing-scale x y))
         (u (* (abs x) scale scale))
         (v (* (abs y) scale scale))
         (major (/ (%double-sqrt (* 0.5d0 (+ u (%double-hypot u v)))) scale)))
    (cond ((= major 0d0) (values 0d0 y))
          ((>= x 0d0) (values major (/ y (* 2d0 major))))
          (t (values (/ (abs y) (* 2d0 major)) (float-sign y major))))))

(declaim (ftype (function (t) (values (or float complex) &optional)) %general-sqrt) (%slow-path %general-sqrt))
(defun %general-sqrt (number)
  (if (and (typep number '(or fixnum float)) (%float-finite-p (%converted %to-double number)))
      (let* ((double (%converted %to-double number))
             (root (%double-sqrt (if (< double 0d0) (- double) double))))
        (cond ((typep number 'double-float) (if (< double 0d0) (%make-complex 0d0 root) root))
              ((< double 0d0) (%make-complex 0f0 (%to-single root)))
              (t (%to-single root))))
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
        ((typep number '(single-float 0f0)) (%single-sqrt number))
        ((%known-typep number 'double-float) (%truly-the complex (%general-sqrt number)))
        (t (%general-sqrt number))))

;;; Powers

(defun %power-by-squaring (base power)
  "Raise BASE to the positive integer POWER."
  (do ((result base)
       (bit (- (integer-length power) 2) (- bit 1)))
      ((< bit 0) result)
    (declare (type fixnum bit))
    (setq result (* result result))
    (when (logbitp bit power)
      (setq result (* result base)))))

(define-inline %small-power (base power)
  "Raise the fixnum BASE to the natural POWER, where the result is sure to be a fixnum."
  (let ((result 1) (square base) (bits power))
    (declare (type fixnum result square) (type (unsigned-byte 8) bits) (optimize (safety 0)))
    (do () (nil)
      (setq result (* result (if (oddp bits) square 1))
            bits (ash bits -1))
      (when (= bits 0)
        (return result))
      (setq square (* square square)))))

(defun %raise-integer (base power)
  "Raise the integer BASE to the positive integer POWER."
  (let ((bits (* (integer-length base) power)))
    (cond ((typep base '(integer -1 1)) (if (evenp power) (* base base) base))
          ((eql base 2) (ash 1 power))
          ((<= bits 256) (%power-by-squaring base power))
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

(defun %raise-magnitude (base power)
  "Raise the real BASE, which is not negative, to the real POWER. Return a double."
  (multiple-value-bind (scaled shift) (%into-double-range base)
    (let ((exponent (%saturated-double power)))
      (cond ((and (%ratio-near-one-p base) (> (abs exponent) 1d6))
             (%double-exp (* exponent (%natural-log base))))
            ((eql shift 0) (%double-pow (%to-double scaled) exponent))
            ;; A rational beyond the doubles has no higher power within them.
            ((> (abs exponent) 2d0) (%double-pow (if (> shift 0) 1d300 1d-300) exponent))
            (t (multiple-value-bind (whole fraction) (floor (* shift (rational power)))
                 (scale-float (* (%double-pow (%to-double scaled) exponent) (%double-pow 2d0 (%to-double fraction)))
                              whole)))))))

(defun %raise-in-double (base power)
  "Raise BASE to POWER, neither of them zero. Return a real or complex double."
  (if (and (realp base) (realp power))
      (let ((magnitude (%raise-magnitude (abs base) power)))
        (if (> base 0)
            magnitude
            (let ((half-turns (rem (rational power) 2)))
              (cond ((eql half-turns 0) magnitude)
                    ((integerp half-turns) (- magnitude))
                    (t (%from-polar magnitude (* pi (%to-double half-turns))))))))
      (let ((exponent (* power (%natural-log base))))
        (%complex-exp (realpart exponent) (imagpart exponent)))))

(defun %contagious-zero (a b)
  "Return the zero of the type that the sum of the numbers A and B has in general."
  (let ((zero (cond ((or (%double-format-p a) (%double-format-p b)) 0d0)
                    ((or (floatp (realpart a)) (floatp (realpart b))) 0f0)
                    (t 0))))
    (if (or (complexp a) (complexp b)) (complex zero zero) zero)))

(defun %raise-zero (base power)
  "Raise BASE, which is a zero, to POWER, which is not."
  (cond ((<= (realpart power) 0) (%arithmetic-error 'division-by-zero 'expt base power))
        ((and (floatp base) (%float-sign-bit-p base) (realp power) (eql (mod (rational power) 2) 1))
         (- (%contagious-zero base power)))
        (t (%contagious-zero base power))))

(define-inline %moderate-power-p (x y bits)
  "Return true if the double X is not zero, and X to the double Y surely has a binary exponent within BITS of zero."
  (let ((field (%float-exponent-field x)))
    (and (%normal-field-p field x) (< (%float-exponent-field y) 1100)
         (< (* (abs y) (+ (abs (- field 1023)) 1)) bits))))

(declaim (ftype (function (t t) (values number &optional)) expt))
(defun expt (base power)
  "Return BASE raised to POWER. It is exact when BASE is and POWER is an integer."
  (declare (type number base power))
  (when (and (typep base '(or float (signed-byte 54))) (typep power '(or float (signed-byte 32))))
    (if (and (integerp base) (integerp power))
        (when (and (<= 0 power 62) (<= (* (integer-length (abs base)) power) 62))
          (return-from expt (%small-power base power)))
        (let ((x (%converted %to-double base))
              (y (%converted %to-double power))
              (double-p (or (typep base 'double-float) (typep power 'double-float))))
          (when (and (%moderate-power-p x y (if double-p 1d3 125d0)) (or (> x 0d0) (integerp power)))
            (let ((result (%direct-pow x y)))
              (return-from expt (if double-p result (%to-single result))))))))
  (cond ((zerop power) (+ 1 (%contagious-zero base power)))
        ((and (integerp power) (not (floatp base))) (%raise-to-integer base power))
        ((zerop base) (%raise-zero base power))
        (t (%in-format (%raise-in-double base power)
                       (or (%double-format-p base) (%double-format-p power))
                       'expt base power))))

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
        ((integerp base) form)
        (t (once-only (base power)
             `(if (and (%known-typep ,base 'double-float) (%known-typep ,power '(or float (signed-byte 32)))
                       (%moderate-power-p ,base (%to-double ,power) 1d3) (or (> ,base 0d0) (integerp ,power)))
                  (%direct-pow ,base (%to-double ,power))
                  (let ((result (locally (declare (notinline expt)) (expt ,base ,power))))
                    (if (or (and (%known-typep ,base 'double-float) (%known-typep ,power 'integer))
                            (and (%known-typep ,base '(double-float (0d0))) (%known-typep ,power 'real)))
                        (%truly-the double-float result)
                        result)))))))
