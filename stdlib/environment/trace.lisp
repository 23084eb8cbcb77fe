;;;; The environment (chapter 25): TRACE and STEP.

(in-package "FUNCL-INTERNALS")

(defstruct (tracing (:constructor make-tracing (name original wrapper)) (:copier nil) (:predicate nil))
  "The replacement of the global function NAME by a wrapper."
  (name nil :read-only t)
  (original nil :type function :read-only t)
  (wrapper nil :type function :read-only t))

(defvar *tracings* '())

(defvar *trace-depth* 0 "How many traced calls are active.")

(defvar *printing-trace* nil "True while a report is printed. Calls that the printer makes are not reported.")

(defun report-trace (control &rest arguments)
  (let ((*printing-trace* t)
        (*print-readably* nil))
    (format *trace-output* "~&~vA~D: ~?~%" (* 2 (min *trace-depth* 20)) "" *trace-depth* control arguments)))

(defun trace-wrapper (name function)
  (lambda (&rest arguments)
    (cond (*printing-trace* (apply function arguments))
          (t (report-trace "~S" (cons name arguments))
             (let ((values (let ((*trace-depth* (1+ *trace-depth*)))
                             (multiple-value-list (apply function arguments)))))
               (report-trace "~S returned~:[ no values~;~:*~{ ~S~}~]" name values)
               (values-list values))))))

(defun tracing-in-force-p (tracing)
  (let ((record (%function-record (tracing-name tracing))))
    (or (eq (%symbol-function record) (tracing-wrapper tracing))
        (and (eq (%symbol-function record) (tracing-original tracing))
             (%generic-function-p (tracing-original tracing))))))

(defun traced-names ()
  "Return the names that are being traced. A new definition of a name ends its tracing."
  (setf *tracings* (remove-if-not #'tracing-in-force-p *tracings*))
  (mapcar #'tracing-name *tracings*))

;;; A generic function keeps its identity, so that it can still take methods. Its discriminating function
;;; is wrapped instead.

(defun interpose-on-dispatch (generic-function interposer)
  (setf *dispatch-interposers* (remove generic-function *dispatch-interposers* :key #'car))
  (when interposer
    (push (cons generic-function interposer) *dispatch-interposers*))
  (reset-dispatch generic-function))

(defun trace-function (name)
  (let* ((record (%function-record name))
         (function (%symbol-function record)))
    (cond ((eq function (%unbound))
           (error "~S cannot be traced, because it does not name a function." name))
          ((not (member name (traced-names) :test #'equal))
           (let ((tracing (make-tracing name function (trace-wrapper name function))))
             (push tracing *tracings*)
             (if (%generic-function-p function)
                 (interpose-on-dispatch function (lambda (discriminator) (trace-wrapper name discriminator)))
                 (%set-function record (tracing-wrapper tracing))))))))

(defun untrace-function (name)
  (when (member name (traced-names) :test #'equal)
    (let* ((tracing (find name *tracings* :key #'tracing-name :test #'equal))
           (function (tracing-original tracing)))
      (setf *tracings* (remove tracing *tracings*))
      (if (%generic-function-p function)
          (interpose-on-dispatch function nil)
          (%set-function (%function-record name) function)))))

(defmacro trace (&rest names)
  "Report the calls of the functions NAMES to *TRACE-OUTPUT*. Without NAMES, return those that are traced."
  (if names
      `(mapc #'trace-function ',names)
      '(traced-names)))

(defmacro untrace (&rest names)
  "Stop tracing the functions NAMES, or all of them."
  `(mapc #'untrace-function ,(if names `',names '(traced-names))))

(defmacro step (form)
  "Return the values of FORM. All code is compiled, so it runs as a single step."
  `(let () ,form))
