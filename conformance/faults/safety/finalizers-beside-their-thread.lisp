;; GC returns while it holds the lock that a finalizer wants, a finalizer that fails or ends its thread does not stop
;; the others, and an image can be saved after finalizers have run, and runs its own.
(use-package :funcl-threads)
(defvar *lock* (make-lock))
(defvar *done* (make-semaphore))
(defun drop (function) (funcl:finalize (list 1) function) nil)

(drop (lambda () (with-lock (*lock*) (signal-semaphore *done*))))
(with-lock (*lock*)
  (funcl:gc :full t)
  (format t "ran under the lock: ~D~%" (semaphore-count *done*)))
(format t "ran afterwards: ~S~%" (wait-on-semaphore *done* :timeout 60))

(drop (lambda () (error "No.")))
(drop #'abort-thread)
(drop (lambda () (signal-semaphore *done*)))
(funcl:gc :full t)
(funcl:gc :full t)
(format t "ran after failures: ~S~%" (wait-on-semaphore *done* :timeout 60))

(defun main ()
  (drop (lambda () (write-line "ran in the image")))
  (funcl:gc :full t))
(drop (lambda () (sleep 0.1)))
(funcl:gc :full t)
(funcl:save-image "image" :entry 'main)
(finish-output)
(funcl:run-program "./image" '() :output t)
