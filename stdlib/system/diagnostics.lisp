;;;; What the compiler reports and how: diagnostics, compilation units, and the hooks that the compiler calls.

(in-package "FUNCL-INTERNALS")

(defstruct (compilation (:constructor make-compilation (&optional source)) (:copier nil) (:predicate nil))
  "One call to COMPILE or COMPILE-FILE, or the end of a compilation unit."
  (source nil :type (or null source-text))
  (warnings-p nil :type boolean)
  (failure-p nil :type boolean)
  (errors-p nil :type boolean)
  ;; The diagnostics of the current top-level form, parts of which may be compiled twice.
  (reported '() :type list))

(defvar *compilation* nil "The compilation in progress. It is NIL under EVAL.")

(defvar *offered-warning* nil "The warning that a compilation is offering to the handlers outside it.")

;;; Reporting

(defun diagnostic-text (control arguments)
  "Return the message of a diagnostic. It may end up in an object, so no printer setting affects it."
  (let ((package *package*))
    (with-standard-io-syntax
      (let ((*package* package)
            (*print-readably* nil)
            (*print-length* 12)
            (*print-level* 5))
        (cond ((typep control 'located-syntax-error) (syntax-error-message control))
              ((typep control 'condition) (princ-to-string control))
              (t (apply #'format nil control arguments)))))))

(defun forms-location (forms)
  "Return the location of the innermost of FORMS that comes from the file being processed, or NIL."
  (let ((source (if *compilation* (compilation-source *compilation*) *source-text*)))
    (and source (source-location source (source-forms-position source forms)))))

(defun print-diagnostic (location severity message)
  (format *error-output* "~&~@[~A: ~]~A: ~A~%" location severity message))

(defun report-compiler-warning (warning compilation)
  "Let the handlers outside COMPILATION see WARNING. Unless they muffle it, count it and print it."
  (unless (eq warning *offered-warning*)
    (let ((*offered-warning* warning))
      (signal warning))
    (setf (compilation-warnings-p compilation) t)
    (unless (typep warning 'style-warning)
      (setf (compilation-failure-p compilation) t))
    (print-diagnostic (if (typep warning 'compiler-diagnostic)
                          (diagnostic-location warning)
                          (let ((*compilation* compilation)) (forms-location '())))
                      (if (typep warning 'compiler-error) "error" "warning")
                      (diagnostic-text warning '()))
    (let ((restart (find-restart 'muffle-warning warning)))
      (when restart
        (invoke-restart restart)))))

(defun call-with-compilation (compilation function)
  "Call FUNCTION in a compilation unit, and record its warnings in COMPILATION."
  (let ((*compilation* compilation))
    (handler-bind ((warning (lambda (warning) (report-compiler-warning warning compilation))))
      (%call-with-compilation-unit function))))

(defun signal-diagnostic (severity location message)
  (let ((compilation *compilation*)
        (key (cons location message)))
    (when (and compilation (eq severity :error))
      (setf (compilation-errors-p compilation) t
            (compilation-failure-p compilation) t
            (compilation-warnings-p compilation) t))
    (unless (and compilation (member key (compilation-reported compilation) :test #'equal))
      (when compilation
        (push key (compilation-reported compilation)))
      (warn (ecase severity
              (:error 'compiler-error)
              (:warning 'compiler-warning)
              (:style-warning 'compiler-style-warning))
            :location location :format-control "~A" :format-arguments (list message)))))

;;; Compilation units

(defstruct (compilation-unit (:constructor make-compilation-unit ()) (:copier nil) (:predicate nil))
  ;; (name . location) of the first use of each function that was undefined then, latest first.
  (uses '() :type list)
  ;; From a function name to :USED or :DEFINED.
  (functions (make-hash-table :test 'equal) :type hash-table))

(defvar *compilation-unit* nil "The unit that collects the uses of undefined functions, if any.")

(defun note-unit-definitions (definitions)
  (loop for (kind . name) in definitions
        when (eq kind :function)
          do (setf (gethash name (compilation-unit-functions *compilation-unit*)) :defined)))

(defun report-undefined-functions (unit)
  (loop for (name . location) in (reverse (compilation-unit-uses unit))
        unless (or (fboundp name) (eq (gethash name (compilation-unit-functions unit)) :defined))
          do (signal-diagnostic :style-warning location
                                (diagnostic-text "the function ~S is undefined" (list name)))))

(defun %call-with-compilation-unit (function &key override)
  (if (and *compilation-unit* (not override))
      (funcall function)
      (let ((unit (make-compilation-unit)))
        (multiple-value-prog1 (let ((*compilation-unit* unit))
                                (funcall function))
          (cond ((null (compilation-unit-uses unit)))
                (*compilation* (report-undefined-functions unit))
                (t (call-with-compilation (make-compilation)
                                          (lambda () (report-undefined-functions unit)))))))))

(defmacro with-compilation-unit ((&rest options &key override) &body body)
  "Run BODY, and hold back the warnings about undefined functions until the outermost unit ends."
  (declare (ignore override))
  `(%call-with-compilation-unit (lambda () (progn ,@body)) ,@options))

;;; The hooks

(defun %expand-for-compiler (function form environment)
  (handler-case (values (if (eq *macroexpand-hook* 'funcall)
                            (funcall function form environment)
                            (funcall *macroexpand-hook* function form environment))
                        nil)
    (error (condition) (values nil condition))))

(defun %compiler-diagnostic (severity forms control arguments)
  "Report a problem with the first of FORMS. EVAL is silent about errors, which it signals when they run."
  (let ((compilation *compilation*))
    (when (or compilation (eq severity :warning))
      (signal-diagnostic severity (forms-location forms) (diagnostic-text control arguments)))
    (cond ((not (eq severity :error)) nil)
          ((and compilation (compilation-source compilation))
           `(%program-error ,(diagnostic-text control arguments)))
          ((typep control 'condition) `(error ',control))
          (t `(%program-error ,(format nil "~@[~A: ~]~A"
                                       (forms-location forms) (diagnostic-text control arguments)))))))

(defun %note-undefined (kind name forms)
  (when *compilation*
    (ecase kind
      (:variable (%compiler-diagnostic :warning forms "the variable ~S is undefined" (list name)))
      (:function
       (let ((unit *compilation-unit*))
         (unless (gethash name (compilation-unit-functions unit))
           (setf (gethash name (compilation-unit-functions unit)) :used)
           (push (cons name (forms-location forms)) (compilation-unit-uses unit)))))))
  nil)

(defun hash-table-load-forms (table)
  (values `(make-hash-table :test ',(hash-table-test table))
          `(%fill-hash-table ',table ',(loop for key being the hash-keys of table using (hash-value value)
                                             collect (cons key value)))))

(defun %fill-hash-table (table entries)
  (loop for (key . value) in entries
        do (setf (gethash key table) value)))

(defun pathname-load-form (pathname)
  `(make-pathname :host ',(and (typep pathname 'logical-pathname) (host-namestring pathname))
                  :device ',(pathname-device pathname) :directory ',(pathname-directory pathname)
                  :name ',(pathname-name pathname) :type ',(pathname-type pathname)
                  :version ',(pathname-version pathname) :defaults (%parse-native-namestring "")))

(defun %literal-load-forms (object)
  "Return the forms that make and initialise the literal OBJECT when its file is loaded."
  (handler-case
      (typecase object
        (hash-table (hash-table-load-forms object))
        (pathname (values (pathname-load-form object) nil))
        (random-state (make-load-form-saving-slots object))
        (t (if (and (functionp object) (not (typep object '%funcallable)))
               (error "a function cannot be externalized")
               (multiple-value-bind (creation initialization) (make-load-form object)
                 (values creation initialization)))))
    (error (condition)
      (values (%compiler-diagnostic :error '() "a literal of type ~S cannot be written to an object: ~A"
                                    (list (type-of object) condition))
              nil))))
