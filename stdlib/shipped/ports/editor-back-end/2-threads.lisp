;;;; The back end for SLIME and SLY: threads, and the messages between them.

(:if-present)
(:instead-of-file "sbcl")

(defimplementation spawn (function &key name)
  (threads:make-thread function :name name))

(defimplementation current-thread () (threads:current-thread))

(defimplementation all-threads () (threads:all-threads))

(defimplementation thread-alive-p (thread) (threads:thread-alive-p thread))

(defimplementation thread-name (thread) (princ-to-string (or (threads:thread-name thread) "Anonymous thread")))

(defimplementation thread-status (thread) (if (threads:thread-alive-p thread) "Running" "Stopped"))

(defimplementation thread-id (thread) (internals::thread-id thread))

(defimplementation find-thread (id) (find id (threads:all-threads) :key #'internals::thread-id))

(defimplementation interrupt-thread (thread function)
  (threads:interrupt-thread thread (lambda () (threads:with-interrupts (funcall function)))))

(defimplementation kill-thread (thread) (threads:terminate-thread thread))

(defimplementation make-lock (&key name) (threads:make-lock :name name))

(defimplementation call-with-lock-held (lock function)
  (threads:with-recursive-lock (lock) (funcall function)))

(defvar *registered-threads* (make-hash-table :synchronized t))

(defimplementation register-thread (name thread)
  (setf (gethash name *registered-threads*) thread)
  nil)

(defimplementation find-registered (name)
  (let ((thread (gethash name *registered-threads*)))
    (and thread (threads:thread-alive-p thread) thread)))

(defstruct (mailbox (:copier nil) (:predicate nil))
  (lock (threads:make-lock :name "mailbox") :read-only t)
  ;; Raised whenever there may be something new.
  (bell (threads:make-semaphore) :read-only t)
  (messages '() :type list))

(defvar *mailboxes* (make-hash-table :test 'eq :weakness :key :synchronized t))

(defun thread-mailbox (thread)
  (threads:with-locked-hash-table (*mailboxes*)
    (or (gethash thread *mailboxes*) (setf (gethash thread *mailboxes*) (make-mailbox)))))

(defmacro with-messages ((messages mailbox) &body body)
  `(threads:without-interrupts
     (threads:with-lock ((mailbox-lock ,mailbox))
       (symbol-macrolet ((,messages (mailbox-messages ,mailbox)))
         ,@body))))

(defimplementation wake-thread (thread)
  (threads:signal-semaphore (mailbox-bell (thread-mailbox thread))))

(defimplementation send (thread message)
  (let ((mailbox (thread-mailbox thread)))
    (with-messages (messages mailbox)
      (setf messages (nconc messages (list message))))
    (wake-thread thread)))

(defimplementation receive-if (test &optional timeout)
  (loop with mailbox = (thread-mailbox (threads:current-thread))
        do (check-interrupts)
           (with-messages (messages mailbox)
             (let ((found (member-if test messages)))
               (when found
                 (setf messages (nconc (ldiff messages found) (rest found)))
                 (return (first found)))))
           (when timeout
             (return (values nil t)))
           ;; An interrupt that is put off must end the wait.
           (let ((*interrupt-queued-handler* (lambda () (wake-thread (threads:current-thread)))))
             (check-interrupts)
             (threads:wait-on-semaphore (mailbox-bell mailbox)))))

(defimplementation make-weak-key-hash-table (&rest options)
  (apply #'make-hash-table :weakness :key :synchronized t options))

(defimplementation make-weak-value-hash-table (&rest options)
  (apply #'make-hash-table :weakness :value :synchronized t options))

(defimplementation hash-table-weakness (table) (funcl:hash-table-weakness table))
