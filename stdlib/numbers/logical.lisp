;;;; Numbers (chapter 12): integers as two's complement bit strings.

(in-package "FUNCL-INTERNALS")

;;; What the open-coded operators call

(defun %logand (a b)
  (%integer-and (the integer a) (the integer b)))

(defun %logior (a b)
  (%integer-ior (the integer a) (the integer b)))

(defun %logxor (a b)
  (%integer-xor (the integer a) (the integer b)))

(defun %ash (integer count)
  (declare (type integer integer count))
  (cond ((eql integer 0) 0)
        ((> count 0)
         (%check-integer-size count)
         (%integer-shift integer count))
        ((typep count 'fixnum) (%integer-shift integer count))
        ((< integer 0) -1)
        (t 0)))

;;; Bitwise operations

(define-folding-operator logand -1 integer "Return the bitwise and of the integers.")
(define-folding-operator logior 0 integer "Return the bitwise inclusive or of the integers.")
(define-folding-operator logxor 0 integer "Return the bitwise exclusive or of the integers.")

(defun lognot (integer)
  "Return INTEGER with every bit inverted."
  (lognot integer))

(defun ash (integer count)
  "Shift INTEGER left by COUNT bits, or right if COUNT is negative."
  (ash integer count))

(defun logeqv (&rest integers)
  "Return the bitwise equivalence of INTEGERS."
  (let ((result -1))
    (dolist (integer integers result)
      (setq result (lognot (logxor result integer))))))

(define-source-transform logeqv (first second)
  `(lognot (logxor ,first ,second)))

(define-inline lognand (a b)
  "Return the complement of the bitwise and of A and B."
  (lognot (logand a b)))

(define-inline lognor (a b)
  "Return the complement of the bitwise or of A and B."
  (lognot (logior a b)))

(define-inline logandc1 (a b)
  "Return the bitwise and of B and the complement of A."
  (logand (lognot a) b))

(define-inline logandc2 (a b)
  "Return the bitwise and of A and the complement of B."
  (logand a (lognot b)))

(define-inline logorc1 (a b)
  "Return the bitwise or of B and the complement of A."
  (logior (lognot a) b))

(define-inline logorc2 (a b)
  "Return the bitwise or of A and the complement of B."
  (logior a (lognot b)))

(defmacro define-boole (&rest operations)
  "Define BOOLE and its constants. Each of OPERATIONS is a constant's name and a form in A and B."
  (let ((code 0) (constants '()) (clauses '()))
    (dolist (operation operations)
      (push `(defconstant ,(car operation) ,code "An operation code for BOOLE.") constants)
      (push `(,code ,@(cdr operation)) clauses)
      (setq code (+ code 1)))
    `(progn
       ,@constants
       (defun boole (operation a b)
         "Combine the integers A and B bitwise as OPERATION, the value of a BOOLE- constant, says."
         (declare (type (integer 0 (,code)) operation) (type integer a b))
         (case operation ,@clauses)))))

(define-boole
  (boole-clr 0) (boole-set -1) (boole-1 a) (boole-2 b) (boole-c1 (lognot a)) (boole-c2 (lognot b))
  (boole-and (logand a b)) (boole-ior (logior a b)) (boole-xor (logxor a b)) (boole-eqv (logeqv a b))
  (boole-nand (lognand a b)) (boole-nor (lognor a b))
  (boole-andc1 (logandc1 a b)) (boole-andc2 (logandc2 a b))
  (boole-orc1 (logorc1 a b)) (boole-orc2 (logorc2 a b)))

;;; Testing and counting bits

(defmacro %word-p (variable)
  "Test for an integer that is a fixnum, or is known to fit a register."
  `(or (typep ,variable 'fixnum)
       (%known-typep ,variable '(unsigned-byte 64))
       (%known-typep ,variable '(signed-byte 64))))

(define-inline logtest (a b)
  "Return true if some bit is set in both A and B."
  (/= (logand a b) 0))

(define-inline %bignum-sign (bignum)
  "Return 1 if BIGNUM is negative, and otherwise 0."
  (logand (ash (%word-ref bignum -1) -8) 1))

(define-inline %bignum-length (bignum)
  (ash (%word-ref bignum -1) -32))

(define-inline %magnitude-word (bignum index)
  (if (< index (%bignum-length bignum)) (%word-ref bignum index) 0))

(defun %general-logcount (integer)
  (if (and (typep integer 'bignum) (= (%bignum-sign integer) 0) (<= (%bignum-length integer) 8))
      (let ((count 0))
        (declare (type (unsigned-byte 16) count))
        (dotimes (index (%bignum-length integer) count)
          (incf count (%word-population (%word-ref integer index)))))
      (%integer-count integer)))

(declaim (ftype (function (t) (values bit-count &optional)) %general-logcount) (%slow-path %general-logcount))

(defun %general-integer-length (integer)
  (%integer-length integer))

(define-inline logbitp (index integer)
  "Return true if bit INDEX of INTEGER is set."
  (cond ((and (typep index '(integer 0 63)) (%word-p integer)) (/= (logand (ash integer (- index)) 1) 0))
        ((and (typep index '(unsigned-byte 62)) (typep integer 'bignum) (= (%bignum-sign integer) 0))
         (/= (logand (ash (%magnitude-word integer (ash index -6)) (- (logand index 63))) 1) 0))
        (t (eq (%general-ldb 1 index integer) 1))))

(define-inline integer-length (integer)
  "Return the number of bits that INTEGER needs in two's complement, not counting the sign."
  (declare (type integer integer))
  (if (%word-p integer)
      (%word-length (if (< integer 0) (lognot integer) integer))
      (%general-integer-length integer)))

(define-inline logcount (integer)
  "Return the number of bits of INTEGER that differ from its sign."
  (declare (type integer integer))
  (if (%word-p integer)
      (%word-population (if (< integer 0) (lognot integer) integer))
      (%general-logcount integer)))
