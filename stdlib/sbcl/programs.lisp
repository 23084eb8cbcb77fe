;;;; SB-EXT: running other programs.

(in-package "FUNCL-INTERNALS")

(defvar *process-properties* (make-hash-table :test 'eq :weakness :key) "The property list of each process.")

(define-alias sb-ext:process-plist (process) (values (gethash process *process-properties*)) :settable t)
(define-alias sb-ext:process-p (object) (typep object 'process))

(defun sb-ext:process-alive-p (process)
  "Return true if PROCESS has not ended."
  (eq (process-status process) :running))

(defun sb-ext:process-status (process)
  "Return :RUNNING, :EXITED or :SIGNALED."
  (values (process-status process)))

(defun sb-ext:process-exit-code (process)
  "Return the exit code of PROCESS or the signal that ended it, or NIL if it runs."
  (values (nth-value 1 (process-status process))))

(defun sb-ext:process-core-dumped (process)
  "Return true if PROCESS has ended and left a core dump."
  (and (eq (process-status process) :signaled) (logbitp 7 (process-ending process))))

(defun sb-ext:process-wait (process &optional check-for-stopped)
  "Wait until PROCESS has ended, and return it."
  (declare (ignore check-for-stopped))
  (process-wait process))

(defun sb-ext:process-kill (process signal &optional (whom :pid))
  "Send SIGNAL to PROCESS, or to the :PROCESS-GROUP that it leads if it does. Return true if that was done."
  (or (and (not (eq whom :pid)) (process-running-p process) (zerop (%os-kill (- (process-pid process)) signal)))
      (process-kill process signal)))

(defun environment-alist (strings)
  (loop for string in strings
        for end = (or (position #\= string) (length string))
        collect (cons (subseq string 0 end) (subseq string (min (1+ end) (length string))))))

(defun sb-ext:run-program (program arguments &key (env nil env-p) (environment nil environment-p) (wait t) search pty
                                               input if-input-does-not-exist output (if-output-exists :error)
                                               (error :output) (if-error-exists :error) status-hook
                                               (external-format :default) directory)
  "Like FUNCL:RUN-PROGRAM, but PROGRAM is looked for in PATH only with SEARCH, and ENVIRONMENT is a list of strings.
Return NIL if a file is missing or exists, where NIL is what to do about that."
  (when pty
    (error "Cannot run ~S: funcl gives no program a terminal of its own." program))
  (flet ((file-p (specifier)
           (typep specifier '(or string pathname))))
    (when (and (file-p input) (eq if-input-does-not-exist :create))
      (open input :direction :probe :if-does-not-exist :create))
    (unless (or (and (file-p input) (null if-input-does-not-exist) (not (probe-file input)))
                (and (file-p output) (null if-output-exists) (probe-file output))
                (and (file-p error) (null if-error-exists) (probe-file error)))
      (let* ((name (if (stringp program) program (sb-ext:native-namestring program)))
             (process (run-program (if (or search (find #\/ name)) name (concatenate 'string "./" name)) arguments
                                   :wait wait :input input :output output :error error :directory directory
                                   :if-output-exists (or if-output-exists :error)
                                   :if-error-exists (or if-error-exists :error)
                                   :external-format external-format
                                   :environment (cond (environment-p (environment-alist environment))
                                                      (env-p (loop for (name . value) in env
                                                                   collect (cons (string name) value)))
                                                      (t t)))))
        (cond ((null status-hook))
              (wait (funcall status-hook process))
              (t (make-thread (lambda () (funcall status-hook (process-wait process))) :name "program status")))
        process))))
