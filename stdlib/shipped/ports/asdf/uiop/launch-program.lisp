;;;; The port of UIOP/LAUNCH-PROGRAM. The slot PROCESS of a PROCESS-INFO holds a FUNCL:PROCESS.

(defun %normalize-io-specifier (specifier &optional role)
  "Return what FUNCL:RUN-PROGRAM takes for SPECIFIER as the argument ROLE of LAUNCH-PROGRAM."
  (cond ((typep specifier '(or null pathname stream (eql :stream))) specifier)
        ((stringp specifier) (parse-native-namestring specifier))
        ((eq specifier :interactive) t)
        ((eq specifier t) (ecase role
                            (:input *standard-input*)
                            (:output *standard-output*)
                            (:error-output *error-output*)))
        ((and (eq specifier :output) (eq role :error-output)) :output)
        (t (parameter-error "~S cannot be the ~S of a program" specifier role))))

(defun process-info-pid (process-info)
  (funcl:process-pid (slot-value process-info 'process)))

(defun %process-status (process-info)
  (funcl:process-status (slot-value process-info 'process)))

(defun wait-process (process-info)
  "Wait until the process ends. Return its exit code, and the signal too if one ended it."
  (let ((process (funcl:process-wait (slot-value process-info 'process))))
    (multiple-value-bind (status number) (funcl:process-status process)
      (setf (slot-value process-info 'exit-code) (funcl:process-exit-code process))
      (if (eq status :signaled)
          (values (funcl:process-exit-code process) (setf (slot-value process-info 'signal-code) number))
          number))))

(defun %posix-send-signal (process-info signal)
  (funcl:process-kill (slot-value process-info 'process) signal))

(defun launch-program (command &key input (if-input-does-not-exist :error) output (if-output-exists :supersede)
                                 error-output (if-error-output-exists :supersede)
                                 (external-format *utf-8-external-format*) directory (environment t)
                                 on-start
                       &allow-other-keys)
  "Start COMMAND, which is a list of words or a string for the shell, and return its PROCESS-INFO.
ON-START gets the FUNCL:PROCESS while an interrupt that unwinds would still end it."
  (%handle-if-does-not-exist input if-input-does-not-exist)
  (%handle-if-exists output if-output-exists)
  (unless (equal error-output output)
    (%handle-if-exists error-output if-error-output-exists))
  (let ((words (if (stringp command) (list "/bin/sh" "-c" command) command))
        (process-info (make-instance 'process-info))
        (process nil))
    (funcl-internals::abandoning-on-unwind (process)
      (setf process (funcl:run-program
                     (first words) (rest words)
                     :wait nil :directory directory :external-format external-format
                     :environment (or (eq environment t)
                                      (loop for entry in environment
                                            for equals = (position #\= entry)
                                            collect (cons (subseq entry 0 equals) (subseq entry (1+ equals)))))
                     :input (%normalize-io-specifier input :input)
                     :output (%normalize-io-specifier output :output) :if-output-exists :append
                     :error (%normalize-io-specifier error-output :error-output) :if-error-exists :append))
      (when on-start
        (funcall on-start process))
      (setf (slot-value process-info 'process) process
            (slot-value process-info 'input-stream) (funcl:process-input process)
            (slot-value process-info 'output-stream) (funcl:process-output process)
            (slot-value process-info 'error-output-stream) (funcl:process-error process))
      process-info)))
