;;;; Numbers (chapter 12): the four operations and comparison over the whole tower.
;;;;
;;;; Open-coded arithmetic calls these for everything but its fast cases. They use an open-coded
;;;; operator only on floats of one known format, or on the parts of their arguments.

(in-package "FUNCL-INTERNALS")

;;; Common divisors

(declaim (ftype (function (t t) (values (unsigned-byte 62) &optional)) %word-gcd))
(defun %word-gcd (a b)
  "One division evens out the sizes of the natural numbers A and B, and the rest is the binary algorithm."
  (declare (type (unsigned-byte 62) a b) (optimize (safety 0)))
  (let ((small (min a b))
        (large (max a b)))
    (if (= small 0)
        large
        (let ((rest (rem large small)))
          (if (= rest 0)
              small
              (do ((twos (%lowest-set-bit (logior small rest)))
                   (odd (ash small (- (%lowest-set-bit small))))
                   (other (ash rest (- (%lowest-set-bit rest)))))
                  ((or (= odd other) (= odd 1)) (%truly-the fixnum (ash odd twos)))
                (declare (type (unsigned-byte 62) odd other))
                ;; The zeros are counted while the magnitude is still being worked out.
                (let* ((difference (- odd other))
                       (zeros (%truly-the (integer 0 61) (%trailing-zeros difference))))
                  (setq odd (min odd other)
                        other (ash (abs difference) (- zeros))))))))))

(declaim (ftype (function (t t) (values (integer 0) &optional)) %gcd))
(defun %gcd (a b)
  (if (and (typep a '(signed-byte 62)) (typep b '(signed-byte 62)))
      (%word-gcd (abs a) (abs b))
      (%integer-gcd (the integer a) (the integer b))))

