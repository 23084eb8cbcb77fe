;;;; Routines: generic arithmetic on what is not two fixnums, or whose result is none.

(in-package "FUNCL-INTERNALS")

(defmacro %with-float-operands ((a b &optional (integer 'fixnum)) form otherwise)
  "Evaluate a copy of FORM that knows the types of the variables A and B, if one is a float and the other a float or of
the type INTEGER. If neither is a float, evaluate OTHERWISE."
  (flet ((second-operand (&rest types)
           `(typecase ,b ,@(mapcar (lambda (type) `(,type ,form)) types) (t (%decline)))))
    `(typecase ,a
       (double-float ,(second-operand 'double-float integer 'single-float))
       (single-float ,(second-operand 'single-float integer 'double-float))
       (t (cond ((typep ,b 'double-float) (if (typep ,a ',integer) ,form (%decline)))
                ((typep ,b 'single-float) (if (typep ,a ',integer) ,form (%decline)))
                (t ,otherwise))))))

(defmacro %with-float-parts (((p q) a) ((r s) b) real imaginary)
  "Return the complex with the parts REAL and IMAGINARY, if A is P + iQ and B is R + iS, all floats of one format."
  `(if (and (complexp ,a) (complexp ,b))
       (let ((,p (%complex-real ,a)) (,q (%complex-imaginary ,a))
             (,r (%complex-real ,b)) (,s (%complex-imaginary ,b)))
         (cond ,@(loop for format in '(single-float double-float)
                       collect `((and (typep ,p ',format) (typep ,r ',format))
                                 (let ((,q (%truly-the ,format ,q)) (,s (%truly-the ,format ,s)))
                                   (%make-complex ,real ,imaginary))))
               (t (%decline))))
       (%decline)))

(macrolet ((define (name operator integers &optional real imaginary)
             `(define-routine ,name (a b)
                (%with-float-operands (a b)
                  (,operator a b)
                  (if (and (integerp a) (integerp b))
                      ,integers
                      ,(if real `(%with-float-parts ((p q) a) ((r s) b) ,real ,imaginary) '(%decline)))))))
  (define %add + (%add-short-integers a b 0) (+ p r) (+ q s))
  (define %subtract - (%add-short-integers a b 1) (- p r) (- q s))
  (define %multiply * (%multiply-short-integers a b) (- (* p r) (* q s)) (+ (* p s) (* q r)))
  ;; A fixnum over a positive one that divides it needs no ratio.
  (define %divide / (if (and (typep a 'fixnum) (typep b '(integer 1 #.(- (ash 1 62) 1))))
                        (let ((quotient (%truncate-quotient a b)))
                          (if (= (rem a b) 0) quotient (%decline)))
                        (%decline))))

(defmacro %with-small-parts ((numerator denominator) rational &body body)
  "Run BODY with the parts of the variable RATIONAL, or decline unless a product of two such is a fixnum."
  `(multiple-value-bind (,numerator ,denominator)
       (if (typep ,rational 'ratio)
           (values (%ratio-numerator ,rational) (%ratio-denominator ,rational))
           (values ,rational 1))
     (declare (type (signed-byte 31) ,numerator ,denominator))
     ,@body))

(macrolet ((define (name operator)
             `(define-routine ,name (a b)
                (%with-float-operands (a b (signed-byte 54))
                  (,operator a b)
                  (cond ((not (and (integerp a) (integerp b)))
                         (%with-small-parts (p q) a
                           (%with-small-parts (r s) b
                             (,operator (* p s) (* r q)))))
                        ((and (typep a 'fixnum) (typep b 'fixnum)) (,operator a b))
                        (t (,operator (%compare-short-integers a b) 0)))))))
  (define %less <)
  (define %less-or-equal <=)
  (define %number-equal =))

(macrolet ((define (name operator ratio)
             `(define-routine ,name (real)
                (typecase real
                  (fixnum (,operator real))
                  (double-float (,operator real))
                  (single-float (,operator real))
                  (t (if (%small-ratio-p real)
                         (let ((double (%small-ratio-to-double real)))
                           ,ratio)
                         (%decline)))))))
  (define %general-to-double %to-double double)
  (define %general-to-single %to-single (if (%narrows-safely-p double) (%to-single double) (%decline))))
