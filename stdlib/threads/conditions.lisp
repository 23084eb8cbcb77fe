;;;; Threads: their condition types, and how their objects print.

(in-package "FUNCL-INTERNALS")

(define-condition thread-error (error)
  ((thread :initarg :thread :initform (current-thread) :reader thread-error-thread))
  (:documentation "An operation on a thread has failed."))

(define-condition simple-thread-error (simple-condition thread-error) ())

(define-condition thread-refused (simple-thread-error storage-condition) ()
  (:documentation "The system has no memory for another thread, or allows no more of them."))

(define-condition lock-error (simple-thread-error)
  ((lock :initarg :lock :reader lock-error-lock))
  (:documentation "A thread takes a lock that it holds, or gives back one that it does not."))

(define-condition join-thread-error (thread-error)
  ((cause :initarg :cause :reader join-thread-error-cause))
  (:report (lambda (condition stream)
             (let ((cause (join-thread-error-cause condition)))
               (format stream "~S has no values, because " (thread-error-thread condition))
               (case cause
                 (:timeout (write-string "it has not ended in time." stream))
                 (:aborted (write-string "it was aborted." stream))
                 (t (format stream "an unhandled ~S ended it: ~A" (type-of cause) cause))))))
  (:documentation "A thread has not returned. The cause is :TIMEOUT, :ABORTED or the condition that ended it."))

(define-condition timeout (serious-condition)
  ((seconds :initarg :seconds :initform nil :reader timeout-seconds))
  (:report (lambda (condition stream)
             (format stream "The time limit~@[ of ~A second~:P~] has passed." (timeout-seconds condition))))
  (:documentation "The body of WITH-TIMEOUT has run for too long."))

(define-condition io-timeout (simple-stream-error timeout) ()
  (:documentation "A stream has waited for longer than its STREAM-TIMEOUT."))

(defun signal-thread-error (thread control &rest arguments)
  (error 'simple-thread-error :thread thread :format-control control :format-arguments arguments))

(defmethod print-object ((thread thread) stream)
  (print-unreadable-object (thread stream)
    (format stream "THREAD~@[ ~S~]~@[ ~D~] ~A" (thread-name thread) (thread-id thread)
            (string-downcase (thread-state thread)))))

(defmethod print-object ((lock lock) stream)
  (print-unreadable-object (lock stream)
    (format stream "LOCK~@[ ~S~] ~:[free~;held~]" (lock-name lock) (lock-holder lock))))

(defmethod print-object ((variable condition-variable) stream)
  (print-unreadable-object (variable stream)
    (format stream "CONDITION-VARIABLE~@[ ~S~]" (condition-variable-name variable))))

(defmethod print-object ((semaphore semaphore) stream)
  (print-unreadable-object (semaphore stream)
    (format stream "SEMAPHORE~@[ ~S~] ~D" (semaphore-name semaphore) (semaphore-count semaphore))))
