;;;; The environment (chapter 25): TRACE.

(in-package "FUNCL-INTERNALS")

(defvar *trace-depth* 0 "How many traced calls are active.")

(defvar *within-tracer* nil "True while a report is made. The calls that this makes are not reported.")

(defvar *traced-arguments* '() "The arguments of the call whose options are being evaluated.")

(defun traced-argument (number)
  "In a form among the options of TRACE, return that argument of the call, counted from 0."
  (nth number *traced-arguments*))

(defun report-trace (control &rest arguments)
  (let ((*print-readably* nil))
    (format *trace-output* "~&~vA~D: ~?~%" (* 2 (min *trace-depth* 20)) "" *trace-depth* control arguments)))

(defun report-traced-call (name arguments &key condition break print wherein &allow-other-keys)
  "Report a call, unless the options rule it out. Return true if it was."
  (let ((*within-tracer* t)
        (*traced-arguments* arguments))
    (when (and (or (null condition) (funcall condition))
               (or (null wherein) (intersection wherein (backtrace) :test #'equal)))
      (report-trace "~S" (cons name arguments))
      (when print
        (report-trace "~S" (funcall print)))
      (when (and break (funcall break))
        (break "~S is called." name))
      t)))

(defun trace-wrapper (name function options)
  (lambda (&rest arguments)
    (if (and (not *within-tracer*) (apply #'report-traced-call name arguments options))
        (let ((values (let ((*trace-depth* (1+ *trace-depth*)))
                        (multiple-value-list (apply function arguments))))
              (*within-tracer* t))
          (report-trace "~S returned~:[ no values~;~:*~{ ~S~}~]" name values)
          (values-list values))
        (apply function arguments))))

(defun method-name-p (name)
  (and (typep name '(cons (eql method) (cons t cons))) (%proper-list-p name)))

(defun traceable-definition (name)
  (let ((function (%symbol-function (%function-record (if (method-name-p name) (second name) name)))))
    (or (if (method-name-p name)
            (and (typep function 'generic-function)
                 (find name (generic-function-methods function)
                       :key (lambda (method) (method-description method 'method)) :test #'equal))
            (and (functionp function) function))
        (error "~S cannot be traced, because it does not name a ~:[function~;method~]." name (method-name-p name)))))

(defun trace-function (name &rest options &key methods &allow-other-keys)
  (let ((definition (traceable-definition name)))
    (wrap 'trace name definition (lambda (function) (trace-wrapper name function options)))
    (when (and methods (typep definition 'generic-function))
      (dolist (method (generic-function-methods definition))
        (apply #'trace-function (method-description method 'method) options)))
    name))

(defun traced-names ()
  (loop for wrapping in (current-wrappings)
        when (eq (wrapping-purpose wrapping) 'trace)
          collect (wrapping-name wrapping)))

(defun untrace-function (name)
  "The methods of a generic function are untraced with it."
  (dolist (other (traced-names))
    (when (or (equal other name) (and (method-name-p other) (equal (second other) name)))
      (unwrap (find-wrapping other)))))

(defun trace-option-form (key value)
  (case key
    ((:condition :break :print) `(lambda () ,value))
    (:wherein `',(if (and (listp value) (not (%function-name-p value))) value (list value)))
    (:methods `',value)
    (t (%simple-program-error "~S is no option of TRACE; expected :CONDITION, :BREAK, :PRINT, :WHEREIN or :METHODS."
                              key))))

(defmacro trace (&rest names-and-options)
  "Report the calls of functions, or of (METHOD name qualifier... specializers), to *TRACE-OUTPUT*. An option applies to
the name before it, or to all if it comes first. Without arguments, return the names that are traced."
  (flet ((options ()
           (loop while (keywordp (first names-and-options))
                 for key = (pop names-and-options)
                 unless names-and-options
                   do (%simple-program-error "The option ~S of TRACE has no value." key)
                 collect key collect (trace-option-form key (pop names-and-options)))))
    (let ((common (options)))
      (if names-and-options
          `(list ,@(loop while names-and-options
                         collect `(trace-function ',(pop names-and-options) ,@(options) ,@common)))
          '(traced-names)))))

(defmacro untrace (&rest names)
  "Stop tracing the functions NAMES, or all of them."
  `(mapc #'untrace-function ,(if names `',names '(traced-names))))
