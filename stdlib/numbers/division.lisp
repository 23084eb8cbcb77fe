;;;; Numbers (chapter 12): division to an integer quotient and a remainder, in the four rounding modes.

(in-package "FUNCL-INTERNALS")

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

;;; The general case. Each operation truncates, and then moves the quotient by one if it has to.

(defmacro %adjusted (operation quotient remainder divisor)
  "Return the values of OPERATION, given the variables with those of TRUNCATE, and with the DIVISOR. OPERATION is the
name of a function, or a variable that holds one."
  (let ((same `(values ,quotient ,remainder))
        (up `(values (+ ,quotient 1) (- ,remainder ,divisor)))
        (down `(values (- ,quotient 1) (+ ,remainder ,divisor))))
    (case operation
      ((truncate rem) same)
      ((floor mod) `(if (if (< ,divisor 0) (> ,remainder 0) (< ,remainder 0)) ,down ,same))
      (ceiling `(if (if (< ,divisor 0) (< ,remainder 0) (> ,remainder 0)) ,up ,same))
      (round `(let* ((behind (abs ,remainder))
                     (ahead (- (abs ,divisor) behind)))
                (cond ((if (evenp ,quotient) (<= behind ahead) (< behind ahead)) ,same)
                      ((eq (< ,remainder 0) (< ,divisor 0)) ,up)
                      (t ,down))))
      (t `(case ,operation
            ((floor mod) (%adjusted floor ,quotient ,remainder ,divisor))
            (ceiling (%adjusted ceiling ,quotient ,remainder ,divisor))
            (round (%adjusted round ,quotient ,remainder ,divisor))
            (t ,same))))))

(defmacro %divide-in-format (operation format number divisor otherwise)
  "Do OPERATION on the variables NUMBER and DIVISOR as floats of FORMAT. Evaluate OTHERWISE unless the quotient is a
fixnum."
  (let ((convert (if (eq format 'double-float) '%to-double '%to-single)))
    `(let* ((top (%converted ,convert ,number))
            (bottom (%converted ,convert ,divisor))
            (ratio (if (= bottom 0) (,convert 1f19) (/ top bottom))))
       (if (< -4f18 ratio 4f18)
           (let* ((quotient (%truly-the (integer -4100000000000000000 4100000000000000000)
                                        (,(if (eq format 'double-float) '%double-truncate '%single-truncate) ratio)))
                  (remainder (- top (* (,convert quotient) bottom))))
             (%adjusted ,operation quotient remainder bottom))
           ,otherwise))))

(declaim (ftype (function (t t t) (values integer real &optional)) %truncate-for %divide-for %divide-floats-for)
         (ftype (function (t t) (values integer real &optional))
                %general-truncate %general-floor %general-ceiling %general-round %divide-by-one-for)
         (%slow-path %general-truncate %general-floor %general-ceiling %general-round))

(defun %truncate-for (operation number divisor)
  "Divide two integers, or a float and a real, rounding toward zero. A division by zero is blamed on OPERATION."
  (declare (type real number divisor))
  (cond ((if (floatp divisor) (= divisor 0) (eql divisor 0))
         (%arithmetic-error 'division-by-zero operation number divisor))
        ((and (integerp number) (integerp divisor))
         (%integer-truncate number divisor))
        (t (let ((ratio (/ number divisor)))
             (%with-float-format (ratio)
               (let ((whole (if (%fixnum-range-p ratio) (%float-like (%float-truncate ratio) ratio) ratio)))
                 (values (rational whole) (- (%float-like number ratio) (* whole (%float-like divisor ratio))))))))))

(defun %fraction-remainder (scaled number divisor)
  "Return the remainder of a division of rationals, given its product with their denominators."
  (if (and (integerp divisor) (typep number 'ratio))
      (%make-ratio scaled (denominator number))
      (%divide-integers scaled (* (denominator number) (denominator divisor)))))

(defun %divide-for (operation number divisor)
  "Do OPERATION on two integers, or on a float and a real."
  (multiple-value-bind (quotient remainder) (%truncate-for operation number divisor)
    (%adjusted operation quotient remainder divisor)))

(defun %divide-floats-for (operation number divisor)
  (if (or (typep number 'double-float) (typep divisor 'double-float))
      (%divide-in-format operation double-float number divisor (%divide-for operation number divisor))
      (%divide-in-format operation single-float number divisor (%divide-for operation number divisor))))

(defun %divide-by-one-for (operation float)
  (%with-float-format (float)
    (if (%fixnum-range-p float)
        (let ((whole (case operation
                       (floor (%float-floor float))
                       (ceiling (%float-ceiling float))
                       (round (%float-round float))
                       (t (%float-truncate float)))))
          (values whole (- float (%float-like whole float))))
        (values (rational float) (- float float)))))

(defmacro define-general-division (name operation &optional quotient-function)
  "Define NAME to do OPERATION on any two reals. QUOTIENT-FUNCTION is open-coded, and gives only the first value."
  `(defun ,name (number divisor)
     (cond ((and (typep number 'fixnum) (typep divisor '(and fixnum (not (integer -1 0)))))
            (let* ((quotient (%truly-the fixnum (%truncate-quotient number divisor)))
                   (remainder (%truly-the fixnum (- number (%truly-the fixnum (* quotient divisor))))))
              (%adjusted ,operation quotient remainder divisor)))
           ((and (floatp number) (eq divisor 1)) (%divide-by-one-for ',operation number))
           ((or (floatp number) (floatp divisor)) (%divide-floats-for ',operation number divisor))
           ((or (eq divisor 0) (not (and (rationalp number) (rationalp divisor))))
            (%divide-for ',operation number divisor))
           ((not (and (integerp number) (integerp divisor)))
            (multiple-value-bind (quotient scaled) (,name (* (numerator number) (denominator divisor))
                                                          (* (denominator number) (numerator divisor)))
              (values quotient (%fraction-remainder scaled number divisor))))
           ((eq divisor 1) (values number 0))
           ;; Open-coded division hands this divisor back, since the quotient may overflow.
           ((eq divisor -1) (values (- number) 0))
           ,@(and quotient-function
                  ;; The remainder follows from the low words.
                  `(((typep divisor 'fixnum)
                     (let ((quotient (,quotient-function number divisor)))
                       (values quotient (%truly-the fixnum (%signed-word (- number (* quotient divisor)))))))
                    ((and (typep number '(integer 0)) (typep divisor '(integer 1)))
                     (%integer-truncate number divisor))))
           (t (%divide-for ',operation number divisor)))))

(define-general-division %general-truncate truncate %truncate-quotient)
(define-general-division %general-floor floor %floor-quotient)
(define-general-division %general-ceiling ceiling)
(define-general-division %general-round round)

;;; What the open-coded operators call

(defun %general-truncate-quotient (number divisor)
  (values (if (and (typep number 'bignum) (typep divisor 'fixnum))
              (%truncate-for 'truncate number divisor)
              (%general-truncate number divisor))))

(defun %general-floor-quotient (number divisor)
  (values (if (and (typep number 'bignum) (typep divisor 'fixnum))
              (%divide-for 'floor number divisor)
              (%general-floor number divisor))))

(macrolet ((define (name operation general)
             `(defun ,name (number divisor)
                (nth-value 1 (cond ((floatp number) (%divide-floats-for ',operation number divisor))
                                   ((eq divisor 0) (%truncate-for ',operation number divisor))
                                   (t (,general number divisor)))))))
  (define %rem rem %general-truncate)
  (define %mod mod %general-floor))

(defun %double-division-form (operation number divisor otherwise)
  "Return a form that does OPERATION on the variables NUMBER and DIVISOR in line if the first is known to be a double."
  `(block division
     (when (and (%known-typep ,number 'double-float) (%known-typep ,divisor '(or float fixnum)))
       (block in-line
         (return-from division (%divide-in-format ,operation double-float ,number ,divisor (return-from in-line)))))
     ,otherwise))

(defun %remainder-form (form operation number divisor)
  "Return what is to replace FORM, a call of MOD or REM. It stays if it is likely to be on integers, or came from here."
  (if (typep (if (and (symbolp divisor) (constantp divisor)) (symbol-value divisor) divisor)
             '(or integer (cons (member %truly-the length))))
      form
      (with-gensyms (top bottom)
        `(let ((,top ,number) (,bottom ,divisor))
           (nth-value 1 ,(%double-division-form operation top bottom
                                                `(values nil (,operation ,top (%truly-the t ,bottom)))))))))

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
      (%remainder-form form 'mod number divisor)))

(defun rem (number divisor)
  "Return the remainder of TRUNCATE, which has the sign of NUMBER."
  (rem number divisor))

(define-source-transform rem (&whole form number divisor)
  (%remainder-form form 'rem number divisor))

;;; Two words

(define-inline %word-truncate (number divisor)
  (values (%truncate-quotient number divisor) (rem number (%truly-the integer divisor))))

(define-inline %word-floor (number divisor)
  (values (%floor-quotient number divisor) (mod number (%truly-the integer divisor))))

(define-inline %word-ceiling (number divisor)
  (let ((quotient (%floor-quotient number divisor))
        (remainder (mod number (%truly-the integer divisor))))
    (if (eql remainder 0)
        (values quotient 0)
        (values (+ quotient 1) (- remainder divisor)))))

(declaim (ftype (function (t t) (values integer integer &optional)) %word-round))
(defun %word-round (number divisor)
  "Take the general way, which is no slow path for the callers of this."
  (%general-round number divisor))

;;; The standard functions

(defun %rounding-form (number float-function general-function)
  "Return a form that rounds the form NUMBER to an integer, in line for fixnums and floats."
  (with-gensyms (real whole)
    `(let ((,real ,number))
       (cond ((typep ,real 'fixnum) (values ,real 0))
             ,@(mapcar (lambda (format)
                         `((and (typep ,real ',format) (%fixnum-range-p ,real))
                           (let ((,whole (,float-function ,real)))
                             (values ,whole (- ,real (%float-like ,whole ,real))))))
                       '(double-float single-float))
             (t ,(%general-division-form general-function real 1))))))

(defun %division-form (operation number divisor word-function general-function)
  "Return a form that divides the forms NUMBER and DIVISOR, in line for words and known doubles."
  (with-gensyms (top bottom)
    `(let ((,top ,number) (,bottom ,divisor))
       (if (and (%word-p ,top) (%word-p ,bottom))
           (,word-function ,top ,bottom)
           ,(%double-division-form operation top bottom (%general-division-form general-function top bottom))))))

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
    (let ((float (if (typep remainder 'double-float) (%to-double quotient) (%to-single quotient))))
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
           (%division-form ',name number divisor ',words ',general)))
     (declaim (ftype (function (t &optional t) (values float real &optional)) ,float-name))
     (defun ,float-name (number &optional (divisor 1))
       ,float-documentation
       (multiple-value-bind (quotient remainder) (if (eq divisor 1) (,name number) (,general number divisor))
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
