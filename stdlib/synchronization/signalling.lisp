;;;; Threads: condition variables and semaphores. Each counts its waiters, so that signalling none costs no call.

(in-package "FUNCL-INTERNALS")

(defmacro %counted-in (place &body body)
  `(without-interrupts
     (atomic-incf ,place)
     (unwind-protect (with-local-interrupts ,@body)
       (atomic-decf ,place))))

;;; Condition variables

(defstruct (condition-variable (:constructor make-condition-variable (&key name)) (:copier nil))
  "Lets threads wait until another says that what a lock guards has changed."
  (notifications 0 :type fixnum)
  (waiters 0 :type index)
  (name nil :type (or null string)))

(defun %await-notification (variable lock deadline)
  "Release LOCK and wait until VARIABLE is notified. Return false if DEADLINE has passed instead."
  (declare (type condition-variable variable) (type lock lock))
  (%counted-in (condition-variable-waiters variable)
    (let ((seen (condition-variable-notifications variable)))
      (release-lock lock)
      (%passing-on-wakeup (variable)
        (do () ((/= (condition-variable-notifications variable) seen) t)
          (unless (%wait-until deadline variable seen)
            (return nil)))))))

(defun condition-wait (variable lock &key timeout)
  "Release LOCK and wait until VARIABLE is notified, then take LOCK again. Return false if TIMEOUT seconds passed
instead. It can return true when the notification was for another thread, so call it in a loop."
  (prog1 (%await-notification variable lock (%deadline timeout))
    (%acquire-lock lock nil)))

(defun condition-notify (variable &optional (count 1))
  "Wake COUNT of the threads that wait on VARIABLE, or all of them if there are fewer. Return NIL."
  (declare (type condition-variable variable) (type (and fixnum unsigned-byte) count))
  (atomic-update (condition-variable-notifications variable)
                 (lambda (old) (logand (+ old 1) most-positive-fixnum)))
  (when (> (condition-variable-waiters variable) 0)
    (%wake variable count)))

(defun condition-broadcast (variable)
  "Wake all the threads that wait on VARIABLE, and return NIL."
  (condition-notify variable most-positive-fixnum))

;;; Semaphores

(defstruct (semaphore (:constructor make-semaphore (&key name (count 0))) (:copier nil) (:predicate semaphorep))
  "A count that threads raise, and wait to lower."
  (count 0 :type (and fixnum unsigned-byte))
  (waiters 0 :type index)
  ;; True once a thread has waited for more than one. Which of the waiters can go on is then unknown.
  (uneven-p nil :type boolean)
  (name nil :type (or null string)))

(defun signal-semaphore (semaphore &optional (count 1))
  "Add COUNT to the count of SEMAPHORE, and return NIL."
  (declare (type semaphore semaphore) (type (and fixnum unsigned-byte) count))
  (atomic-incf (semaphore-count semaphore) count)
  (when (> (semaphore-waiters semaphore) 0)
    (%wake semaphore (if (semaphore-uneven-p semaphore) most-positive-fixnum count))))

(defun %try-semaphore (semaphore amount)
  "Subtract AMOUNT from the count of SEMAPHORE and return the rest, or else return NIL and the count."
  (declare (type semaphore semaphore) (type (and fixnum (integer 1)) amount))
  (do () (nil)
    (let ((count (semaphore-count semaphore)))
      (cond ((< count amount) (return (values nil count)))
            ((eq (compare-and-swap (semaphore-count semaphore) count (- count amount)) count)
             (return (- count amount)))))))

(defun %lower-semaphore (semaphore amount timeout try)
  "Wait until TRY, which is like %TRY-SEMAPHORE, succeeds. Return what it does, or false if TIMEOUT seconds pass first."
  (declare (type (or null real) timeout) (type function try))
  (or (funcall try semaphore amount)
      (let ((deadline (%deadline timeout)))
        (when (> amount 1)
          (atomic-exchange (semaphore-uneven-p semaphore) t))
        (%counted-in (semaphore-waiters semaphore)
          (%passing-on-wakeup (semaphore)
            (do () (nil)
              (multiple-value-bind (rest count) (funcall try semaphore amount)
                (unless (and (not rest) (%wait-until deadline semaphore count))
                  (return rest)))))))))

(defun wait-on-semaphore (semaphore &key timeout)
  "Wait until the count of SEMAPHORE is positive, subtract one, and return true. Return false if TIMEOUT seconds
pass first."
  (and (%lower-semaphore semaphore 1 timeout #'%try-semaphore) t))
