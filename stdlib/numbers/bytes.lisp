;;;; Numbers (chapter 12): fields of bits within integers. A byte specifier is (size . position).

(in-package "FUNCL-INTERNALS")

(define-inline byte (size position)
  "Return a specifier for the SIZE bits that start at bit POSITION."
  (cons (the (integer 0) size) (the (integer 0) position)))

(define-inline byte-size (bytespec)
  "Return the number of bits that BYTESPEC covers."
  (the (integer 0) (car (the cons bytespec))))

(define-inline byte-position (bytespec)
  "Return the position of the lowest bit that BYTESPEC covers."
  (the (integer 0) (cdr (the cons bytespec))))

;;; The operations, on a size and a position

(define-inline %low-bits (size)
  (lognot (ash -1 (the (integer 0) size))))

(defun %general-ldb (size position integer)
  (declare (type (integer 0) size position) (type integer integer))
  (if (and (<= size 62) (typep position 'fixnum))
      (%integer-field integer position size)
      (let ((shifted (ash integer (- position))))
        (cond ((eql size 64) (logand shifted #xFFFFFFFFFFFFFFFF))
              ((and (>= shifted 0) (<= (integer-length shifted) size)) shifted)
              (t (logand shifted (1- (ash 1 size))))))))

(define-inline %ldb (size position integer)
  (if (and (typep size '(integer 0 62)) (typep position '(integer 0 63)) (%word-p integer))
      (logand (ash integer (- position)) (%low-bits size))
      (%truly-the (integer 0) (%general-ldb size position integer))))

(define-inline %mask-field (size position integer)
  (logand integer (ash (%low-bits size) (the (integer 0) position))))

(define-inline %deposit-field (new size position integer)
  (let ((mask (ash (%low-bits size) (the (integer 0) position))))
    (logior (logand new mask) (logand integer (lognot mask)))))

(define-inline %dpb (new size position integer)
  (let ((mask (%low-bits size)))
    (logior (ash (logand new mask) (the (integer 0) position))
            (logand integer (lognot (ash mask position))))))

;;; The standard functions

(defun ldb (bytespec integer)
  "Return the bits of INTEGER that BYTESPEC covers, shifted down to bit zero."
  (%ldb (byte-size bytespec) (byte-position bytespec) integer))

(defun ldb-test (bytespec integer)
  "Return true if any bit of INTEGER that BYTESPEC covers is set."
  (/= (ldb bytespec integer) 0))

(defun mask-field (bytespec integer)
  "Return the bits of INTEGER that BYTESPEC covers, left where they are."
  (%mask-field (byte-size bytespec) (byte-position bytespec) integer))

(defun dpb (new bytespec integer)
  "Return INTEGER with the bits that BYTESPEC covers replaced by the low bits of NEW."
  (%dpb new (byte-size bytespec) (byte-position bytespec) integer))

(defun deposit-field (new bytespec integer)
  "Return INTEGER with the bits that BYTESPEC covers replaced by the same bits of NEW."
  (%deposit-field new (byte-size bytespec) (byte-position bytespec) integer))

;;; Calls that spell out (byte size position) make no specifier.

(defun %byte-form-p (form)
  (and (consp form) (eq (car form) 'byte) (%proper-list-p form) (cddr form) (null (cdddr form))))

(defun %fixed-size-ldb-form (size position integer)
  "Return a form for LDB of a literal SIZE. Its constant mask makes arithmetic in INTEGER modular."
  (let ((mask (%low-bits size)))
    (if (eql position 0)
        `(logand ,integer ,mask)
        (with-gensyms (start source)
          `(let ((,start ,position) (,source ,integer))
             (if (and (typep ,start '(integer 0 63)) (%word-p ,source))
                 (logand (ash ,source (- ,start)) ,mask)
                 (%truly-the (integer 0 ,mask) (%general-ldb ,size ,start ,source))))))))

(define-source-transform ldb (&whole form bytespec integer)
  (cond ((not (%byte-form-p bytespec)) form)
        ((typep (cadr bytespec) '(integer 0 64))
         (%fixed-size-ldb-form (cadr bytespec) (caddr bytespec) integer))
        (t `(%ldb ,@(cdr bytespec) ,integer))))

(define-source-transform ldb-test (bytespec integer)
  `(/= (ldb ,bytespec ,integer) 0))

(define-source-transform mask-field (&whole form bytespec integer)
  (if (%byte-form-p bytespec) `(%mask-field ,@(cdr bytespec) ,integer) form))

(define-source-transform dpb (&whole form new bytespec integer)
  (if (%byte-form-p bytespec) `(%dpb ,new ,@(cdr bytespec) ,integer) form))

(define-source-transform deposit-field (&whole form new bytespec integer)
  (if (%byte-form-p bytespec) `(%deposit-field ,new ,@(cdr bytespec) ,integer) form))

;;; Places

(defun %field-setf-expansion (reader writer bytespec place environment)
  "Return the setf expansion of (READER BYTESPEC PLACE), which WRITER updates."
  (multiple-value-bind (variables forms stores store-form access-form) (get-setf-expansion place environment)
    (flet ((evaluate-first (form)
             (if (integerp form)
                 form
                 (with-gensyms (value)
                   (push value variables)
                   (push form forms)
                   value))))
      (let ((specifier (if (%byte-form-p bytespec)
                           (let* ((position (evaluate-first (caddr bytespec)))
                                  (size (evaluate-first (cadr bytespec))))
                             `(byte ,size ,position))
                           (evaluate-first bytespec))))
        (with-gensyms (new)
          (values variables forms (list new)
                  `(multiple-value-bind ,stores (,writer ,new ,specifier ,access-form)
                     ,store-form
                     ,new)
                  `(,reader ,specifier ,access-form)))))))

(define-setf-expander ldb (bytespec place &environment environment)
  (%field-setf-expansion 'ldb 'dpb bytespec place environment))

(define-setf-expander mask-field (bytespec place &environment environment)
  (%field-setf-expansion 'mask-field 'deposit-field bytespec place environment))

(define-setf-expander logbitp (index place &environment environment)
  (multiple-value-bind (temporaries forms stores writer reader)
      (get-setf-expansion `(ldb (byte 1 ,index) ,place) environment)
    (with-gensyms (set-p)
      (values temporaries forms (list set-p)
              `(let ((,(first stores) (if ,set-p 1 0))) ,writer ,set-p)
              `(eql ,reader 1)))))
