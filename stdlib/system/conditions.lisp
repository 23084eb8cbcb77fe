;;;; The condition types of the package system, the loader and the compiler.

(in-package "FUNCL-INTERNALS")

(define-condition name-conflict (package-error)
  ((operation :initarg :operation :reader name-conflict-operation)
   (datum :initarg :datum :reader name-conflict-datum)
   (symbols :initarg :symbols :reader conflicting-symbols))
  (:documentation "An operation would make several symbols with one name accessible in a package.")
  (:report (lambda (condition stream)
             (let ((datum (name-conflict-datum condition)))
               (format stream "~A of ~A causes a name conflict in ~A between ~{~A~^ and ~}."
                       (name-conflict-operation condition)
                       (if (packagep datum) (package-name datum) (qualified-symbol-name datum))
                       (package-name (package-error-package condition))
                       (mapcar #'qualified-symbol-name (conflicting-symbols condition)))))))

(defun name-conflict-symbols (condition)
  "Return the symbols of one name that CONDITION is about. Some may have been found by that name."
  (declare (type name-conflict condition))
  (conflicting-symbols condition))

(define-condition compiler-diagnostic (simple-condition)
  ((span :initarg :span :initform nil :reader diagnostic-span)
   ;; That of the whole call, where SPAN is that of its operator.
   (form-span :initarg :form-span :initform nil :reader diagnostic-form-span)
   (notes :initarg :notes :initform '() :reader diagnostic-notes))
  (:documentation "Something that the compiler found. A note is (\"note\" . text) or (\"help\" . text)."))

(define-condition compiler-style-warning (compiler-diagnostic style-warning) ())
(define-condition compiler-warning (compiler-diagnostic warning) ())

(define-condition compiler-error (compiler-diagnostic warning) ()
  (:documentation "A form cannot be compiled. Compilation goes on, so this is signalled as a warning."))
