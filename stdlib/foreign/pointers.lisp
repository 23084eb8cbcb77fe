;;;; The foreign interface: pointers. One that is made and used in one function is never allocated.

(in-package "FUNCL-INTERNALS")

(defstruct (foreign-pointer (:constructor nil) (:copier nil) (:predicate nil) (:conc-name %foreign-pointer-))
  "An address that C understands."
  ;; It is signed so that the small negative numbers which C libraries use as markers are fixnums too.
  (word 0 :type (signed-byte 64) :read-only t))

(defmacro word-pointer (word)
  "Return a pointer to the low 64 bits of the integer WORD."
  (let ((fingerprint (structure-description-fingerprint (%find-structure-description 'foreign-pointer))))
    `(%make-instance (%layout foreign-pointer ,fingerprint) 0 0 (%signed-word ,word))))

(defmacro pointer-word (pointer)
  "Return the address in POINTER, as a signed number."
  `(%pointer-word (the foreign-pointer ,pointer)))

(define-inline pointerp (object)
  "Return true if OBJECT is a foreign pointer."
  (typep object 'foreign-pointer))

(define-inline make-pointer (address)
  "Return a pointer to ADDRESS."
  (word-pointer (the (unsigned-byte 64) address)))

(define-inline pointer-address (pointer)
  "Return the address in POINTER."
  (logand (pointer-word pointer) #xFFFFFFFFFFFFFFFF))

(define-inline pointer+ (pointer offset)
  "Return a pointer to OFFSET bytes after POINTER."
  (word-pointer (+ (pointer-word pointer) (the (signed-byte 64) offset))))

(define-inline pointer= (pointer other)
  "Return true if two pointers hold the same address."
  (= (pointer-word pointer) (pointer-word other)))

(define-inline null-pointer ()
  "Return a pointer to the address 0."
  (word-pointer 0))

(define-inline null-pointer-p (pointer)
  "Return true if POINTER holds the address 0."
  (= (pointer-word pointer) 0))

;;; An image replaces each address of the process that saved it by a stale one, in a range that is never mapped. Using
;;; that is a fault, so no access needs a check.

(defconstant +stale-addresses-start+ #x20000000000 "Where the runtime's spaces end.")
(defconstant +stale-addresses-end+ #x40000000000)

(defun stale-address (number)
  "Return the stale address with that NUMBER. Any likely offset from it leads to another."
  (+ (ash (+ +stale-addresses-start+ +stale-addresses-end+) -1) (* number 4096)))

(defun stale-address-p (address)
  (and (<= +stale-addresses-start+ address) (< address +stale-addresses-end+)))

(defmethod print-object ((pointer foreign-pointer) stream)
  (print-unreadable-object (pointer stream :type t)
    (format stream "#x~X~:[~; (stale)~]" (pointer-address pointer) (stale-address-p (pointer-address pointer)))))

(defmethod make-load-form ((pointer foreign-pointer) &optional environment)
  (declare (ignore environment))
  `(make-pointer ,(pointer-address pointer)))
