;;;; Threads: limiting the time that any form may take. A thread keeps watch for each limit in force.

(in-package "FUNCL-INTERNALS")

(defun call-with-timeout (seconds function)
  (declare (type (or null real) seconds))
  (if (null seconds)
      (funcall function)
      (let ((thread (current-thread))
            (finished (make-semaphore))
            (finished-p nil))
        (flet ((watch ()
                 (unless (wait-on-semaphore finished :timeout seconds)
                   (send-interrupt thread (lambda ()
                                            (unless finished-p
                                              (with-interrupts (error 'timeout :seconds seconds))))))))
          (without-interrupts
            (let ((watcher (make-thread #'watch :name "timeout")))
              (unwind-protect (with-local-interrupts (funcall function))
                (setf finished-p t)
                (signal-semaphore finished)
                (join-thread watcher :default nil))))))))

(defmacro with-timeout ((seconds) &body body)
  "Run BODY and return its values. If it is still running after SECONDS, interrupt it with a TIMEOUT condition."
  `(call-with-timeout ,seconds (lambda () ,@body)))
