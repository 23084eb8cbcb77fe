;;;; SB-THREAD, and the interrupts of SB-SYS.

(in-package "FUNCL-INTERNALS")

;;; Interrupts

(defvar sb-sys:*allow-with-interrupts* t "False where SB-SYS:WITH-INTERRUPTS has no effect.")

(defmacro sb-sys:without-interrupts (&body body)
  "Run BODY with interrupts put off. In it, WITH-LOCAL-INTERRUPTS runs forms as they would run outside, and
ALLOW-WITH-INTERRUPTS only lets a WITH-INTERRUPTS within its forms do so."
  (with-gensyms (allowed)
    `(without-interrupts
       (let ((,allowed sb-sys:*allow-with-interrupts*)
             (sb-sys:*allow-with-interrupts* nil))
         (declare (ignorable ,allowed))
         (macrolet ((sb-sys:allow-with-interrupts (&body forms)
                      (list* 'let '((sb-sys:*allow-with-interrupts* ,allowed)) forms))
                    (sb-sys:with-local-interrupts (&body forms)
                      (list 'sb-sys:allow-with-interrupts (cons 'sb-sys:with-interrupts forms))))
           ,@body)))))

(macrolet ((define (name)
             `(defmacro ,name (&body body)
                "See WITHOUT-INTERRUPTS, outside which this is an error."
                (declare (ignore body))
                (%simple-program-error "~S is not inside ~S." ',name 'sb-sys:without-interrupts))))
  (define sb-sys:allow-with-interrupts)
  (define sb-sys:with-local-interrupts))

(defmacro sb-sys:with-interrupts (&body body)
  "Run BODY with interrupts enabled, unless a WITHOUT-INTERRUPTS around it does not allow that."
  `(%with-interrupt-state (or *interrupts-enabled* sb-sys:*allow-with-interrupts*) ,@body))

(defun sb-sys:enable-interrupt (signal handler)
  "Have HANDLER take SIGNAL. It is :DEFAULT, :IGNORE, or a function of the number and two arguments that are NIL."
  (setf (signal-handler signal)
        (if (keywordp handler) handler (lambda (signal) (funcall handler signal nil nil))))
  nil)

(defmacro sb-ext:with-timeout (seconds &body body)
  "Run BODY, and interrupt it with a TIMEOUT if it still runs after SECONDS. With 0 there is no limit."
  (once-only (seconds)
    `(with-timeout ((and (plusp ,seconds) ,seconds)) ,@body)))

