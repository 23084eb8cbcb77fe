;;;; Ironclad's streams. In the Lisps that it knows, its definition has octet-stream.lisp follow math.lisp. This adds
;;;; that file, with the names of FUNCL-GRAY where it chooses among those of the others.

(eval-when (:compile-toplevel :load-toplevel :execute)
  (defvar *binary-input-stream-class* 'funcl-gray:fundamental-binary-input-stream)
  (defvar *binary-output-stream-class* 'funcl-gray:fundamental-binary-output-stream)
  (defvar *stream-element-type-function* 'stream-element-type)
  (defvar *stream-read-byte-function* 'funcl-gray:stream-read-byte)
  (defvar *stream-write-byte-function* 'funcl-gray:stream-write-byte)
  (defvar *stream-finish-output-function* 'funcl-gray:stream-finish-output)
  (defvar *stream-force-output-function* 'funcl-gray:stream-force-output)
  (defvar *stream-clear-output-function* 'funcl-gray:stream-clear-output))

(defmacro define-sequence-method (name class type &body body)
  "Define how a stream of CLASS transfers a SEQ of TYPE between START and END."
  `(defmethod ,name ((stream ,class) seq &optional (start 0) end)
     (if (typep seq ',type)
         (let ((end (or end (length seq)))) ,@body)
         (call-next-method))))

(defmacro define-stream-read-sequence (&rest arguments)
  `(define-sequence-method funcl-gray:stream-read-sequence ,@arguments))

(defmacro define-stream-write-sequence (&rest arguments)
  `(define-sequence-method funcl-gray:stream-write-sequence ,@arguments))

(macrolet ((installed-definitions ()
             (flet ((replaced-p (form)
                      (or (eq (first form) 'eval-when)
                          (member (second form) '(define-stream-read-sequence define-stream-write-sequence)))))
               `(progn ,@(remove-if #'replaced-p
                                    (uiop:read-file-forms
                                     (asdf:system-relative-pathname "ironclad" "src/octet-stream.lisp")))))))
  (installed-definitions))
