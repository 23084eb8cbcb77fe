;;;; Conditions (chapter 9): the condition types of the whole standard.

(in-package "FUNCL-INTERNALS")

(define-condition warning () ()
  (:documentation "A condition that does not stop the computation."))

(define-condition style-warning (warning) ()
  (:documentation "A warning about code that is correct but doubtful."))

(define-condition serious-condition () ()
  (:documentation "A condition that needs intervention if nothing handles it."))

(define-condition error (serious-condition) ()
  (:documentation "A serious condition in which the computation cannot go on correctly."))

(define-condition storage-condition (serious-condition) ()
  (:documentation "Memory has run out."))

(define-condition simple-condition ()
  ((format-control :initarg :format-control :initform nil :reader simple-condition-format-control)
   (format-arguments :initarg :format-arguments :initform '() :reader simple-condition-format-arguments))
  (:documentation "A condition that FORMAT reports."))

(defmethod print-object ((condition simple-condition) stream)
  (let ((control (simple-condition-format-control condition)))
    (if (or *print-escape* (null control))
        (call-next-method)
        (apply #'format stream control (simple-condition-format-arguments condition))))
  condition)

(define-condition simple-warning (simple-condition warning) ()
  (:documentation "A warning that FORMAT reports."))

(define-condition simple-error (simple-condition error) ()
  (:documentation "An error that FORMAT reports."))

(defun make-simple-condition (type control arguments)
  (case type
    (simple-error (make-instance 'simple-error :format-control control :format-arguments arguments))
    (t (make-instance type :format-control control :format-arguments arguments))))

(define-condition program-error (error) ()
  (:documentation "A form is malformed, or a call has the wrong arguments."))

(define-condition control-error (error) ()
  (:documentation "A transfer of control has no valid destination."))

(define-condition parse-error (error) ()
  (:documentation "Text cannot be parsed."))

;;; Types and cells

(defmacro with-brief-printing (&body body)
  "Run BODY so that printing a huge or circular datum ends soon."
  `(let ((*print-length* (or *print-length* 20))
         (*print-level* (or *print-level* 6))
         (*print-readably* nil))
     ,@body))

(defun report-type-error (condition stream)
  (with-brief-printing
    (format stream "the value is ~S" (type-error-datum condition)))
  (format stream "; expected ~S" (type-error-expected-type condition)))

(define-condition type-error (error)
  ((datum :initarg :datum :initform nil :reader type-error-datum)
   (expected-type :initarg :expected-type :initform nil :reader type-error-expected-type))
  (:report report-type-error)
  (:documentation "An object is not of the type that is required."))

(define-condition simple-type-error (simple-condition type-error) ()
  (:documentation "A type error that FORMAT reports."))

(define-condition cell-error (error)
  ((name :initarg :name :initform nil :reader cell-error-name))
  (:documentation "A named location cannot be accessed."))

(define-condition unbound-variable (cell-error) ()
  (:report (lambda (condition stream)
             (format stream "The variable ~S is unbound." (cell-error-name condition))))
  (:documentation "A variable has no value."))

(defvar *shaken* nil "True in a program that was linked with --shake.")

(defun keep-option (name)
  "Return the argument of the linker's --keep that spares the function or the variable NAME."
  (let ((symbol (if (consp name) (second name) name)))
    (if (and symbol (symbolp symbol) (symbol-package symbol))
        (format nil "~A:~A" (package-name (symbol-package symbol)) (symbol-name symbol))
        "PKG[:SYM]")))

(define-condition undefined-function (cell-error) ()
  (:report (lambda (condition stream)
             (format stream "The function ~S is undefined.~:[~; If --shake dropped it, link with --keep ~A.~]"
                     (cell-error-name condition) *shaken* (keep-option (cell-error-name condition)))))
  (:documentation "A name has no function definition."))

(define-condition unbound-slot (cell-error)
  ((instance :initarg :instance :initform nil :reader unbound-slot-instance))
  ;; Printing the instance itself could read the same slot.
  (:report (lambda (condition stream)
             (format stream "The slot ~S is unbound in an instance of ~S."
                     (cell-error-name condition) (type-of (unbound-slot-instance condition)))))
  (:documentation "A slot has no value."))

;;; Arithmetic

(defun report-arithmetic-error (condition stream)
  (format stream "Arithmetic error ~S~@[ in ~S~]."
          (type-of condition)
          (and (arithmetic-error-operation condition)
               (cons (arithmetic-error-operation condition) (arithmetic-error-operands condition)))))

(define-condition arithmetic-error (error)
  ((operation :initarg :operation :initform nil :reader arithmetic-error-operation)
   (operands :initarg :operands :initform '() :reader arithmetic-error-operands))
  (:report report-arithmetic-error)
  (:documentation "An arithmetic operation has no result."))

(define-condition division-by-zero (arithmetic-error) ()
  (:documentation "A divisor is zero."))

(define-condition floating-point-overflow (arithmetic-error) ()
  (:documentation "A result is too large for its float format."))

(define-condition floating-point-underflow (arithmetic-error) ()
  (:documentation "A result is too small for its float format."))

(define-condition floating-point-inexact (arithmetic-error) ()
  (:documentation "A float result was rounded."))

(define-condition floating-point-invalid-operation (arithmetic-error) ()
  (:documentation "A float operation has no meaningful result."))

;;; Packages, files, streams and printing

(define-condition package-error (error)
  ((package :initarg :package :initform nil :reader package-error-package))
  (:report (lambda (condition stream)
             (format stream "An operation on the package ~S failed." (package-error-package condition))))
  (:documentation "An operation on a package fails."))

(define-condition file-error (error)
  ((pathname :initarg :pathname :initform nil :reader file-error-pathname))
  (:report (lambda (condition stream)
             (format stream "An operation on the file ~S failed." (file-error-pathname condition))))
  (:documentation "An operation on a file fails."))

(define-condition stream-error (error)
  ((stream :initarg :stream :initform nil :reader stream-error-stream))
  (:report (lambda (condition stream)
             (format stream "An operation on ~S failed." (stream-error-stream condition))))
  (:documentation "An operation on a stream fails."))

(define-condition end-of-file (stream-error) ()
  (:report (lambda (condition stream)
             (format stream "Unexpected end of file on ~S." (stream-error-stream condition))))
  (:documentation "A stream has no more input."))

(define-condition reader-error (parse-error stream-error) ()
  (:documentation "The Lisp reader meets invalid syntax."))

(define-condition print-not-readable (error)
  ((object :initarg :object :initform nil :reader print-not-readable-object))
  (:report (lambda (condition stream)
             (with-brief-printing
               (format stream "~S cannot be printed readably." (print-not-readable-object condition)))))
  (:documentation "An object has no printed form that reads back, and *PRINT-READABLY* is true."))
