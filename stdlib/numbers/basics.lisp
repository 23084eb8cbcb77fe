;;;; Numbers (chapter 12): predicates, parts, and the function forms of the open-coded operators.

(in-package "FUNCL-INTERNALS")

(defconstant most-positive-fixnum 4611686018427387903 "The greatest fixnum.")
(defconstant most-negative-fixnum -4611686018427387904 "The least fixnum.")

;;; Types

(define-inline numberp (object)
  "Return true if OBJECT is a number."
  (typep object 'number))

(define-inline realp (object)
  "Return true if OBJECT is a real number."
  (typep object 'real))

(define-inline rationalp (object)
  "Return true if OBJECT is an integer or a ratio."
  (typep object 'rational))

(define-inline integerp (object)
  "Return true if OBJECT is an integer."
  (typep object 'integer))

(define-inline floatp (object)
  "Return true if OBJECT is a float."
  (typep object 'float))

(define-inline complexp (object)
  "Return true if OBJECT is a complex number."
  (typep object 'complex))

;;; Arithmetic

(defmacro define-folding-operator (name identity type documentation)
  "Define NAME to fold its open-coded form over any number of arguments of TYPE."
  `(defun ,name (&optional (first ,identity) (second nil second-p) &rest more)
     ,documentation
     (if second-p
         (let ((result (,name first second)))
           (dolist (next more result)
             (setq result (,name result next))))
         (the ,type first))))

(define-folding-operator + 0 number "Return the sum of the arguments.")
(define-folding-operator * 1 number "Return the product of the arguments.")

(defun - (number &optional (subtrahend nil subtrahend-p) &rest more)
  "Subtract the other arguments from NUMBER, or negate it if there are none."
  (if subtrahend-p
      (let ((result (- number subtrahend)))
        (dolist (next more result)
          (setq result (- result next))))
      (- number)))

(defun / (number &optional (divisor nil divisor-p) &rest more)
  "Divide NUMBER by the other arguments, or return its reciprocal if there are none."
  (if divisor-p
      (let ((result (/ number divisor)))
        (dolist (next more result)
          (setq result (/ result next))))
      (/ 1 number)))

(define-inline 1+ (number)
  "Return NUMBER plus one."
  (+ number 1))

(define-inline 1- (number)
  "Return NUMBER minus one."
  (- number 1))

;;; Comparison

(defmacro define-chained-comparison (name type documentation)
  "Define NAME to apply its two-argument form to each neighbouring pair, and to check every argument."
  `(defun ,name (first &optional (second nil second-p) &rest more)
     ,documentation
     (if second-p
         (let ((result (,name first second)))
           (dolist (next more result)
             (unless (,name second next)
               (setq result nil))
             (setq second next)))
         (and (the ,type first) t))))

(define-chained-comparison = number "Return true if all the numbers have the same value.")
(define-chained-comparison < real "Return true if each number is less than the next.")
(define-chained-comparison > real "Return true if each number is greater than the next.")
(define-chained-comparison <= real "Return true if no number is greater than the next.")
(define-chained-comparison >= real "Return true if no number is less than the next.")

(defun /= (number &rest more)
  "Return true if no two of the numbers have the same value."
  (declare (type number number))
  (do ((result t)
       (rest more (cdr rest)))
      ((null rest) result)
    (dolist (other rest)
      (when (= number other)
        (setq result nil)))
    (setq number (car rest))))

(defun %extremum-form (comparison first more)
  "Return a form for the argument that no other beats under COMPARISON."
  (if more
      (let ((form first))
        (dolist (next more form)
          (with-gensyms (best candidate)
            (setq form `(let ((,best ,form) (,candidate ,next))
                          (if (,comparison ,candidate ,best) ,candidate ,best))))))
      `(the real (values ,first))))

(defmacro define-extremum (name comparison documentation)
  `(progn
     (defun ,name (first &optional (second first) &rest more)
       ,documentation
       (let ((best (if (,comparison second first) second first)))
         (dolist (next more best)
           (when (,comparison next best)
             (setq best next)))))
     (define-source-transform ,name (first &rest more)
       (%extremum-form ',comparison first more))))

(define-extremum max > "Return the greatest of the real numbers.")
(define-extremum min < "Return the least of the real numbers.")

(define-inline zerop (number)
  "Return true if NUMBER is zero."
  (= number 0))

(define-inline plusp (real)
  "Return true if REAL is greater than zero."
  (> real 0))

(define-inline minusp (real)
  "Return true if REAL is less than zero."
  (< real 0))

(define-inline evenp (integer)
  "Return true if INTEGER is divisible by two."
  (= (logand integer 1) 0))

(define-inline oddp (integer)
  "Return true if INTEGER is not divisible by two."
  (/= (logand integer 1) 0))

;;; Parts

(define-inline numerator (rational)
  "Return the numerator of RATIONAL in lowest terms."
  (declare (type rational rational))
  (if (typep rational 'ratio)
      (%truly-the integer (%ratio-numerator rational))
      (%truly-the integer rational)))

(define-inline denominator (rational)
  "Return the denominator of RATIONAL in lowest terms, which is positive."
  (declare (type rational rational))
  (if (typep rational 'ratio)
      (%truly-the (integer 2) (%ratio-denominator rational))
      1))

(define-inline realpart (number)
  "Return the real part of NUMBER."
  (declare (type number number))
  (if (typep number 'complex) (%complex-real number) number))

(define-inline imagpart (number)
  "Return the imaginary part of NUMBER. That of a real is zero times the real."
  (if (typep number 'complex) (%complex-imaginary number) (* 0 number)))

(declaim (ftype (function (t &optional t) (values number &optional)) complex))
(defun complex (real &optional (imaginary 0))
  "Return the number with these parts. It is rational if REAL is and IMAGINARY is the integer zero."
  (declare (type real real imaginary))
  (cond ((or (typep real 'double-float) (typep imaginary 'double-float))
         (%make-complex (%to-double real) (%to-double imaginary)))
        ((or (typep real 'single-float) (typep imaginary 'single-float))
         (%make-complex (%to-single real) (%to-single imaginary)))
        ((eql imaginary 0) real)
        (t (%make-complex real imaginary))))

(define-source-transform complex (real imaginary)
  (once-only (real imaginary)
    `(if (or (and (%known-typep ,real 'double-float) (%known-typep ,imaginary 'real))
             (and (%known-typep ,real 'real) (%known-typep ,imaginary 'double-float)))
         (%make-complex (%to-double ,real) (%to-double ,imaginary))
         (locally (declare (notinline complex)) (complex ,real ,imaginary)))))

(define-inline conjugate (number)
  "Return NUMBER with its imaginary part negated."
  (declare (type number number))
  (if (complexp number)
      (%make-complex (%complex-real number) (- (%complex-imaginary number)))
      number))

;;; Magnitude and sign

(declaim (ftype (function (t) (values real &optional)) %general-abs)
         (%slow-path %general-abs %general-signum))
(defun %general-abs (number)
  (etypecase number
    (rational (if (< number 0) (- number) number))
    (single-float (%single-abs number))
    (double-float (%double-abs number))
    (complex (%complex-abs number))))

(define-inline abs (number)
  "Return the magnitude of NUMBER."
  (cond ((or (typep number 'fixnum) (%known-typep number 'rational))
         (if (< number 0) (- number) number))
        ((typep number 'double-float) (%double-abs number))
        ((%known-typep number 'single-float) (%single-abs number))
        ((%known-typep number '(complex double-float)) (%truly-the (double-float 0d0) (%complex-abs number)))
        ((%known-typep number '(complex single-float)) (%truly-the (single-float 0f0) (%complex-abs number)))
        (t (%general-abs number))))

(defun %general-signum (number)
  (cond ((zerop number) number)
        ((rationalp number) (if (< number 0) -1 1))
        ((floatp number) (float-sign number))
        (t (%complex-signum number))))

(define-inline signum (number)
  "Return NUMBER divided by its magnitude, or NUMBER if it is zero."
  (if (or (typep number 'fixnum) (%known-typep number 'rational))
      (cond ((< number 0) -1) ((> number 0) 1) (t 0))
      (values (%general-signum number))))
