;;;; Numbers (chapter 12): division to an integer quotient and a remainder, in the four rounding modes.

(in-package "FUNCL-INTERNALS")

(defmacro %with-float-format ((variable) &body body)
  "Compile BODY once for each format that the float in VARIABLE can have."
  `(if (typep ,variable 'double-float)
       (progn ,@body)
       (let ((,variable (%truly-the single-float ,variable)))
         ,@body)))

;;; Floats whose integer part is a fixnum. With the format known, these are a few instructions.

(define-inline %fixnum-range-p (float)
  (if (typep float 'double-float) (< -4d18 float 4d18) (< -4f18 float 4f18)))

(define-inline %float-truncate (float)
  (%truly-the fixnum (if (typep float 'double-float) (%double-truncate float) (%single-truncate float))))

(define-inline %float-round (float)
  (%truly-the fixnum (if (typep float 'double-float) (%double-round float) (%single-round float))))

(define-inline %float-floor (float)
  (let ((whole (%float-truncate float)))
    (if (< float (%float-like whole float)) (%truly-the fixnum (- whole 1)) whole)))

(define-inline %float-ceiling (float)
  (let ((whole (%float-truncate float)))
    (if (> float (%float-like whole float)) (%truly-the fixnum (+ whole 1)) whole)))

;;; The general case

(declaim (ftype (function (t t t) (values integer real &optional)) %truncate-for)
         (ftype (function (t t) (values integer real &optional))
                %general-truncate %general-floor %general-ceiling %general-round)
         (%slow-path %general-truncate %general-floor %general-ceiling))

(defun %truncate-for (operation number divisor)
  "Divide, rounding toward zero. A division by zero is blamed on OPERATION."
  (declare (type real number divisor))
  (cond ((if (floatp divisor) (= divisor 0) (eql divisor 0))
         (%arithmetic-error 'division-by-zero operation number divisor))
        ;; Open-coded division hands this divisor back, since the quotient may overflow.
        ((and (eql divisor -1) (integerp number))
         (values (- number) 0))
        ((and (typep number 'fixnum) (typep divisor 'fixnum))
         (let ((quotient (%truncate-quotient number divisor)))
           (values quotient (- number (* quotient divisor)))))
        ((and (integerp number) (integerp divisor))
         (%integer-truncate number divisor))
        ((and (rationalp number) (rationalp divisor))
         (multiple-value-bind (quotient remainder) (truncate (* (numerator number) (denominator divisor))
                                                             (* (denominator number) (numerator divisor)))
           (values quotient
                   (if (and (eql divisor 1) (typep number 'ratio))
                       (%make-ratio remainder (denominator number))
                       (%divide-integers remainder (* (denominator number) (denominator divisor)))))))
        (t (let ((ratio (/ number divisor)))
             (%with-float-format (ratio)
               (let ((quotient (if (%fixnum-range-p ratio) (%float-truncate ratio) (rational ratio))))
                 (values quotient
                         (- (%float-like number ratio)
                            (* (%float-like quotient ratio) (%float-like divisor ratio))))))))))

(defmacro %with-truncation ((quotient remainder) operation &body body)
  "Run BODY on the results of truncating the variable NUMBER by DIVISOR. It is written out for doubles and for natural
numbers, which then need no generic arithmetic."
  `(let ((ratio (if (and (typep number 'double-float) (typep divisor 'double-float) (> divisor 0d0))
                    (/ number divisor)
                    most-positive-double-float)))
     (cond ((and (typep number 'double-float) (typep divisor 'double-float) (%fixnum-range-p ratio))
            (let* ((,quotient (%float-truncate ratio))
                   (,remainder (- number (* (%to-double ,quotient) divisor))))
              (declare (ignorable ,quotient))
              ,@body))
           ((and (typep number '(integer 0)) (typep divisor '(integer 1)))
            (multiple-value-bind (,quotient ,remainder) (%integer-truncate number divisor)
              (declare (ignorable ,quotient))
              (let ((,remainder (%truly-the (integer 0) ,remainder)))
                ,@body)))
           (t (multiple-value-bind (,quotient ,remainder) (%truncate-for ',operation number divisor)
                (declare (ignorable ,quotient))
                ,@body)))))

(defmacro %return-if-plain-float (name float-function)
  "Return from the function NAME if NUMBER is a float that FLOAT-FUNCTION can round and DIVISOR is 1."
  `(when (and (eq divisor 1) (floatp number))
     (%with-float-format (number)
       (when (%fixnum-range-p number)
         (let ((whole (,float-function number)))
           (return-from ,name (values whole (- number (%float-like whole number)))))))))

(defmacro %return-if-natural (block)
  "Return the quotient and the remainder from BLOCK if NUMBER is natural and DIVISOR a positive fixnum. The remainder
then follows from the low words."
  `(when (and (typep number '(integer 0)) (typep divisor '(and fixnum (integer 1))))
     (let ((quotient (%truncate-quotient number divisor)))
       (return-from ,block (values quotient (logand (- number (* quotient divisor)) most-positive-fixnum))))))

(defun %general-truncate (number divisor)
  (%return-if-plain-float %general-truncate %float-truncate)
  (%return-if-natural %general-truncate)
  (%truncate-for 'truncate number divisor))

(defun %general-floor (number divisor)
  (%return-if-plain-float %general-floor %float-floor)
  (%return-if-natural %general-floor)
  (%with-truncation (quotient remainder) floor
    (if (if (< divisor 0) (> remainder 0) (< remainder 0))
        (values (- quotient 1) (+ remainder divisor))
        (values quotient remainder))))

(defun %general-ceiling (number divisor)
  (%return-if-plain-float %general-ceiling %float-ceiling)
  (multiple-value-bind (quotient remainder) (%truncate-for 'ceiling number divisor)
    (if (if (< divisor 0) (< remainder 0) (> remainder 0))
        (values (+ quotient 1) (- remainder divisor))
        (values quotient remainder))))

(defun %general-round (number divisor)
  (%return-if-plain-float %general-round %float-round)
  (multiple-value-bind (quotient remainder) (%truncate-for 'round number divisor)
    (let* ((behind (abs remainder))
           (ahead (- (abs divisor) behind)))
      (cond ((if (evenp quotient) (<= behind ahead) (< behind ahead))
             (values quotient remainder))
            ((eq (< remainder 0) (< divisor 0))
             (values (+ quotient 1) (- remainder divisor)))
            (t (values (- quotient 1) (+ remainder divisor)))))))

;;; What the open-coded operators call

(defun %general-truncate-quotient (number divisor)
  (values (%truncate-for 'truncate number divisor)))

(defun %general-floor-quotient (number divisor)
  (values (%general-floor number divisor)))

(defun %rem (number divisor)
  (multiple-value-bind (quotient remainder) (%truncate-for 'rem number divisor)
    (declare (ignore quotient))
    remainder))

(defun %mod (number divisor)
  (%with-truncation (quotient remainder) mod
    (if (if (< divisor 0) (> remainder 0) (< remainder 0))
        (+ remainder divisor)
        remainder)))

(defun mod (number divisor)
  "Return the remainder of FLOOR, which has the sign of DIVISOR."
  (mod number divisor))

(defun %multiply-modulo (a b divisor)
  (%mod (* a b) divisor))

;; The product of two large fixnums needs no bignum if it is only reduced.
(define-source-transform mod (&whole form number divisor &environment environment)
  (if (and (typep number '(cons (eql *) (cons (not number) (cons (not number) null))))
           (atom divisor)
           (atom (macroexpand divisor environment))
           (or (not (constantp divisor environment))
               (typep (if (symbolp divisor) (symbol-value divisor) divisor) '(integer #x80000000))))
      (with-gensyms (a b product)
        `(let ((,a ,(second number)) (,b ,(third number)))
           (if (and (typep ,a '(unsigned-byte 62)) (typep ,b '(unsigned-byte 62)) (>= (logior ,a ,b) #x80000000)
                    (not (and (%known-typep ,a '(unsigned-byte 32)) (%known-typep ,b '(unsigned-byte 32))))
                    (typep ,divisor '(integer 1 ,most-positive-fixnum)))
               (%truly-the (unsigned-byte 62) (%multiply-modulo ,a ,b ,divisor))
               (let ((,product (* ,a ,b)))
                 (mod ,product ,divisor)))))
      form))

(defun rem (number divisor)
  "Return the remainder of TRUNCATE, which has the sign of NUMBER."
  (rem number divisor))

;;; Two words

(define-inline %word-truncate (number divisor)
  (values (%truncate-quotient number divisor) (rem number divisor)))

(define-inline %word-floor (number divisor)
  (values (%floor-quotient number divisor) (mod number divisor)))

(define-inline %word-ceiling (number divisor)
  (let ((quotient (%floor-quotient number divisor))
        (remainder (mod number divisor)))
    (if (eql remainder 0)
        (values quotient 0)
        (values (+ quotient 1) (- remainder divisor)))))

(define-inline %word-round (number divisor)
  (multiple-value-bind (quotient remainder) (%general-round number divisor)
    (values quotient (%truly-the integer remainder))))

;;; The standard functions

(defun %rounding-form (number float-function general-function)
  "Return a form that rounds the form NUMBER to an integer, in line for fixnums and known floats."
  (with-gensyms (real whole)
    `(let ((,real ,number))
       (cond ((typep ,real 'fixnum) (values ,real 0))
             ((and (or (%known-typep ,real 'double-float) (%known-typep ,real 'single-float))
                   (%fixnum-range-p ,real))
              (let ((,whole (,float-function ,real)))
                (values ,whole (- ,real (%float-like ,whole ,real)))))
             (t ,(%general-division-form general-function real 1))))))

(defun %division-form (number divisor word-function general-function)
  "Return a form that divides the forms NUMBER and DIVISOR, in line for words."
  (with-gensyms (top bottom)
    `(let ((,top ,number) (,bottom ,divisor))
       (if (and (%word-p ,top) (%word-p ,bottom))
           (,word-function ,top ,bottom)
           ,(%general-division-form general-function top bottom)))))

(defun %general-division-form (function number divisor)
  "Return a call of FUNCTION that tells inference when its remainder is a double."
  (with-gensyms (quotient remainder)
    `(multiple-value-bind (,quotient ,remainder) (,function ,number ,divisor)
       (values ,quotient
               (if (%known-typep ,number 'double-float)
                   (%truly-the double-float ,remainder)
                   ,remainder)))))

(defun %quotient-as-float (quotient remainder number divisor)
  "Return QUOTIENT as a float, and REMAINDER. A zero has the sign that NUMBER over DIVISOR has."
  (flet ((negative-p (real)
           (if (floatp real) (%float-sign-bit-p real) (< real 0))))
    (let ((float (if (floatp remainder) (float quotient remainder) (%to-single quotient))))
      (if (eql quotient 0)
          (values (if (eq (negative-p number) (negative-p divisor)) float (- float))
                  (if (zerop remainder) (abs remainder) remainder))
          (values float remainder)))))

(defun %float-rounding-form (number name float-name)
  "Return a form that does what FLOAT-NAME does with the form NUMBER, by way of NAME if that is a known float."
  (with-gensyms (real)
    `(let ((,real ,number))
       (if (or (%known-typep ,real 'double-float) (%known-typep ,real 'single-float))
           (let* ((quotient (,name ,real))
                  (whole (if (eql quotient 0) (* ,real 0f0) (%float-like quotient ,real))))
             (values whole (- ,real whole)))
           (locally (declare (notinline ,float-name)) (,float-name ,real))))))

(defmacro define-division ((name documentation) (float-name float-documentation) &key words floats general)
  `(progn
     (defun ,name (number &optional (divisor 1))
       ,documentation
       (,general number divisor))
     (define-source-transform ,name (number &optional (divisor 1))
       (if (eql divisor 1)
           (%rounding-form number ',floats ',general)
           (%division-form number divisor ',words ',general)))
     (declaim (ftype (function (t &optional t) (values float real &optional)) ,float-name))
     (defun ,float-name (number &optional (divisor 1))
       ,float-documentation
       (multiple-value-bind (quotient remainder) (,general number divisor)
         (%quotient-as-float quotient remainder number divisor)))
     (define-source-transform ,float-name (&whole form number &optional (divisor 1))
       (if (eql divisor 1) (%float-rounding-form number ',name ',float-name) form))))

(define-division
    (truncate "Return NUMBER over DIVISOR rounded toward zero, and the remainder.")
    (ftruncate "Divide as TRUNCATE does, but return the quotient as a float.")
  :words %word-truncate :floats %float-truncate :general %general-truncate)

(define-division
    (floor "Return NUMBER over DIVISOR rounded down, and the remainder.")
    (ffloor "Divide as FLOOR does, but return the quotient as a float.")
  :words %word-floor :floats %float-floor :general %general-floor)

(define-division
    (ceiling "Return NUMBER over DIVISOR rounded up, and the remainder.")
    (fceiling "Divide as CEILING does, but return the quotient as a float.")
  :words %word-ceiling :floats %float-ceiling :general %general-ceiling)

(define-division
    (round "Return NUMBER over DIVISOR rounded to the nearest integer, ties to even, and the remainder.")
    (fround "Divide as ROUND does, but return the quotient as a float.")
  :words %word-round :floats %float-round :general %general-round)
