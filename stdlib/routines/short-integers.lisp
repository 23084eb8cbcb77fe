;;;; Routines: arithmetic on integers of a few words, for which entering the runtime would cost more than the work.
;;;;
;;;; A result is built in room for the longest that it can be. The nursery may have gaps, so the rest is simply left.

(in-package "FUNCL-INTERNALS")

(defconstant +short-integer-words+ 12
  "The longest operand of a routine. The runtime's loops are quicker for each word.")

(deftype digit-count ()
  '(integer 0 64))

(define-inline %bignum-header (length sign)
  (logior (ash (%truly-the digit-count length) 32) (ash (%truly-the bit sign) 8) +bignum-header+))

(define-inline %short-length (bignum)
  "Return the number of words of BIGNUM, or decline if they are many."
  (let ((length (%bignum-length bignum)))
    (if (<= length +short-integer-words+) length (%decline))))

(define-inline %magnitude (integer)
  "Return INTEGER in the form of a bignum, even if it is a fixnum."
  (if (typep integer 'fixnum)
      (let ((bignum (%allocate-words 2)))
        (setf (object-header bignum) (%bignum-header 1 (logand (ash integer -63) 1))
              (%word-ref bignum 0) (abs integer))
        bignum)
      integer))

(define-inline %finish-integer (result length sign)
  "Return the integer whose magnitude is in the first LENGTH words of RESULT. The highest may be zeros."
  (let ((length (%truly-the digit-count length)))
    (declare (type digit-count length) (optimize (safety 0)))
    (loop while (and (> length 1) (= (%word-ref result (- length 1)) 0))
          do (decf length))
    (let ((low (%word-ref result 0)))
      (cond ((or (> length 1) (>= low (+ (ash 1 62) (%truly-the bit sign))))
             (setf (object-header result) (%bignum-header length sign))
             result)
            ((= sign 0) (%truly-the fixnum (%signed-word low)))
            (t (%truly-the fixnum (%signed-word (- low))))))))

(define-inline %compare-magnitudes (a b)
  "Return the sign of the magnitude of the bignum A minus that of B."
  (let ((length (%bignum-length a))
        (other (%bignum-length b)))
    (cond ((< length other) -1)
          ((> length other) 1)
          ((not (typep length 'digit-count)) (%decline))
          (t (loop for index of-type fixnum from (- length 1) downto 0
                   do (let ((x (%word-ref a index))
                            (y (%word-ref b index)))
                        (cond ((< x y) (return -1))
                              ((> x y) (return 1))))
                   finally (return 0))))))

(define-inline %compare-short-integers (a b)
  "Return the sign of A minus B, of which at least one is a bignum."
  (cond ((typep a 'fixnum) (if (= (%bignum-sign b) 0) -1 1))
        ((or (typep b 'fixnum) (/= (%bignum-sign a) (%bignum-sign b))) (if (= (%bignum-sign a) 0) 1 -1))
        ((= (%bignum-sign a) 0) (%compare-magnitudes a b))
        (t (%compare-magnitudes b a))))

(defmacro %ripple (operator long short sign)
  "Add or subtract, as OPERATOR says, the magnitude of SHORT and that of LONG, which is not less."
  (flet ((carry (previous before operand after)
           (if (eq operator '+) `(%add-below ,previous ,after ,before) `(%add-below ,previous ,before ,operand))))
    `(let* ((length (%short-length ,long))
            (result (%allocate-words (+ length 2)))
            (carry 0))
       (declare (type unsigned-word carry))
       (dotimes (index (%short-length ,short))
         (let* ((x (%word-ref ,long index))
                (y (%word-ref ,short index))
                (partial (low-word (,operator x y)))
                (digit (low-word (,operator partial carry))))
           (setf (%word-ref result index) digit
                 carry ,(carry (carry 0 'x 'y 'partial) 'partial 'carry 'digit))))
       (%do-range (index (%short-length ,short) length)
         (let* ((x (%word-ref ,long index))
                (digit (low-word (,operator x carry))))
           (setf (%word-ref result index) digit
                 carry ,(carry 0 'x 'carry 'digit))))
       (setf (%word-ref result length) carry)
       (%finish-integer result (+ length (logand carry 1)) ,sign))))

(define-inline %add-short-integers (a b flip)
  "Return A plus B if FLIP is 0, and A minus B if it is 1."
  (let* ((a (%magnitude a))
         (b (%magnitude b))
         (sign (%bignum-sign a))
         (other (logxor (%bignum-sign b) (%truly-the bit flip))))
    (cond ((= sign other)
           (when (< (%short-length a) (%short-length b))
             (rotatef a b))
           (%ripple + a b sign))
          (t (when (< (%compare-magnitudes a b) 0)
               (rotatef a b)
               (setq sign other))
             (%ripple - a b sign)))))

(define-inline %multiply-fixnums (a b)
  (let ((result (%allocate-words 3))
        (x (abs (%truly-the fixnum a)))
        (y (abs (%truly-the fixnum b))))
    (setf (%word-ref result 0) (low-word (* x y))
          (%word-ref result 1) (%multiply-high x y))
    (%finish-integer result 2 (logand (ash (logxor a b) -63) 1))))

(defmacro %multiply-row (result start bignum length factor &optional adds-p)
  "Store LENGTH words of BIGNUM times the word FACTOR in RESULT from START on, or with ADDS-P add them there."
  `(let ((carry 0)
         (place ,start))
     (declare (type unsigned-word carry) (type digit-count place) (optimize (safety 0)))
     (dotimes (index ,length)
       (let* ((x (%word-ref ,bignum index))
              (high (%multiply-high x ,factor))
              (low (low-word (+ (* x ,factor) carry))))
         (setq carry (%add-below high low carry))
         ,@(and adds-p `((let ((old (%word-ref ,result place)))
                           (setq low (low-word (+ low old))
                                 carry (%add-below carry low old)))))
         (setf (%word-ref ,result place) low)
         (incf place)))
     (setf (%word-ref ,result place) carry)))

(define-inline %multiply-by-fixnum (bignum fixnum)
  (let* ((length (%short-length bignum))
         (result (%allocate-words (+ length 2)))
         (factor (low-word (abs (%truly-the fixnum fixnum)))))
    (%multiply-row result 0 bignum length factor)
    (%finish-integer result (+ length 1) (logxor (%bignum-sign bignum) (logand (ash fixnum -63) 1)))))

(define-inline %multiply-bignums (a b)
  (let* ((length (%short-length a))
         (rows (%short-length b))
         (result (%allocate-words (+ length rows 1))))
    (let ((factor (%word-ref b 0)))
      (%multiply-row result 0 a length factor))
    (%do-range (row 1 rows)
      (let ((factor (%word-ref b row)))
        (%multiply-row result row a length factor t)))
    (%finish-integer result (+ length rows) (logxor (%bignum-sign a) (%bignum-sign b)))))

(define-inline %multiply-short-integers (a b)
  (when (typep a 'fixnum)
    (rotatef a b))
  (cond ((typep a 'fixnum) (%multiply-fixnums a b))
        ((typep b 'fixnum) (%multiply-by-fixnum a b))
        (t (%multiply-bignums a b))))

(define-inline %increment-magnitude (result length)
  "Add one to the first LENGTH words of RESULT, which are not all ones."
  (dotimes (index (%truly-the digit-count length))
    (unless (= (setf (%word-ref result index) (low-word (+ (%word-ref result index) 1))) 0)
      (return))))

(define-inline %word-integer (magnitude sign)
  "Return the integer whose magnitude is the word MAGNITUDE."
  (if (< magnitude (ash 1 62))
      (if (= sign 0) magnitude (- magnitude))
      (let ((result (%allocate-words 2)))
        (setf (%word-ref result 0) magnitude)
        (%finish-integer result 1 sign))))

(defmacro %with-word-divisor ((word sign) (dividend divisor) &body body)
  "If DIVIDEND is a bignum and DIVISOR an integer of one word, run BODY with the magnitude and the sign of that."
  `(multiple-value-bind (,word ,sign)
       (cond ((not (typep ,dividend 'bignum)) (%decline))
             ((typep ,divisor '(and fixnum (not (eql 0)))) (values (abs ,divisor) (logand (ash ,divisor -63) 1)))
             ((and (typep ,divisor 'bignum) (= (%short-length ,divisor) 1))
              (values (%word-ref ,divisor 0) (%bignum-sign ,divisor)))
             (t (%decline)))
     (declare (ignorable ,sign))
     ,@body))

(defmacro %divide-by-word ((dividend word) (index digit) &body body)
  "Divide the magnitude of a bignum by WORD, and return the remainder. Run BODY on each word of the quotient."
  `(let ((remainder 0))
     (declare (type unsigned-word remainder))
     (loop for ,index of-type fixnum from (- (%short-length ,dividend) 1) downto 0
           do (let* ((low (%word-ref ,dividend ,index))
                     (,digit (%divide-wide remainder low ,word)))
                (setq remainder (low-word (- low (* ,digit ,word))))
                ,@body))
     remainder))

(macrolet ((define (quotient remainder floor-p)
             `(progn
                (define-routine ,quotient (dividend divisor)
                  (%with-word-divisor (word divisor-sign) (dividend divisor)
                    (let* ((length (%short-length dividend))
                           (sign (logxor (%bignum-sign dividend) divisor-sign))
                           (result (%allocate-words (+ length 1)))
                           (remainder (%divide-by-word (dividend word) (index digit)
                                        (setf (%word-ref result index) digit))))
                      (when (and ,floor-p (/= sign 0) (/= remainder 0))
                        (%increment-magnitude result length))
                      (%finish-integer result length sign))))
                (define-routine ,remainder (dividend divisor)
                  (%with-word-divisor (word divisor-sign) (dividend divisor)
                    (let ((sign (%bignum-sign dividend))
                          (remainder (%divide-by-word (dividend word) (index digit))))
                      (%word-integer (if (and ,floor-p (/= sign divisor-sign) (/= remainder 0))
                                         (low-word (- word remainder))
                                         remainder)
                                     (if ,floor-p divisor-sign sign))))))))
  (define %general-truncate-quotient %rem nil)
  (define %general-floor-quotient %mod t))

(define-routine %multiply-modulo (a b modulus)
  (declare (type (unsigned-byte 62) a b modulus))
  (let ((high (%multiply-high a b))
        (low (low-word (* a b))))
    (if (< high modulus)
        (%truly-the fixnum (%signed-word (- low (* (%divide-wide high low modulus) modulus))))
        (%decline))))