(defmacro %with-small-copy ((&rest variables) &body body)
  "Compile BODY twice: for when the VARIABLES are so small that a sum of two products is a fixnum, and for any integers.
In it, (COMMON-DIVISOR a b) is GCD."
  `(if (and ,@(mapcar (lambda (variable) `(typep ,variable '(signed-byte 31))) variables))
       (macrolet ((common-divisor (a b)
                    (list '%truly-the '(integer 1 #x3FFFFFFFFFFFFFFF) (list '%word-gcd (list 'abs a) (list 'abs b)))))
         ,@body)
       (macrolet ((common-divisor (a b) (list '%gcd a b)))
         ,@body)))

(declaim (ftype (function (&rest t) (values (integer 0) &optional)) gcd lcm))
(defun gcd (&rest integers)
  "Return the greatest common divisor of INTEGERS, or zero if there are none."
  (let ((result 0))
    (dolist (integer integers result)
      (setq result (%gcd result integer)))))

(define-source-transform gcd (a b)
  `(%gcd ,a ,b))

(declaim (ftype (function (t t) (values (integer 0) &optional)) %lcm))
(defun %lcm (a b)
  (let ((divisor (%gcd a b)))
    (if (eql divisor 0) 0 (abs (* (%truncate-quotient a divisor) b)))))

(defun lcm (&rest integers)
  "Return the least common multiple of INTEGERS, or one if there are none."
  (let ((result 1))
    (dolist (integer integers result)
      (setq result (%lcm result integer)))))

(define-source-transform lcm (a b)
  `(%lcm ,a ,b))

;;; Ratios

(define-inline %cancel (integer divisor)
  "Divide INTEGER by DIVISOR, which is one of its factors and often one."
  (if (eql divisor 1) integer (%truncate-quotient integer divisor)))

(define-inline %coprime-quotient (numerator denominator)
  "Make a rational from two coprime integers, of which DENOMINATOR is positive."
  (if (eql denominator 1) numerator (%make-ratio numerator denominator)))

(defun %divide-integers (a b)
  (%with-small-copy (a b)
    (let* ((divisor (if (eql a 1) 1 (common-divisor a b)))
           (numerator (%cancel a divisor))
           (denominator (%cancel b divisor)))
      (if (< denominator 0)
          (%coprime-quotient (- numerator) (- denominator))
          (%coprime-quotient numerator denominator)))))

(defun %add-fractions (a b c d)
  "Return A/B + C/D, for fractions in lowest terms. Only a factor that B and D share can cancel."
  (%with-small-copy (a b c d)
    (let ((shared (if (or (eql b 1) (eql d 1)) 1 (common-divisor b d))))
      (if (eql shared 1)
          (%coprime-quotient (+ (* a d) (* c b)) (* b d))
          (let* ((b-part (%truncate-quotient b shared))
                 (sum (+ (* a (%truncate-quotient d shared)) (* c b-part)))
                 (divisor (common-divisor sum shared)))
            (%coprime-quotient (%cancel sum divisor) (* b-part (%cancel d divisor))))))))

(defun %multiply-fractions (a b c d)
  "Return A/B times C/D, for fractions in lowest terms with positive denominators."
  (%with-small-copy (a b c d)
    (let ((a-d (if (eql d 1) 1 (common-divisor a d)))
          (c-b (if (eql b 1) 1 (common-divisor c b))))
      (%coprime-quotient (* (%cancel a a-d) (%cancel c c-b))
                         (* (%cancel b c-b) (%cancel d a-d))))))

;;; Complexes

(defun %add-complexes (a b)
  (complex (+ (realpart a) (realpart b))
           (cond ((realp a) (imagpart b))
                 ((realp b) (imagpart a))
                 (t (+ (imagpart a) (imagpart b))))))

(defun %subtract-complexes (a b)
  (complex (- (realpart a) (realpart b))
           (cond ((realp a) (- 0 (imagpart b)))
                 ((realp b) (imagpart a))
                 (t (- (imagpart a) (imagpart b))))))

(defun %multiply-complexes (a b)
  (cond ((realp a) (complex (* a (realpart b)) (* a (imagpart b))))
        ((realp b) (complex (* (realpart a) b) (* (imagpart a) b)))
        (t (let ((p (realpart a)) (q (imagpart a)) (r (realpart b)) (s (imagpart b)))
             (complex (- (* p r) (* q s)) (+ (* p s) (* q r)))))))

(defmacro %complex-quotient (maker p q r s)
  "Divide P + iQ by R + iS. Dividing through by the larger of R and S first keeps floats from overflowing on the way."
  `(if (>= (abs ,r) (abs ,s))
       (let* ((slope (/ ,s ,r))
              (scale (+ ,r (* ,s slope))))
         (,maker (/ (+ ,p (* ,q slope)) scale) (/ (- ,q (* ,p slope)) scale)))
       (let* ((slope (/ ,r ,s))
              (scale (+ ,s (* ,r slope))))
         (,maker (/ (+ (* ,p slope) ,q) scale) (/ (- (* ,q slope) ,p) scale)))))

(defun %divide-complexes (a b)
  (if (realp b)
      (complex (/ (realpart a) b) (/ (imagpart a) b))
      (let ((p (realpart a)) (q (imagpart a)) (r (realpart b)) (s (imagpart b)))
        (macrolet ((in-format (convert)
                     `(let ((p (,convert p)) (q (,convert q)) (r (,convert r)) (s (,convert s)))
                        (%complex-quotient %make-complex p q r s))))
          (cond ((or (typep p 'double-float) (typep r 'double-float)) (in-format %to-double))
                ((and (floatp p) (floatp r)) (in-format %to-single))
                (t (%complex-quotient complex p q r s)))))))

;;; The four operations

(defmacro %with-contagion ((a b) &key integers ratios floats complexes)
  "Evaluate the form for the widest type among the variables A and B. FLOATS sees both converted."
  `(cond ((and (integerp ,a) (integerp ,b)) ,integers)
         ((if (typep ,a 'double-float) (realp ,b) (and (typep ,b 'double-float) (realp ,a)))
          (let ((,a (%to-double ,a)) (,b (%to-double ,b)))
            ,floats))
         ((and (rationalp ,a) (rationalp ,b)) ,ratios)
         ((and (realp ,a) (realp ,b))
          (let ((,a (%to-single ,a)) (,b (%to-single ,b)))
            ,floats))
         (t (let ((,a (the number ,a)) (,b (the number ,b)))
              ,complexes))))

(defun %add (a b)
  (%with-contagion (a b)
    :integers (%integer-add a b)
    :ratios (%add-fractions (numerator a) (denominator a) (numerator b) (denominator b))
    :floats (+ a b)
    :complexes (%add-complexes a b)))

(defun %subtract (a b)
  (%with-contagion (a b)
    :integers (%integer-subtract a b)
    :ratios (%add-fractions (numerator a) (denominator a) (- (numerator b)) (denominator b))
    :floats (- a b)
    :complexes (%subtract-complexes a b)))

(defun %multiply (a b)
  (%with-contagion (a b)
    :integers (%integer-multiply a b)
    :ratios (%multiply-fractions (numerator a) (denominator a) (numerator b) (denominator b))
    :floats (* a b)
    :complexes (%multiply-complexes a b)))

(defun %divide (a b)
  (when (and (eql b 0) (numberp a))
    (%arithmetic-error 'division-by-zero '/ a b))
  (%with-contagion (a b)
    :integers (%divide-integers a b)
    :ratios (let ((top (numerator b)) (bottom (denominator b)))
              (if (< top 0)
                  (%multiply-fractions (numerator a) (denominator a) (- bottom) (- top))
                  (%multiply-fractions (numerator a) (denominator a) bottom top)))
    :floats (/ a b)
    :complexes (%divide-complexes a b)))

(defun %negate (number)
  (declare (type number number))
  (typecase number
    (integer (%integer-subtract 0 number))
    (single-float (- number))
    (double-float (- number))
    (ratio (%make-ratio (- (numerator number)) (denominator number)))
    (t (%make-complex (- (realpart number)) (- (imagpart number))))))

;;; Comparison

(define-inline %exact-in-double-p (object)
  (typep object '(or double-float (signed-byte 54) single-float)))

(declaim (ftype (function (t t) (values (or null (integer -1 1)) &optional)) %compare-exactly))
(defun %compare-exactly (a b)
  "Return the sign of A minus B, or NIL if one is a NaN. At least one of the two reals is rational."
  (declare (type real a b))
  (cond ((and (integerp a) (integerp b)) (%integer-compare a b))
        ((floatp a)
         (cond ((%float-finite-p a) (%compare-exactly (rational a) b))
               ((%float-nan-p a) nil)
               ((%float-sign-bit-p a) -1)
               (t 1)))
        ((floatp b)
         (let ((sign (%compare-exactly b a)))
           (and sign (- sign))))
        (t (let ((left (* (numerator a) (denominator b)))
                 (right (* (numerator b) (denominator a))))
             (cond ((< left right) -1) ((= left right) 0) (t 1))))))

(declaim (ftype (function (t t) (values (or null (integer -1 1)) &optional)) %compare-roughly))
(defun %compare-roughly (a b)
  "Return the sign of A minus B if one is a float, the other a rational, and doubles can tell. Otherwise NIL."
  (flet ((compare (float rational)
           (let ((double (%converted %to-double float)))
             (when (%float-finite-p double)
               ;; Rounding cannot take a rational past a float.
               (let ((near (cond ((%small-ratio-p rational) (%small-ratio-to-double rational))
                                 ((typep rational 'fixnum) (%to-double rational))
                                 (t double))))
                 (cond ((< double near) -1) ((> double near) 1)))))))
    (declare (inline compare))
    (cond ((floatp a) (compare a b))
          ((floatp b) (let ((sign (compare b a))) (and sign (- sign)))))))

(defmacro define-ordering (name operator)
  `(defun ,name (a b)
     (cond ((and (integerp a) (integerp b)) (,operator (%integer-compare a b) 0))
           ((and (%exact-in-double-p a) (%exact-in-double-p b)) (,operator (%to-double a) (%to-double b)))
           (t (let ((sign (or (%compare-roughly a b) (%compare-exactly a b))))
                (and sign (,operator sign 0)))))))

(define-ordering %less <)
(define-ordering %less-or-equal <=)

(defun %number-equal (a b)
  (declare (type number a b))
  (cond ((and (rationalp a) (rationalp b)) (if (typep b 'fixnum) (eq a b) (eql a b)))
        ((and (%exact-in-double-p a) (%exact-in-double-p b))
         (= (%to-double a) (%to-double b)))
        ((and (realp a) (realp b)) (eql (%compare-exactly a b) 0))
        (t (and (= (realpart a) (realpart b))
                (= (if (realp a) 0 (imagpart a)) (if (realp b) 0 (imagpart b)))))))
