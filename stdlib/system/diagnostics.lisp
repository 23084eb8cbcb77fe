;;;; How the compiler reports: where a diagnostic points, who sees it, and how it is printed.

(in-package "FUNCL-INTERNALS")

(defstruct (compilation (:constructor make-compilation (&optional source)) (:copier nil) (:predicate nil))
  "One call to COMPILE or COMPILE-FILE, or the end of a compilation unit."
  (source nil :type (or null source-text))
  (warnings-p nil :type boolean)
  (failure-p nil :type boolean)
  (near-name-searches 0 :type index)
  (errors-p nil :type boolean)
  ;; The diagnostics so far, since a form may be compiled twice.
  (reported nil :type (or null hash-table)))

(defvar *compilation* nil "The compilation in progress. It is NIL under EVAL.")

(defvar *offered-warning* nil "The warning that a compilation is offering to the handlers outside it.")

(defvar *expanding-form* nil "The form whose macro the compiler is running.")

(defvar *describing-code* t "Whether code tells its lines, its variables and its uses. The library's does not.")

(defvar *json-diagnostics* nil "Whether diagnostics go to standard output, as JSON.")

(defvar *warning-count* 0 "How many warnings have been printed as diagnostics.")

;;; Where a diagnostic points

(defun %form-position (form)
  "Return the line, the start and the end of FORM, or NIL if it is no list of the current top-level form."
  (let* ((source *source-text*)
         (bounds (and source (first (source-occurrences source form)))))
    (and bounds (values (source-line source (car bounds)) (car bounds) (cdr bounds)))))

