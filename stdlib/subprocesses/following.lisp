;;;; Other programs: waiting for one, asking about it and ending it. Any number of threads may.

(in-package "FUNCL-INTERNALS")

(defconstant +ending-grace+ 1 "How many seconds a program that is abandoned gets to obey a signal.")

(defun await-process (process)
  (loop while (process-running-p process)
        do (let ((outlets (flowing-outlets process)))
             (if outlets
                 (tend-outlets outlets)
                 (%os-await-child (process-pid process))))))

(defun dismiss-helpers (process &optional timeout)
  (dolist (thread (process-helpers process))
    (terminate-thread thread)
    (join-thread thread :timeout timeout :default nil))
  (when (process-feed process)
    (close-descriptor-stream (process-feed process) t)))

(defun settle-process (process)
  "Finish with the Lisp streams of PROCESS, which has ended. Return what waitpid(2) said."
  (with-recursive-lock ((process-delivery-lock process))
    (dismiss-helpers process)
    (loop for (pipe . stream) = (pop (process-gathered process))
          while pipe
          do (with-open-stream (pipe pipe)
               (setf (pipe-cut-off-p pipe) t)
               (copy-stream-contents pipe stream))))
  (let ((failure (atomic-exchange (process-failure process) nil)))
    (when failure
      (error failure)))
  (check-process-result process "wait for" (process-ending process)))

(defun process-wait (process)
  "Wait until PROCESS has ended, and return it."
  (await-process process)
  (settle-process process)
  process)

(defun process-status (process)
  "Return :RUNNING; or :EXITED and the exit code of PROCESS; or :SIGNALED and the signal that ended it."
  (cond ((process-running-p process)
         ;; A caller that asks again and again is waiting too.
         (dolist (pipe (flowing-outlets process) :running)
           (unless (pipe-attended-p pipe)
             (add-to-backlog pipe))))
        (t (let ((ending (settle-process process)))
             (if (zerop (ldb (byte 7 0) ending))
                 (values :exited (ldb (byte 8 8) ending))
                 (values :signaled (ldb (byte 7 0) ending)))))))

(defun process-exit-code (process)
  "Return the exit code of PROCESS, 128 more than the signal that ended it, or NIL if it runs."
  (multiple-value-bind (status number) (process-status process)
    (if (eq status :signaled) (+ 128 number) number)))

(defun process-kill (process &optional (signal +sigterm+))
  "Send SIGNAL to PROCESS, and return true, unless it has ended."
  (declare (type (integer 0 64) signal))
  (and (check-process-result process "signal" (signal-process process signal)) t))

(defun close-outlets (process)
  (setf (process-gathered process) '())
  (dolist (pipe (process-outlets process))
    (%stream-control pipe :close t)))

(defun process-close (process)
  "Close the streams that lead to PROCESS, and return it."
  (unwind-protect (when (process-input process)
                    (close (process-input process)))
    (close-outlets process))
  process)

(defun close-temporaries (process abort)
  (loop while (process-temporaries process)
        do (%stream-control (first (process-temporaries process)) :close abort)
           (pop (process-temporaries process))))

(defun abandon-process (process)
  "End PROCESS, which no caller is going to get, and free all that it has. Interrupts are put off."
  (close-temporaries process (zerop (process-pid process)))
  (dolist (signal (and (plusp (process-pid process)) (list +sigterm+ +sigkill+)))
    (signal-process process signal)
    (loop with deadline = (%deadline +ending-grace+)
          while (and (process-running-p process) (< (%os-clock 1) deadline))
          do (%os-sleep 500)))
  (dismiss-helpers process +ending-grace+)
  (close-outlets process)
  (when (process-input process)
    (%stream-control (process-input process) :close t)))

(defmacro abandoning-on-unwind ((process) &body body)
  "Return the values of BODY. If it does not return, abandon the process that the form PROCESS then gives, if any.
No interrupt runs between the end of BODY and the caller's next call."
  (with-gensyms (returned-p abandoned)
    `(let ((,returned-p nil))
       (unwind-protect (multiple-value-prog1 (progn ,@body)
                         (setf ,returned-p t))
         (unless ,returned-p
           (without-interrupts
             (let ((,abandoned ,process))
               (when ,abandoned
                 (abandon-process ,abandoned)))))))))
