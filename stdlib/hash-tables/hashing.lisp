;;;; Hash tables (chapter 18): a hash function for each equality predicate.
;;;;
;;;; A hash code is 31 bits of hash under two flags, which say whether a collection can change it.

(in-package "FUNCL-INTERNALS")

(defconstant +hash-mask+ #x7FFFFFFF)

(defconstant +movable-hash+ #x80000000
  "The flag of a hash code that depends on an address.")

(defconstant +young-hash+ #x100000000
  "The flag of a hash code that depends on the address of a young object.")

(defconstant +hash-budget+ 48
  "How many elements of a list are hashed. Each level of nesting gets fewer, so circular data has a hash too.")

(deftype hash-code ()
  '(unsigned-byte 33))

(declaim (ftype (function * (values hash-code &optional))
                %double-hash %number-hash %address-hash %eql-hash %equal-hash
                %float-value-hash %numeric-value-hash %array-equalp-hash %structure-equalp-hash
                %equalp-hash)
         (ftype (function (t) (values (unsigned-byte 31) &optional)) sxhash))

(define-inline %scramble (bits)
  "Spread the low 32 of BITS over a hash."
  (let ((product (* (logand (%truly-the fixnum bits) #xFFFFFFFF) #x278DDE6D)))
    (logand (logxor product (ash product -31)) +hash-mask+)))

(define-inline %combine-hashes (earlier later)
  "Return a hash code that depends on both codes and their order, with the flags of either."
  (let ((earlier (%truly-the hash-code earlier))
        (later (%truly-the hash-code later)))
    (logior (%scramble (+ (* earlier 31) later 1))
            (logand (logior earlier later) (logior +movable-hash+ +young-hash+)))))

(define-inline %fixnum-hash (number)
  "Near numbers get near hashes, so that a run of keys stays in the processor's cache."
  (let ((number (%truly-the fixnum number)))
    (logand (+ number (ash number -6) (%scramble (+ (ash number -12) (ash number -44))))
            +hash-mask+)))

(define-inline %symbol-name-hash (symbol)
  (logand (%symbol-hash symbol) +hash-mask+))

(define-inline %symbol-identity-hash (symbol)
  "Unlike the hash of the name, this differs between uninterned symbols of one name."
  (let ((hash (%symbol-hash symbol)))
    (logand (logxor hash (ash hash -40)) +hash-mask+)))

(define-inline %symbol-equal-hash (symbol addresses-p)
  (if addresses-p (%symbol-identity-hash symbol) (%symbol-name-hash symbol)))

(defmacro %hash-elements ((index start end) element-hash)
  "Return a hash without flags of the values of ELEMENT-HASH, for each INDEX from START below END."
  (with-gensyms (hash limit)
    `(do ((,hash #x811C9DC5 (logand (* (logxor ,hash (logand ,element-hash +hash-mask+)) #x1000193) #xFFFFFFFF))
          (,limit ,end)
          (,index ,start (+ ,index 1)))
         ((>= ,index ,limit) (%scramble ,hash))
       (declare (type (unsigned-byte 32) ,hash) (type index ,index ,limit)))))

;;; EQ and EQL

(define-inline %double-hash (double)
  "The two zeros are similar as constants, so they share a hash."
  (let* ((bits (%double-bits (%truly-the double-float double)))
         (high (logand (ash bits -32) #xFFFFFFFF)))
    (%combine-hashes (%scramble (if (= high #x80000000) 0 high)) (logand bits +hash-mask+))))

(define-inline %bignum-hash (bignum)
  (let ((length (ash (object-header bignum) -32)))
    (%with-word-hash (add (if (minusp bignum) 0 length))
      (%do-range (index 0 length)
        (add (%word-ref bignum index))))))

(defun %number-hash (number)
  (etypecase number
    (fixnum (%fixnum-hash number))
    (double-float (%double-hash number))
    (single-float (%scramble (logand (%single-bits number) +hash-mask+)))
    (integer (%bignum-hash number))
    (ratio (%combine-hashes (%number-hash (%ratio-numerator number)) (%number-hash (%ratio-denominator number))))
    (complex (%combine-hashes (%number-hash (%complex-real number)) (%number-hash (%complex-imaginary number))))))

(define-inline %address-bits (object)
  "Neighbours get near hashes. The higher bits part objects that lie a power of two apart."
  (let ((place (ash (%address object) -2)))
    (logand (+ place (ash place -5) (ash place -13)) +hash-mask+)))

(define-inline %address-flags (object)
  (if (%young-p object) (logior +movable-hash+ +young-hash+) +movable-hash+))

(define-inline %address-hash (object)
  "The library's own heap must hold no address, so while it loads all objects count as having one address."
  (if *booting* +movable-hash+ (logior (%address-flags object) (%address-bits object))))

(define-inline %eql-hash (object)
  (typecase object
    (fixnum (%fixnum-hash object))
    (symbol (%symbol-identity-hash object))
    (character (%char-code object))
    (number (%number-hash object))
    (t (%address-hash object))))

;;; EQUAL

(defun %lasting-identity-hash (object)
  "Return a hash, from what never changes about it, for an OBJECT that is equal only to itself."
  (cond ((%structure-instance-p object) (%symbol-name-hash (%layout-name (%instance-layout object))))
        ((typep object 'array) (array-rank object))
        (t 1)))

(defun %equal-hash (object budget addresses-p)
  "Return the hash code of OBJECT for EQUAL. It has no flags unless ADDRESSES-P. This allocates nothing."
  (declare (type index budget) (optimize (safety 0)))
  (typecase object
    (cons (let* ((inner (ash budget -1))
                 (codes 0)
                 (hash (%with-word-hash (add 2)
                         (flet ((part-bits (part)
                                  (typecase part
                                    (fixnum (low-word part))
                                    (symbol (%symbol-equal-hash part addresses-p))
                                    (t (let ((code (%equal-hash part inner addresses-p)))
                                         (setq codes (logior codes code))
                                         (logand code +hash-mask+))))))
                           (declare (inline part-bits))
                           (dotimes (position budget)
                             (add (part-bits (%car object)))
                             (when (atom (setq object (%cdr object)))
                               (when object
                                 (add (low-word (lognot (part-bits object)))))
                               (return)))))))
            (declare (type hash-code codes))
            (logior hash (logandc2 codes +hash-mask+))))
    (fixnum (%fixnum-hash object))
    (string (%string-hash object))
    (symbol (%symbol-equal-hash object addresses-p))
    (character (%char-code object))
    (number (%number-hash object))
    (bit-vector (%bit-vector-hash object))
    (t (cond ((and (%structure-instance-p object) (pathnamep object)) (%pathname-hash object))
             (addresses-p (%address-hash object))
             (t (%lasting-identity-hash object))))))

(defun sxhash (object)
  "Return a non-negative fixnum that is the same for EQUAL objects, and for similar ones in any process."
  (%equal-hash object +hash-budget+ nil))

(define-source-transform sxhash (object)
  (once-only (object)
    `(cond ((%known-typep ,object 'fixnum) (%fixnum-hash ,object))
           ((%known-typep ,object 'symbol) (%symbol-name-hash ,object))
           ((%known-typep ,object 'string) (%string-hash ,object))
           (t (%truly-the (unsigned-byte 31) (%equal-hash ,object +hash-budget+ nil))))))

;;; EQUALP

(define-inline %binary-fraction-hash (numerator places)
  "Return the hash of the odd NUMERATOR over two to the power PLACES."
  (%combine-hashes (%number-hash numerator) (logand (%truly-the index places) +hash-mask+)))

(defun %float-value-hash (double)
  "Return the hash of the rational that DOUBLE equals, without making that unless it is huge."
  (declare (type double-float double))
  (let* ((bits (%double-bits double))
         (field (ldb (byte 11 52) bits))
         (digits (logior (ldb (byte 52 0) bits) (if (zerop field) 0 (ash 1 52)))))
    (cond ((= field 2047) 0)
          ((zerop digits) (%fixnum-hash 0))
          ((>= field (+ 1023 61)) (%number-hash (rational double)))
          (t (let* ((zeros (%trailing-zeros digits))
                    (places (- 1075 (max field 1) zeros))
                    (odd (ash digits (- zeros))))
               (if (plusp places)
                   (%binary-fraction-hash (if (minusp bits) (- odd) odd) places)
                   (%fixnum-hash (%double-truncate double))))))))

(defun %numeric-value-hash (number)
  "Return a hash that numbers share if they are =."
  (etypecase number
    (integer (%number-hash number))
    (double-float (%float-value-hash number))
    (single-float (if (%float-finite-p number) (%float-value-hash (%to-double number)) 0))
    (ratio (if (= (logcount (%ratio-denominator number)) 1)
               (%binary-fraction-hash (%ratio-numerator number) (- (integer-length (%ratio-denominator number)) 1))
               (%number-hash number)))
    (complex (let ((hash (%numeric-value-hash (%complex-real number))))
               (if (zerop (%complex-imaginary number))
                   hash
                   (%combine-hashes hash (%numeric-value-hash (%complex-imaginary number))))))))

(define-inline %part-equalp-hash (part budget)
  (if (typep part 'fixnum) (%fixnum-hash part) (%equalp-hash part budget)))

(defun %array-equalp-hash (array budget)
  (declare (type index budget))
  (%with-array-data ((data array) (start 0) (end nil))
    (typecase data
      (character-string (%hash-elements (index start end) (%folded-char-code (%vector-ref data index))))
      (simple-base-string (%hash-elements (index start end) (%folded-char-code (%vector-ref data index))))
      ((simple-array nil (*)) (%hash-elements (index 0 0) 0))
      (t (%dispatch-vector (data simple-vector (simple-array (unsigned-byte 8) (*)) simple-bit-vector)
           (%hash-elements (index start end)
             (%part-equalp-hash (%vector-ref data index) (if (< (- index start) budget) (ash budget -2) 0))))))))

(defun %structure-equalp-hash (structure budget)
  (declare (type index budget))
  (let ((hash (%symbol-name-hash (%layout-name (%instance-layout structure)))))
    (declare (type hash-code hash))
    (%do-structure-slots (((value structure)) hash)
      (setq hash (%combine-hashes hash (%part-equalp-hash value (ash budget -2)))))))

(define-inline %equalp-only-to-itself-p (object)
  (if (%structure-instance-p object)
      (typep object 'opaque-structure)
      (not (typep object '(or list symbol number character array)))))

(defun %equalp-hash (object budget)
  "Return the hash code of OBJECT for EQUALP. It has no flags."
  (declare (type index budget))
  (typecase object
    (fixnum (%fixnum-hash object))
    (symbol (%symbol-identity-hash object))
    (character (%folded-char-code object))
    (number (%numeric-value-hash object))
    (cons (let ((hash 2)
                (inner (ash budget -1)))
            (dotimes (position budget hash)
              (setq hash (%combine-hashes hash (%part-equalp-hash (pop object) inner)))
              (when (atom object)
                (return (%combine-hashes hash (%equalp-hash object inner)))))))
    (t (cond ((= budget 0) 0)
             ((typep object 'array) (%array-equalp-hash object budget))
             ((%equalp-only-to-itself-p object) (%lasting-identity-hash object))
             ((hash-table-p object) (%fixnum-hash (hash-table-count object)))
             ((typep object 'pathname) (%pathname-hash object))
             (t (%structure-equalp-hash object budget))))))