(defun sb-sys:defer-deadline (seconds &optional condition)
  "In a handler of DEADLINE-TIMEOUT, go on waiting for SECONDS more."
  (let ((restart (find-restart 'defer-deadline condition)))
    (and restart (invoke-restart restart seconds))))

(defun sb-sys:cancel-deadline (&optional condition)
  "In a handler of DEADLINE-TIMEOUT, go on waiting without that deadline."
  (let ((restart (find-restart 'cancel-deadline condition)))
    (and restart (invoke-restart restart))))

;;; Threads

(define-condition sb-thread:interrupt-thread-error (thread-error) ()
  (:report (lambda (condition stream)
             (format stream "~S cannot be interrupted, because it has ended." (thread-error-thread condition))))
  (:documentation "The thread has ended."))

(define-alias sb-thread:list-all-threads () (all-threads))
(define-alias sb-thread:main-thread-p (&optional (thread (current-thread))) (eq thread *main-thread*))

(defun sb-thread:join-thread-problem (condition)
  "Return :TIMEOUT or :ABORT."
  (if (eq (join-thread-error-cause condition) :timeout) :timeout :abort))

(defun sb-thread:join-thread (thread &key (default nil default-p) timeout)
  "Wait for THREAD, and return its values. If it has none, return DEFAULT and :TIMEOUT or :ABORT, or else signal."
  (handler-bind ((join-thread-error (lambda (condition)
                                      (when (and default-p (eq (thread-error-thread condition) thread))
                                        (return-from sb-thread:join-thread
                                          (values default (sb-thread:join-thread-problem condition)))))))
    (sb-sys:with-interrupts (join-thread thread :timeout timeout))))

(defun sb-thread:interrupt-thread (thread function)
  "Have THREAD call FUNCTION soon, with its interrupts put off."
  (unless (thread-alive-p thread)
    (error 'sb-thread:interrupt-thread-error :thread thread))
  (send-interrupt thread (%coerce-to-function function))
  (%run-any-interrupts)
  nil)

(defun sb-thread:abort-thread (&key allow-exit)
  "Unwind this thread and end it. In the main thread that exits with the status 1 if ALLOW-EXIT is true."
  (if (and allow-exit (sb-thread:main-thread-p)) (exit 1) (abort-thread)))

(defun sb-thread:terminate-thread (thread)
  "Have THREAD call ABORT-THREAD."
  (sb-thread:interrupt-thread thread (lambda () (sb-thread:abort-thread :allow-exit t))))

(defun return-values-from-thread (values allow-exit)
  (cond ((and allow-exit (sb-thread:main-thread-p)) (exit 0))
        (*thread-tag* (throw *thread-tag* (cons :returned values)))
        (t (abort-thread))))

(defmacro sb-thread:return-from-thread (form &key allow-exit)
  "Unwind this thread, and end it with the values of FORM."
  `(return-values-from-thread (multiple-value-list ,form) ,allow-exit))

;;; Mutexes and queues

(define-type-alias sb-thread:mutex lock)
(define-type-alias sb-thread:waitqueue condition-variable)

(define-alias sb-thread:make-mutex (&key name) (make-lock :name name))
(define-alias sb-thread:mutex-name (mutex) (lock-name mutex) :settable t)
(define-alias sb-thread:mutex-owner (mutex) (lock-owner mutex))
(define-alias sb-thread:mutex-value (mutex) (lock-owner mutex))
(define-alias sb-thread:holding-mutex-p (mutex) (holding-lock-p mutex))
(define-alias sb-thread:make-waitqueue (&key name) (make-condition-variable :name name))
(define-alias sb-thread:waitqueue-name (queue) (condition-variable-name queue) :settable t)

(defun sb-thread:grab-mutex (mutex &key (waitp t) timeout)
  "Take MUTEX and return true. Return false if another thread holds it without WAITP, or for TIMEOUT seconds."
  (when (holding-lock-p mutex)
    (%recursive-lock-error mutex))
  (or (acquire-lock mutex :timeout 0)
      (and waitp (sb-sys:with-interrupts (acquire-lock mutex :timeout timeout)))))

(defun sb-thread:get-mutex (mutex &optional new-owner (waitp t) timeout)
  "An older way to GRAB-MUTEX."
  (declare (ignore new-owner))
  (sb-thread:grab-mutex mutex :waitp waitp :timeout timeout))

(defun sb-thread:release-mutex (mutex &key (if-not-owner :punt))
  "Give MUTEX back. If this thread does not hold it: :PUNT, :WARN and release it, :FORCE it, or signal an :ERROR."
  (unless (or (%release-lock mutex) (eq if-not-owner :punt))
    (ecase if-not-owner
      (:error (release-lock mutex))
      (:warn (warn "~S releases ~S, which it does not hold." (current-thread) mutex))
      (:force))
    (atomic-exchange (lock-holder mutex) nil)
    (%wake mutex 1))
  nil)

(defmacro sb-thread:with-mutex ((mutex &key (wait-p t) timeout value) &body body)
  "Run BODY while holding MUTEX. Return NIL instead if another thread holds it without WAIT-P, or for TIMEOUT seconds."
  (declare (ignore value))
  `(with-lock (,mutex :timeout (if ,wait-p ,timeout 0)) ,@body))

(defmacro sb-thread:with-recursive-lock ((mutex &key (wait-p t) timeout) &body body)
  "Like WITH-MUTEX, but this thread may hold MUTEX already."
  `(with-recursive-lock (,mutex :timeout (if ,wait-p ,timeout 0)) ,@body))

(define-type-alias sb-thread:spinlock lock)
(define-alias sb-thread:make-spinlock (&key name) (make-lock :name name))

(defmacro sb-thread:with-spinlock ((mutex) &body body)
  "An older way to WITH-MUTEX."
  `(with-lock (,mutex) ,@body))

(defun sb-thread:condition-wait (queue mutex &key timeout)
  "Release MUTEX, wait until QUEUE is notified, take MUTEX again and return true. After TIMEOUT seconds, return NIL
without holding it."
  (let ((deadline (%deadline timeout)))
    (sb-sys:with-interrupts
      (and (%await-notification queue mutex deadline)
           (or (%acquire-lock mutex 0) (%sleep-for-lock mutex deadline))))))

;;; Semaphores

(defstruct (sb-thread:semaphore-notification (:constructor sb-thread:make-semaphore-notification ())
                                             (:conc-name notification-) (:copier nil) (:predicate nil))
  "Tells whether a wait that was unwound has lowered its semaphore."
  (lowered-p nil :type boolean))

(define-alias sb-thread:semaphore-notification-status (notification) (notification-lowered-p notification))
(define-alias sb-thread:clear-semaphore-notification (notification) (setf (notification-lowered-p notification) nil))

(defun sb-thread:try-semaphore (semaphore &optional (n 1) notification)
  "Subtract N from the count of SEMAPHORE and return the rest, or return NIL if it is less."
  (without-interrupts
    (let ((rest (%try-semaphore semaphore n)))
      (when notification
        (setf (notification-lowered-p notification) (and rest t)))
      rest)))

(defun sb-thread:wait-on-semaphore (semaphore &key (n 1) timeout notification)
  "Wait until TRY-SEMAPHORE succeeds, and return what it does. Return NIL if TIMEOUT seconds pass first."
  (sb-sys:with-interrupts
    (%lower-semaphore semaphore n timeout
                      (if notification
                          (lambda (semaphore n)
                            (or (sb-thread:try-semaphore semaphore n notification)
                                (values nil (min (semaphore-count semaphore) (1- n)))))
                          #'%try-semaphore))))
