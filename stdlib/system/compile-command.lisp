;;;; The work of the funclc program, and the compilation of the library's own files.

(in-package "FUNCL-INTERNALS")

(defun load-at-compile-time (octets pathname name)
  (call-as-load pathname (probe-file pathname) (lambda () (load-octets octets pathname name))))

(defun load-dependency (name)
  "Load the source file or object NAME, and return the hash of its source."
  (let* ((pathname (merge-pathnames (%parse-native-namestring name)))
         (octets (read-program-file pathname)))
    (load-at-compile-time octets pathname name)
    (if (object-file-p pathname octets)
        (%object-source-hash octets name)
        (%source-hash octets))))

(defun compile-sources-in-order (sources outputs predecessors)
  "Return the octets of an object for each of SOURCES, or NIL once one has errors. Load all but the last."
  (loop for (name . later) on sources
        for output in outputs
        collect (multiple-value-bind (octets compilation source-hash)
                    (compile-source-file (merge-pathnames (%parse-native-namestring name)) name
                                         :predecessors predecessors :recover-p t)
                  (when (compilation-errors-p compilation)
                    (return nil))
                  (when later
                    (load-at-compile-time octets (merge-pathnames (%parse-native-namestring output)) output)
                    (setf predecessors (append predecessors (list source-hash))))
                  octets)))

(defun compile-and-write (dependencies sources outputs)
  "Write OUTPUTS and return true, unless one of SOURCES has errors."
  (let ((objects (with-compilation-unit ()
                   (or (compile-sources-in-order sources outputs (mapcar #'load-dependency dependencies))
                       (return-from compile-and-write (null sources))))))
    (loop for octets in objects
          for output in outputs
          do (%write-file-atomically (%parse-native-namestring output) octets))
    t))

(defun report-compile-command-error (condition)
  "Print CONDITION, which stops funclc. Only a failure of the program's own code needs a backtrace."
  (let ((frames (backtrace-frames)))
    (with-error-report-syntax
      (if (typep condition 'located-syntax-error)
          (print-diagnostic (or (syntax-error-location condition) "funclc") "error"
                            (syntax-error-message condition))
          (print-diagnostic (or (forms-location '()) "funclc") "error" (condition-report-text condition)))
      (unless (or (typep condition '(or file-error located-syntax-error)) (null *load-pathname*)
                  (find '%runtime-error frames))
        (format *error-output* "While loading ~A~%" (file-namestring *load-pathname*))
        (print-backtrace frames *error-output*)))))

(defun %compile-command (dependencies sources outputs)
  (initialize-process)
  (let* ((*arguments* '())
         (*package* (global-package "COMMON-LISP-USER"))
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
               (lambda () (setf success-p (compile-and-write dependencies sources outputs))))
          (print-diagnostic "funclc" "error" "code that ran at compile time called FUNCL:EXIT"))))
    (ignore-errors (%flush-standard-streams))
    (values success-p (reverse *files-read*))))

(defun %compile-library-file (source output)
  "Compile one file of the library, and exit. Both arguments are native names. Any warning is a failure."
  (multiple-value-bind (octets compilation)
      (compile-source-file (merge-pathnames (%parse-native-namestring source)) source :recover-p t)
    (when (compilation-warnings-p compilation)
      (exit 1))
    (%write-file-atomically (%parse-native-namestring output) octets)
    (exit 0)))
