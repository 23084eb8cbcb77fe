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

(macrolet ((define (name operator integers)
             `(define-routine ,name (a b)
                (%with-float-operands (a b)
                  (,operator a b)
                  (if (and (integerp a) (integerp b)) ,integers (%decline))))))
  (define %add + (%add-short-integers a b 0))
  (define %subtract - (%add-short-integers a b 1))
  (define %multiply * (%multiply-short-integers a b))
  ;; A fixnum over a positive one that divides it needs no ratio.
  (define %divide / (if (and (typep a 'fixnum) (typep b '(integer 1 #.(- (ash 1 62) 1))))
                        (let ((quotient (%truncate-quotient a b)))
                          (if (= (rem a b) 0) quotient (%decline)))
                        (%decline))))

(macrolet ((define (name operator)
             `(define-routine ,name (a b)
                (%with-float-operands (a b (signed-byte 54))
                  (,operator a b)
                  (cond ((not (and (integerp a) (integerp b))) (%decline))
                        ((and (typep a 'fixnum) (typep b 'fixnum)) (,operator a b))
                        (t (,operator (%compare-short-integers a b) 0)))))))
  (define %less <)
  (define %less-or-equal <=)
  (define %number-equal =))

(macrolet ((define (name operator)
             `(define-routine ,name (real)
                (typecase real
                  (fixnum (,operator real))
                  (double-float (,operator real))
                  (single-float (,operator real))
                  (t (%decline))))))
  (define %general-to-double %to-double)
  (define %general-to-single %to-single))

(define-routine %ash (integer count)
  (declare (type fixnum integer count))
  (cond ((< count 0) (ash integer (max count -62)))
        ((> count 62) (%decline))
        (t (let ((result (%signed-word (ash integer count))))
             (if (and (<= most-negative-fixnum result most-positive-fixnum) (= (ash result (- count)) integer))
                 result
                 (%decline))))))
