;;;; Routines: the bitwise operations and the shifts of integers of a few words.

(in-package "FUNCL-INTERNALS")

(define-inline %natural-word-p (integer)
  "Return true if INTEGER is natural and has at most one word."
  (if (typep integer 'fixnum)
      (>= integer 0)
      (= (object-header integer) (%bignum-header 1 0))))

(define-inline %natural-word (integer)
  (if (typep integer 'fixnum) (low-word integer) (%word-ref integer 0)))

(define-inline %sign-word (sign)
  "Return the word that two's complement repeats above an integer of SIGN."
  (low-word (- (%truly-the bit sign))))

(defmacro %combine-naturals (operator long short)
  "Apply OPERATOR to two natural bignums, of which LONG has no fewer words."
  `(let* ((common (%short-length ,short))
          (length ,(if (eq operator 'logand) 'common `(%short-length ,long)))
          (result (%allocate-words (+ length 1))))
     (dotimes (index common)
       (setf (%word-ref result index) (,operator (%word-ref ,long index) (%word-ref ,short index))))
     (%do-range (index common length)
       (setf (%word-ref result index) (%word-ref ,long index)))
     (%finish-integer result length 0)))

(defmacro %complemented (word sign-word carry)
  "Return the next word of a negation if SIGN-WORD is all ones, and else WORD. The variable CARRY starts as the sign."
  `(let ((sum (low-word (+ (logxor ,word ,sign-word) ,carry))))
     (setq ,carry (%add-below 0 sum ,carry))
     sum))

(defmacro %combine-signed (operator long short)
  "Apply OPERATOR to the two's complements of two bignums, of which LONG has no fewer words."
  `(let* ((length (%short-length ,long))
          (common (%short-length ,short))
          (sign (,operator (%bignum-sign ,long) (%bignum-sign ,short)))
          (result (%allocate-words (+ length 2)))
          (long-carry (%bignum-sign ,long))
          (short-carry (%bignum-sign ,short))
          (carry sign)
          (long-signs (%sign-word long-carry))
          (short-signs (%sign-word short-carry))
          (signs (%sign-word sign)))
     (declare (type unsigned-word long-carry short-carry carry))
     (dotimes (index length)
       (let ((x (%complemented (%word-ref ,long index) long-signs long-carry))
             (y (%complemented (if (< index common) (%word-ref ,short index) 0) short-signs short-carry)))
         (setf (%word-ref result index) (%complemented (,operator x y) signs carry))))
     (setf (%word-ref result length) carry)
     (%finish-integer result (+ length (logand carry 1)) sign)))

(macrolet ((define (name operator)
             `(define-routine ,name (a b)
                (cond ((not (and (integerp a) (integerp b))) (%decline))
                      ,@(and (eq operator 'logand)
                             '(((%natural-word-p b) (%word-integer (logand a (%natural-word b)) 0))))
                      ((and (%natural-word-p a) (%natural-word-p b))
                       (%word-integer (,operator (%natural-word a) (%natural-word b)) 0))
                      (t (let ((a (%magnitude a))
                               (b (%magnitude b)))
                           (when (< (%short-length a) (%short-length b))
                             (rotatef a b))
                           (if (= (logior (%bignum-sign a) (%bignum-sign b)) 0)
                               (%combine-naturals ,operator a b)
                               (%combine-signed ,operator a b))))))))
  (define %logand logand)
  (define %logior logior)
  (define %logxor logxor))

;;; Shifts

(define-inline %shift-bignum (bignum count)
  "Move BIGNUM by whole words, in either direction, and multiply it by the power of two that is left."
  (let* ((offset (ash count -6))
         (factor (ash 1 (logand count 63)))
         (length (%short-length bignum))
         (sign (%bignum-sign bignum))
         (start (max (- offset) 0))
         (top (+ length offset)))
    (if (< top 0)
        (- sign)
        (let ((result (%allocate-words (+ top 2)))
              (carried (if (= start 0) 0 (%multiply-high (%word-ref bignum (- start 1)) factor))))
          (declare (type unsigned-word carried))
          (%do-range (index 0 (max offset 0))
            (setf (%word-ref result index) 0))
          (%do-range (index start length)
            (let ((word (%word-ref bignum index)))
              (setf (%word-ref result (+ index offset)) (logior (low-word (* word factor)) carried)
                    carried (%multiply-high word factor))))
          (setf (%word-ref result top) carried)
          ;; Rounding down takes a negative number away from zero if it loses any bit.
          (when (and (/= sign 0) (> start 0)
                     (or (/= (low-word (* (%word-ref bignum (- start 1)) factor)) 0)
                         (dotimes (index (- start 1) nil)
                           (when (/= (%word-ref bignum index) 0)
                             (return t)))))
            (%increment-magnitude result (+ top 1)))
          (%finish-integer result (+ top 1) sign)))))

(define-routine %ash (integer count)
  (declare (type integer integer) (type fixnum count))
  (block done
    (%shift-bignum
     (cond ((not (typep integer 'fixnum))
            (when (and (<= -63 count 0) (%natural-word-p integer))
              (return-from done (%word-integer (ash (%word-ref integer 0) count) 0)))
            integer)
           ((< count 0) (return-from done (ash integer (max count -62))))
           (t (when (<= count 62)
                (let ((result (%signed-word (ash integer count))))
                  (when (and (<= most-negative-fixnum result most-positive-fixnum) (= (ash result (- count)) integer))
                    (return-from done result))))
              (%magnitude integer)))
     (the (integer -65536 1024) count))))

;;; Fields

(define-routine %general-ldb (size position integer)
  (declare (type (integer 0 62) size) (type (unsigned-byte 62) position) (type integer integer))
  (logand (cond ((typep integer 'fixnum) (low-word (ash integer (- (min position 63)))))
                ((/= (%bignum-sign integer) 0) (%decline))
                (t (let* ((shift (logand position 63))
                          (low (ash (%magnitude-word integer (ash position -6)) (- shift))))
                     (if (<= (+ shift size) 64)
                         low
                         (logior low (low-word (ash (%magnitude-word integer (+ (ash position -6) 1))
                                                    (logand (- shift) 63))))))))
          (- (ash 1 size) 1)))

(define-routine %general-integer-length (integer)
  (declare (type (integer #.(ash 1 62)) integer))
  (let ((last (- (%bignum-length integer) 1)))
    (+ (* 64 last) (%word-length (%word-ref integer last)))))
