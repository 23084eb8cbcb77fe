;;;; The end of a process: by FUNCL:EXIT, by a signal or by a closed pipe. Each unwinds the main thread, then
;;;; the other threads, and then closes the streams.

(in-package "FUNCL-INTERNALS")

(defconstant +sigint+ 2)
(defconstant +sigpipe+ 13)

(defconstant +signal-status-base+ 128 "A shell reports a program that a signal ends with this plus its number.")

(defvar *exit-tag* nil "The catch tag that EXIT throws its code to.")

(defvar *ending-time* nil "The internal real time at which *ENDING-SIGNAL* came.")

(defvar *session-on-terminal-p* nil "True if an unhandled error leaves the process running.")

(defvar *reporting-error* nil "True while an unhandled error is being printed.")

(defvar *exiting-thread* nil "The thread that has finished unwinding and is ending the process, or NIL.")

(defvar *thread-unwinder* nil "Once a thread has been started, the function that unwinds the other threads.")

(defvar *exit-hooks* '() "Functions that are called when the process ends, once the exiting thread has unwound.")

(defvar *signal-handlers* '() "An association list from the signals that the program takes to their functions.")

(defun run-exit-hooks ()
  "Return false if one of the hooks has failed."
  (loop for hook = (pop *exit-hooks*)
        while hook
        count (handler-case (progn (call-catching-exit hook) nil)
                (error (condition) (ignore-errors (print-error-report condition)) t))
          into failures
        finally (return (zerop failures))))

(defun finish-all-output ()
  "Close what the program has left open, and write out the standard streams. Report each failure, and return true if
there was none."
  (let ((failures (append (and *unclosed-closer* (funcall *unclosed-closer*))
                          (handler-case (progn (%flush-standard-streams) '())
                            (stream-error (condition) (list condition))))))
    (dolist (condition failures (null failures))
      (ignore-errors (print-error-report condition)
                     (finish-output *stderr*)))))

(defun end-process (code)
  "A thread that comes second leaves the work to the first. The runtime undoes what WITH-OPEN-FILE has left half done."
  (let ((first (%swap-symbol-global-value nil (current-thread) '*exiting-thread*))
        (*exit-tag* nil))
    (cond ((null first) (unless (run-exit-hooks)
                          (setf code (max code 1)))
                        (when *thread-unwinder*
                          (funcall *thread-unwinder*)))
          ((not (eq first (current-thread))) (loop (%os-sleep 1000000))))
    (let ((code (if (finish-all-output) code (max code 1))))
      (if (eql (- code +signal-status-base+) *ending-signal*)
          (%die-of-signal *ending-signal*)
          (%exit-process code)))))

(defun exit (&optional (code 0))
  "Unwind the stack, write out what streams have buffered, and end the process with the status CODE."
  (declare (type (integer 0 255) code))
  (if *exit-tag*
      (throw *exit-tag* code)
      (end-process code)))

(defun call-catching-exit (function)
  "Call FUNCTION. Return the code that it gives to EXIT, or NIL if it returns."
  (let ((*exit-tag* (list 'exit)))
    (catch *exit-tag*
      (funcall function)
      nil)))

;;; Signals

(define-condition interactive-interrupt (serious-condition) ()
  (:report "The program was interrupted.")
  (:documentation "The user has pressed Ctrl-C. The restart CONTINUE goes on with the program."))

(defun end-for-signal (signal)
  (setf *ending-time* (get-internal-real-time)
        *ending-signal* signal)
  (exit (+ +signal-status-base+ signal)))

(defun end-for-closed-pipe ()
  "End quietly, unless the process is ending already for a better reason."
  (unless (or *ending-signal* *reporting-error*)
    (end-for-signal +sigpipe+)))

(defun obey-signal (signal)
  "Do what SIGNAL asks. A signal is often sent twice, to a process and to its group, so one that comes within a
second of the last leaves the cleanups alone. A later one leaves the cleanup that is running."
  (cond ((assoc signal *signal-handlers*) (funcall (cdr (assoc signal *signal-handlers*)) signal))
        ((and *ending-signal* (< (- (get-internal-real-time) *ending-time*) internal-time-units-per-second)))
        ((and (= signal +sigint+) (not *ending-signal*))
         (let ((condition (make-condition 'interactive-interrupt)))
           (with-interrupts
             (with-simple-restart (continue "Go on from where it was interrupted.")
               (signal condition)
               (if *session-on-terminal-p*
                   (invoke-debugger condition)
                   (end-for-signal signal))))))
        (t (end-for-signal signal))))
