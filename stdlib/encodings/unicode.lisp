;;;; Encodings: what one is, and those that compute their octets from the code of a character.

(in-package "FUNCL-INTERNALS")

(defstruct (encoding (:copier nil) (:predicate nil))
  "A way to write characters as octets."
  (name nil :type keyword :read-only t)
  ;; (encoding octets index limit) => the code of the character at INDEX, or :MALFORMED, or :INCOMPLETE if LIMIT cuts
  ;; it short; and the number of octets concerned.
  (decoder (error "An encoding needs a decoder.") :type function :read-only t)
  ;; (encoding code octets index) => the index after the octets that it has stored, or NIL if it lacks the character.
  (encoder (error "An encoding needs an encoder.") :type function :read-only t)
  ;; A character is one or more units of so many octets. Where that is 1, ASCII stands for itself.
  (unit-size 1 :type (member 1 2 4) :read-only t)
  (big-endian-p nil :type boolean :read-only t)
  (code-limit char-code-limit :type index :read-only t)
  ;; For an encoding whose text starts with a byte order mark, the encodings of which that mark chooses one.
  (byte-orders '() :type list :read-only t))

(defmacro define-decoder (name (encoding octets index limit) &body body)
  `(defun ,name (,encoding ,octets ,index ,limit)
     (declare (type encoding ,encoding) (type octet-buffer ,octets) (type index ,index ,limit)
              (ignorable ,encoding))
     ,@body))

(defmacro define-encoder (name (encoding code octets index) &body body)
  `(defun ,name (,encoding ,code ,octets ,index)
     (declare (type encoding ,encoding) (type (mod #x110000) ,code) (type octet-buffer ,octets) (type index ,index)
              (ignorable ,encoding))
     ,@body))

;;; UTF-8

(define-decoder decode-utf-8-character (encoding octets index limit)
  (if (< (aref octets index) #x80)
      (values (aref octets index) 1)
      (decode-utf-8-sequence octets index limit)))

(define-encoder encode-utf-8-character (encoding code octets index)
  (unless (surrogate-code-p code)
    (put-utf-8 code octets index)
    index))

(defvar *utf-8* (make-encoding :name :utf-8 :decoder #'decode-utf-8-character :encoder #'encode-utf-8-character))

;;; One unit for each character: ASCII, Latin-1, UCS-2 and UTF-32

(define-inline unit-shift (encoding position)
  "Return where in a unit of ENCODING the bits of its octet at POSITION are."
  (logand #x18 (* 8 (if (encoding-big-endian-p encoding) (- (encoding-unit-size encoding) position 1) position))))

(define-inline load-unit (encoding octets index)
  (let ((unit 0))
    (declare (type (unsigned-byte 32) unit))
    (dotimes (position (encoding-unit-size encoding) unit)
      (setf unit (logior unit (ash (aref octets (+ index position)) (unit-shift encoding position)))))))

(define-inline store-unit (encoding unit octets index)
  "Return the index after UNIT."
  (dotimes (position (encoding-unit-size encoding) (+ index (encoding-unit-size encoding)))
    (setf (aref octets (+ index position)) (logand #xFF (ash unit (- (unit-shift encoding position)))))))

(define-decoder decode-unit (encoding octets index limit)
  (let ((size (encoding-unit-size encoding)))
    (if (> (+ index size) limit)
        (values :incomplete (- limit index))
        (let ((code (load-unit encoding octets index)))
          (values (if (< code (encoding-code-limit encoding)) code :malformed) size)))))

(define-encoder encode-unit (encoding code octets index)
  (and (< code (encoding-code-limit encoding)) (store-unit encoding code octets index)))

(define-decoder decode-utf-32 (encoding octets index limit)
  (multiple-value-bind (code length) (decode-unit encoding octets index limit)
    (values (if (and (typep code 'fixnum) (surrogate-code-p code)) :malformed code) length)))

(define-encoder encode-utf-32 (encoding code octets index)
  (and (not (surrogate-code-p code)) (store-unit encoding code octets index)))

;;; UTF-16

(define-decoder decode-utf-16 (encoding octets index limit)
  (let ((high (and (<= (+ index 2) limit) (load-unit encoding octets index))))
    (cond ((null high) (values :incomplete 1))
          ((not (surrogate-code-p high)) (values high 2))
          ((>= high #xDC00) (values :malformed 2))
          ((> (+ index 4) limit) (values :incomplete (- limit index)))
          (t (let ((low (load-unit encoding octets (+ index 2))))
               (if (<= #xDC00 low #xDFFF)
                   (values (+ #x10000 (ash (- high #xD800) 10) (- low #xDC00)) 4)
                   (values :malformed 2)))))))

(define-encoder encode-utf-16 (encoding code octets index)
  (cond ((surrogate-code-p code) nil)
        ((< code #x10000) (store-unit encoding code octets index))
        (t (encode-unit encoding (+ #xD800 (ash (- code #x10000) -10)) octets index)
           (encode-unit encoding (+ #xDC00 (logand code #x3FF)) octets (+ index 2)))))

;;; Byte orders

(defconstant +byte-order-mark+ #xFEFF)

(defun make-wide-encodings (names &rest arguments)
  "Return the three encodings that have NAMES: one with a byte order mark, a little-endian and a big-endian one."
  (destructuring-bind (marked little big) names
    (let ((byte-orders (list (apply #'make-encoding :name little arguments)
                             (apply #'make-encoding :name big :big-endian-p t arguments))))
      (cons (apply #'make-encoding :name marked :byte-orders byte-orders arguments) byte-orders))))
