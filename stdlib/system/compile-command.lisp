;;;; The work of the funclc program, and the compilation of the library's own files.

(in-package "FUNCL-INTERNALS")

(defun load-dependency (name)
  "Load the source file or object NAME, and return the hash of its source."
  (let* ((pathname (merge-pathnames (%parse-native-namestring name)))
         (octets (read-program-file pathname)))
    (load-file-octets octets pathname name)
    (if (object-file-p pathname octets)
        (%object-source-hash octets name)
        (source-text-hash (octets-source-text octets name :default)))))

(defvar *denying-warnings* nil "Whether funclc fails if it has printed a warning.")

(defun %configure-diagnostics (deny-warnings-p json-p)
  (setf *denying-warnings* deny-warnings-p
        *json-diagnostics* json-p))

(defun print-command-error (control &rest arguments)
  "Print an error of funclc that is about no place in a file."
  (if *json-diagnostics*
      (print-diagnostic nil "error" (apply #'format nil control arguments))
      (format *error-output* "~&funclc: error: ~?~%" control arguments)))

(defun compile-sources-in-order (sources outputs predecessors)
  "Return the octets of an object for each of SOURCES, and whether all are free of errors. Load all but the last.
After an error it goes on for as long as the objects load, so that one run reports all that it can."
  (let ((objects '())
        (sound-p t))
    (loop for (name . later) on sources
          for output in outputs
          do (multiple-value-bind (octets compilation source-hash)
                 (compile-source-file (merge-pathnames (%parse-native-namestring name)) name
                                      :predecessors predecessors :recover-p t)
               (push octets objects)
               (when (compilation-errors-p compilation)
                 (setf sound-p nil))
               (flet ((load-object ()
                        (load-file-octets octets (merge-pathnames (%parse-native-namestring output)) output)))
                 (cond ((null later))
                       ((if sound-p (load-object) (and octets (ignore-errors (load-object))))
                        (setf predecessors (append predecessors (list source-hash))))
                       (t (forget-undefined-functions)
                          (return))))))
    (values (nreverse objects) sound-p)))

(defun warnings-denied-p ()
  "Return true, and say so, if --deny-warnings makes this run fail."
  (when (and *denying-warnings* (plusp *warning-count*))
    (print-command-error "there ~[~;is~:;are~] ~:*~D warning~:P; --deny-warnings allows none" *warning-count*)
    t))

(defun compile-and-write (dependencies sources outputs)
  "Write OUTPUTS and return true, unless one of SOURCES has errors."
  (multiple-value-bind (objects sound-p)
      (with-compilation-unit ()
        (compile-sources-in-order sources outputs (mapcar #'load-dependency dependencies)))
    (when (and sound-p (not (warnings-denied-p)))
      (loop for octets in objects
            for output in outputs
            do (%write-file-atomically (%parse-native-namestring output) octets))
      t)))

(defun report-compile-command-error (condition)
  "Print CONDITION, which stops funclc. Only a failure of the program's own code needs a backtrace."
  (let ((frames (backtrace-frames))
        (syntax-p (typep condition 'located-syntax-error)))
    (with-error-report-syntax
      (let ((span (if syntax-p (syntax-error-span condition) (forms-span '())))
            (message (if syntax-p (syntax-error-message condition) (condition-report-text condition))))
        (if span
            (print-diagnostic span "error" message)
            (print-command-error "~A" message)))
      (unless (or syntax-p (typep condition 'file-error) (null *load-pathname*)
                  (find '%runtime-error (%backtrace 16)))
        (format *error-output* "While loading ~A~%" (file-namestring *load-pathname*))
        (print-backtrace-of frames *error-output*)))))

(defun run-as-funclc (function)
  "Call FUNCTION as all that this process does. Return its value, and the names of the files that were read."
  (initialize-process)
  (set-arguments '())
  (let* ((*package* (global-package "COMMON-LISP-USER"))
         (*standard-output* *stderr*)
         (*trace-output* *stderr*)
         (*terminal-io* (make-two-way-stream *stdin* *stderr*))
         (*files-read* '())
         (success-p nil))
    (block command
      (let ((*debugger* (lambda (condition)
                          (report-compile-command-error condition)
                          (return-from command))))
        (when (call-catching-exit
               (lambda () (setf success-p (funcall function))))
          (when *ending-signal*
            (%die-of-signal *ending-signal*))
          (print-command-error "code that ran at compile time called FUNCL:EXIT"))))
    (finish-all-output)
    (values success-p (reverse *files-read*))))

(defun %compile-command (dependencies sources outputs)
  (run-as-funclc (lambda () (compile-and-write dependencies sources outputs))))

(defun %compile-library-file (source output)
  "Compile one file of the library, and exit. Both arguments are native names. Any warning is a failure."
  (multiple-value-bind (octets compilation)
      (let ((*describing-code* nil)
            (*compiling-library* t)
            (*reading-base-strings* t))
        (compile-source-file (merge-pathnames (%parse-native-namestring source)) source :recover-p t))
    (when (compilation-warnings-p compilation)
      (exit 1))
    (%write-file-atomically (%parse-native-namestring output) octets)
    (exit 0)))
