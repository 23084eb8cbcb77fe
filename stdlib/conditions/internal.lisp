;;;; The library's own condition types: subtypes of the standard ones that have fuller reports.

(in-package "FUNCL-INTERNALS")

(define-condition simple-program-error (simple-condition program-error) ())
(define-condition simple-control-error (simple-condition control-error) ())
(define-condition simple-parse-error (simple-condition parse-error) ())
(define-condition simple-package-error (simple-condition package-error) ())
(define-condition simple-file-error (simple-condition file-error) ())
(define-condition simple-stream-error (simple-condition stream-error) ())
(define-condition simple-reader-error (simple-condition reader-error) ())
(define-condition simple-style-warning (simple-condition style-warning) ())

(define-condition broken-pipe (simple-stream-error) ()
  (:documentation "Nothing reads what the stream writes."))

(define-condition file-does-not-exist (simple-file-error) ()
  (:documentation "The file, or a directory on the way to it, is missing."))

(define-condition file-exists (simple-file-error) ()
  (:documentation "The file is there already."))

(define-condition defconstant-uneql (error)
  ((name :initarg :name :type symbol :reader defconstant-uneql-name)
   (old-value :initarg :old-value :reader defconstant-uneql-old-value)
   (new-value :initarg :new-value :reader defconstant-uneql-new-value))
  (:report (lambda (condition stream)
             (format stream "The constant ~S is being redefined from ~S to ~S." (defconstant-uneql-name condition)
                     (defconstant-uneql-old-value condition) (defconstant-uneql-new-value condition))))
  (:documentation "DEFCONSTANT gives a constant another value."))

(defun %redefine-constant (name old value)
  (restart-case (error 'defconstant-uneql :name name :old-value old :new-value value)
    (continue ()
      :report "Give it the new value."
      (setf (%symbol-global-value name) value))
    (abort ()
      :report "Keep the old value.")))

(define-condition checked-type-error (type-error)
  ((function :initarg :function :initform nil :reader checked-type-error-function))
  (:report (lambda (condition stream)
             (format stream "~@[~S: ~]" (checked-type-error-function condition))
             (report-type-error condition stream)))
  (:documentation "A type check has failed, in the named function if that is known."))

(define-condition index-error (checked-type-error)
  ((array :initarg :array :reader index-error-array))
  (:report (lambda (condition stream)
             (format stream "~@[~S: ~]the index ~S is out of range for a ~S; expected ~S"
                     (checked-type-error-function condition) (type-error-datum condition)
                     (type-of (index-error-array condition)) (type-error-expected-type condition))))
  (:documentation "An index does not select an element."))

(define-condition parse-unknown-type (condition)
  ((specifier :initarg :specifier :reader parse-unknown-type-specifier))
  (:documentation "Signalled, and then ignored, when TYPEP or SUBTYPEP meets a type that is not defined."))

(define-condition resource-exhausted (storage-condition)
  ((resource :initarg :resource :reader exhausted-resource))
  (:report (lambda (condition stream)
             (write-string (ecase (exhausted-resource condition)
                             (:stack
                              "The stack is exhausted; a recursion has no end, or needs a larger FUNCL_STACK_LIMIT.")
                             (:heap "The heap is exhausted: it is at FUNCL_HEAP_LIMIT, or the system has no more.")
                             (:symbols "The symbol table is full.")
                             (:bindings "Too many different symbols have been bound dynamically.")
                             (:code "The space for compiled code is full."))
                           stream)))
  (:documentation "The stack, the heap or one of the runtime's tables cannot grow."))