(defun %recorded-source ()
  "Return the name that code keeps for its file, and its hash. The name has no folder, so it is the same everywhere."
  (let ((name (source-text-name *source-text*)))
    (values (%simple-string (subseq name (1+ (or (position #\/ name :from-end t) -1))))
            (source-text-hash *source-text*))))

(defun written-form (forms)
  "Return the first of FORMS that is a list of the source file, rather than one that a macro has made."
  (find-if (lambda (form) (and (consp form) (%form-position form))) forms))

(defun forms-span (forms)
  "Return the span of the innermost of FORMS that comes from the file being processed, or NIL."
  (let ((form (written-form forms))
        (source (if *compilation* (compilation-source *compilation*) *source-text*)))
    (cond (form (multiple-value-bind (line start end) (%form-position form)
                  (declare (ignore line))
                  (make-span *source-text* start end)))
          (source (top-level-form-span source)))))

(defun expansion-line-and-column ()
  "In a macro, return where the form that is being expanded starts, or the top-level form if it is not written."
  (let ((span (forms-span (list *expanding-form*))))
    (when span
      (multiple-value-bind (line start) (source-line (span-source span) (span-start span))
        (values line (- (span-start span) start))))))

(defun symbol-span (symbol forms &key own-element-p)
  "Return the span of the first SYMBOL that is written in the innermost of FORMS, or NIL. With OWN-ELEMENT-P,
prefer one that is in none of that form's lists."
  (let ((form (written-form forms))
        (source *source-text*))
    (flet ((within-p (bounds list)
             (let ((outer (and (consp list) (first (source-occurrences source list)))))
               (and outer (<= (car outer) (car bounds) (cdr outer))))))
      (let* ((all (and form (remove-if-not (lambda (bounds) (within-p bounds form))
                                           (source-occurrences source symbol))))
             (bounds (or (and own-element-p
                              (%proper-list-p form)
                              (find-if (lambda (bounds) (notany (lambda (part) (within-p bounds part)) form)) all))
                         (first all))))
        (and bounds (make-span source (car bounds) (cdr bounds)))))))

(defun expansion-notes (forms)
  "Return the notes for a diagnostic whose subject is not written in the file: the macro that made it."
  (let ((operator (first (written-form forms))))
    (when (and (symbolp operator) (macro-function operator) (not (%standard-symbol-p operator)))
      (list (cons "note" (diagnostic-text "this is in the expansion of the macro ~S" (list operator)))))))

(defun forms-notes (forms)
  (unless (eq (written-form forms) (first forms))
    (expansion-notes forms)))

;;; Printing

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

(defun span-excerpt (span)
  "Return the file, the number and the text of the first line of SPAN, and the columns that it covers there."
  (let* ((source (span-source span))
         (text (source-text-string source)))
    (multiple-value-bind (line start) (source-line source (span-start span))
      (let ((end (or (position-if (lambda (char) (member char '(#\Newline #\Return))) text
                                  :start (min (span-start span) (length text)))
                     (length text))))
        (list (%simple-string (source-text-name source)) line (subseq text start end)
              (- (span-start span) start) (- (min end (span-end span)) start))))))

(defun print-diagnostic (span severity message &optional notes)
  "Print a diagnostic. SEVERITY is \"note\", \"warning\" or \"error\", and SPAN may be NIL."
  (when (string= severity "warning")
    (incf *warning-count*))
  (let ((stream (if *json-diagnostics* *stdout* *error-output*)))
    (fresh-line stream)
    (write-string (%render-diagnostic severity (%simple-string message) (and span (span-excerpt span))
                                      (loop for (kind . text) in notes collect (cons kind (%simple-string text)))
                                      (cond (*json-diagnostics* :json)
                                            ((and (eq stream *stderr*) (%terminal-p 2) (not (%getenv "NO_COLOR")))
                                             :colored)
                                            (t :plain)))
                  stream)))

(defun print-note (control &rest arguments)
  "Tell the user something that is no fault of the program's."
  (print-diagnostic nil "note" (apply #'format nil control arguments)))

;;; Signalling

(declaim (declaration muffle-conditions unmuffle-conditions))

(defvar *diagnostic-forms* '() "The forms around the subject of the diagnostic that is being signalled.")

(defun muffling-declarations (forms)
  "Return the MUFFLE-CONDITIONS and UNMUFFLE-CONDITIONS specifiers that hold within FORMS, innermost first."
  (append (loop for form in forms
                when (%proper-list-p form)
                  append (loop for part in form
                               when (and (typep part '(cons (eql declare))) (%proper-list-p part))
                                 append (remove-if-not (lambda (specifier)
                                                         (typep specifier '(cons (member muffle-conditions
                                                                                         unmuffle-conditions))))
                                                       (reverse (rest part)))))
          (cdr (assoc 'muffle-conditions *policy*))))

(defun muffled-here-p (warning)
  (and (not (typep warning 'compiler-error))
       (loop for (identifier . types) in (muffling-declarations (or *diagnostic-forms* (list *expanding-form*)))
             when (some (lambda (type) (and (%defined-type-p type) (typep warning type))) types)
               return (eq identifier 'muffle-conditions))))

(defun report-compiler-warning (warning compilation)
  "Let the handlers outside COMPILATION see WARNING. Unless they muffle it, print it and let it fail."
  (unless (eq warning *offered-warning*)
    (when (and (muffled-here-p warning) (find-restart 'muffle-warning warning))
      (muffle-warning warning))
    (setf (compilation-warnings-p compilation) t)
    (let ((*offered-warning* warning))
      (signal warning))
    (when (and (typep warning *muffled-warnings*) (find-restart 'muffle-warning warning))
      (muffle-warning warning))
    (unless (typep warning 'style-warning)
      (setf (compilation-failure-p compilation) t))
    (let ((own-p (typep warning 'compiler-diagnostic)))
      (print-diagnostic (if own-p
                            (diagnostic-span warning)
                            (let ((*compilation* compilation)) (forms-span (list *expanding-form*))))
                        (if (typep warning 'compiler-error) "error" "warning")
                        (diagnostic-text warning '())
                        (and own-p (diagnostic-notes warning))))
    (let ((restart (find-restart 'muffle-warning warning)))
      (when restart
        (invoke-restart restart)))))

(defun call-with-compilation (compilation function)
  "Call FUNCTION in a compilation unit, and record its warnings in COMPILATION."
  (let ((*compilation* compilation))
    (handler-bind ((warning (lambda (warning) (report-compiler-warning warning compilation))))
      (%call-with-compilation-unit function))))

(defun repeated-diagnostic-p (compilation span message)
  (let ((table (or (compilation-reported compilation)
                   (setf (compilation-reported compilation) (make-hash-table :test 'equal)))))
    (shiftf (gethash (cons (span-location span) message) table) t)))

(defun signal-diagnostic (severity span message &optional notes forms form-span)
  (let ((compilation *compilation*)
        (*diagnostic-forms* forms))
    (when (and compilation (eq severity :error))
      (setf (compilation-errors-p compilation) t
            (compilation-failure-p compilation) t
            (compilation-warnings-p compilation) t))
    (unless (and compilation (repeated-diagnostic-p compilation span message))
      (warn (ecase severity
              (:error 'compiler-error)
              (:warning 'compiler-warning)
              (:style-warning 'compiler-style-warning))
            :span span :form-span form-span :notes notes :format-control "~A" :format-arguments (list message)))))

(defun %expand-for-compiler (function form environment)
  (handler-case (let ((*expanding-form* form))
                  (values (if (eq *macroexpand-hook* 'funcall)
                              (funcall function form environment)
                              (funcall *macroexpand-hook* function form environment))
                          nil))
    (error (condition) (values nil condition))))

(defun %compiler-diagnostic (severity forms control arguments)
  "Report a problem with the first of FORMS. EVAL is silent about errors, which it signals when they run."
  (let ((compilation *compilation*))
    (when (or compilation (eq severity :warning))
      (signal-diagnostic severity (forms-span forms) (diagnostic-text control arguments) (forms-notes forms) forms))
    (cond ((not (eq severity :error)) nil)
          ((and compilation (compilation-source compilation))
           `(%program-error ,(diagnostic-text control arguments)))
          ((typep control 'condition) `(error ',control))
          (t `(%program-error ,(format nil "~@[~A: ~]~A"
                                       (span-location (forms-span forms)) (diagnostic-text control arguments)))))))
