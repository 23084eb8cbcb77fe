;;;; Threads: limiting the time that any form may take, or that it may go on waiting for.

(in-package "FUNCL-INTERNALS")

(defun call-with-timeout (seconds function)
  (declare (type (or null real) seconds))
  (if (null seconds)
      (funcall function)
      (let ((timer (make-timer (lambda () (with-interrupts (error 'timeout :seconds seconds))))))
        (without-interrupts
          (schedule-timer timer seconds)
          (unwind-protect (with-local-interrupts (funcall function))
            (unschedule-timer timer))))))

(defmacro with-timeout ((seconds) &body body)
  "Run BODY and return its values. If it is still running after SECONDS, interrupt it with a TIMEOUT condition."
  `(call-with-timeout ,seconds (lambda () ,@body)))

(define-condition deadline-timeout (timeout) ()
  (:documentation "The body of WITH-DEADLINE waits for something when its time has passed."))

(defun deadline-keeper (seconds outer)
  "Return the value of *DEADLINE-KEEPER* for a deadline in SECONDS, within that of OUTER if there is one."
  (declare (type real seconds) (type (or null function) outer))
  (let ((deadline (%deadline seconds)))
    (lambda ()
      (loop while (and deadline (>= (%os-clock 1) deadline))
            do (restart-case (let ((*deadline-keeper* nil))
                               (error 'deadline-timeout :seconds seconds))
                 (defer-deadline (&optional (more seconds))
                   :report "Wait for as long again."
                   (setf deadline (%deadline more)))
                 (cancel-deadline ()
                   :report "Wait without a deadline."
                   (setf deadline nil))))
      (let ((own (and deadline (max 1 (min (- deadline (%os-clock 1)) most-positive-fixnum))))
            (other (and outer (funcall outer))))
        (if (and own other) (min own other) (or own other))))))

(defmacro with-deadline ((&key seconds override) &body body)
  "Run BODY. Once SECONDS have passed, a wait in it signals DEADLINE-TIMEOUT: for a lock, a thread, input or the end
of a sleep. Nothing else is interrupted. With OVERRIDE, the deadlines around it do not hold."
  (once-only (seconds)
    `(let ((*deadline-keeper* (let ((outer (if ,override nil *deadline-keeper*)))
                                (if ,seconds (deadline-keeper ,seconds outer) outer))))
       ,@body)))
