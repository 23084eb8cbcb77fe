;;;; SB-CONCURRENCY: queues, mailboxes, gates and locks for fast readers.

(in-package "FUNCL-INTERNALS")

;;; Queues

(defstruct (sb-concurrency:queue (:constructor allocate-queue (name head &aux (tail head))) (:conc-name %queue-)
                                 (:copier nil) (:predicate sb-concurrency:queuep))
  "A queue that threads use without a lock."
  (name nil :type t)
  ;; The cons before that of the first value, and the last cons or one that is near it.
  (head nil :type cons)
  (tail nil :type cons))

(defun sb-concurrency:make-queue (&key name initial-contents)
  "Return a queue of the elements of the sequence INITIAL-CONTENTS."
  (let ((queue (allocate-queue name (list nil))))
    (map nil (lambda (value) (sb-concurrency:enqueue value queue)) initial-contents)
    queue))

(defun sb-concurrency:enqueue (value queue)
  "Add VALUE to the end of QUEUE, and return it."
  (loop with cell = (list value)
        for tail = (%queue-tail queue)
        for next = (compare-and-swap (cdr tail) nil cell)
        do (compare-and-swap (%queue-tail queue) tail (or next cell))
        while next)
  value)

(defun sb-concurrency:dequeue (queue)
  "Remove the first value of QUEUE. Return it and true, or NIL and NIL if there is none."
  (loop (let* ((head (%queue-head queue))
               (next (cdr head)))
          (cond ((null next) (return (values nil nil)))
                ((eq (compare-and-swap (%queue-head queue) head next) head)
                 (return (values (shiftf (car next) '%dequeued) t)))))))

(define-alias sb-concurrency:queue-name (queue) (%queue-name queue) :settable t)
(define-alias sb-concurrency:queue-empty-p (queue) (null (cdr (%queue-head queue))))
(define-alias sb-concurrency:queue-count (queue) (length (sb-concurrency:list-queue-contents queue)))

(defun sb-concurrency:list-queue-contents (queue)
  "Return a fresh list of the values in QUEUE."
  (loop for value in (cdr (%queue-head queue))
        unless (eq value '%dequeued)
          collect value))

;;; Mailboxes

(defstruct (sb-concurrency:mailbox (:constructor allocate-mailbox (name queue semaphore)) (:conc-name %mailbox-)
                                   (:copier nil) (:predicate sb-concurrency:mailboxp))
  "A queue that threads can wait on."
  (name nil :type t)
  (queue nil :type sb-concurrency:queue :read-only t)
  (semaphore nil :type semaphore :read-only t))

(defun sb-concurrency:make-mailbox (&key name initial-contents)
  "Return a mailbox that holds the elements of the sequence INITIAL-CONTENTS."
  (allocate-mailbox name (sb-concurrency:make-queue :initial-contents initial-contents)
                    (make-semaphore :count (length initial-contents))))

(define-alias sb-concurrency:mailbox-name (mailbox) (%mailbox-name mailbox) :settable t)
(define-alias sb-concurrency:mailbox-count (mailbox) (semaphore-count (%mailbox-semaphore mailbox)))
(define-alias sb-concurrency:mailbox-empty-p (mailbox) (zerop (sb-concurrency:mailbox-count mailbox)))
(define-alias sb-concurrency:list-mailbox-messages (mailbox)
  (sb-concurrency:list-queue-contents (%mailbox-queue mailbox)))

(defun sb-concurrency:send-message (mailbox message)
  "Add MESSAGE to MAILBOX."
  (without-interrupts
    (sb-concurrency:enqueue message (%mailbox-queue mailbox))
    (signal-semaphore (%mailbox-semaphore mailbox))))

(defun sb-concurrency:receive-message (mailbox &key timeout)
  "Wait for a message in MAILBOX and remove it. Return it and true, or NIL and NIL after TIMEOUT seconds."
  (let ((message nil))
    (flet ((try (semaphore amount)
             (without-interrupts
               (multiple-value-bind (rest count) (%try-semaphore semaphore amount)
                 (when rest
                   (setf message (sb-concurrency:dequeue (%mailbox-queue mailbox))))
                 (values rest count)))))
      (let ((received-p (and (%lower-semaphore (%mailbox-semaphore mailbox) 1 timeout #'try) t)))
        (values message received-p)))))

(define-alias sb-concurrency:receive-message-no-hang (mailbox) (sb-concurrency:receive-message mailbox :timeout 0))

(defun sb-concurrency:receive-pending-messages (mailbox &optional n)
  "Remove and return the messages that are in MAILBOX, or at most N of them."
  (loop repeat (min (or n most-positive-fixnum) (sb-concurrency:mailbox-count mailbox))
        for (message received-p) = (multiple-value-list (sb-concurrency:receive-message-no-hang mailbox))
        while received-p
        collect message))

;;; Gates

(defstruct (sb-concurrency:gate (:constructor sb-concurrency:make-gate (&key name open &aux (state (if open 1 0))))
                                (:conc-name %gate-) (:copier nil) (:predicate sb-concurrency:gatep))
  "Something that threads wait at until it is open."
  ;; How often it has changed, which is odd while it is open.
  (state 0 :type fixnum)
  (name nil :type t))

(define-alias sb-concurrency:gate-name (gate) (%gate-name gate) :settable t)
(define-alias sb-concurrency:gate-open-p (gate) (oddp (%gate-state gate)))

(defun change-gate (gate open-p)
  (without-interrupts
    (loop for state = (%gate-state gate)
          until (eq (oddp state) open-p)
          when (eq (compare-and-swap (%gate-state gate) state (1+ state)) state)
            do (%wake gate most-positive-fixnum)
               (return t))))

(defun sb-concurrency:open-gate (gate)
  "Open GATE. Return true if it was closed."
  (change-gate gate t))

(defun sb-concurrency:close-gate (gate)
  "Close GATE. Return true if it was open."
  (change-gate gate nil))

(defun sb-concurrency:wait-on-gate (gate &key timeout)
  "Wait until GATE is or has been open, and return true. Return NIL after TIMEOUT seconds."
  (loop with deadline = (%deadline timeout)
        with state = (%gate-state gate)
        until (or (oddp state) (/= state (%gate-state gate)))
        always (%wait-until deadline gate state)))

;;; Locks for fast readers

(defstruct (sb-concurrency:frlock (:constructor sb-concurrency:make-frlock (&key name)) (:conc-name %frlock-)
                                  (:copier nil) (:predicate nil))
  "A lock that writers take, while readers try again if one has come between."
  (name nil :type t)
  (lock (make-lock) :type lock :read-only t)
  ;; How many writers have begun, and how many have ended.
  (begun 0 :type integer)
  (ended 0 :type integer))

(define-alias sb-concurrency:frlock-name (frlock) (%frlock-name frlock) :settable t)

(defun sb-concurrency:frlock-read-begin (frlock)
  "Return a number that FRLOCK-READ-END returns too, unless a writer has come between."
  (%frlock-ended frlock))

(defun sb-concurrency:frlock-read-end (frlock)
  "See FRLOCK-READ-BEGIN."
  (%frlock-begun frlock))

(defmacro sb-concurrency:frlock-read ((frlock) &body forms)
  "Return a value for each of FORMS, which are evaluated again until no writer has come between."
  (let ((variables (%temporaries forms)))
    (once-only (frlock)
      (with-gensyms (begin done)
        `(loop named ,done
               do (let* ((,begin (sb-concurrency:frlock-read-begin ,frlock)) ,@(%pair-up variables forms))
                    (when (eql ,begin (sb-concurrency:frlock-read-end ,frlock))
                      (return-from ,done (values ,@variables)))))))))

(defun sb-concurrency:grab-frlock-write-lock (frlock &key (wait-p t) timeout)
  "Take FRLOCK as GRAB-MUTEX would."
  (and (sb-thread:grab-mutex (%frlock-lock frlock) :waitp wait-p :timeout timeout)
       (atomic-incf (%frlock-begun frlock))
       t))

(defun sb-concurrency:release-frlock-write-lock (frlock)
  "Give FRLOCK back."
  (setf (%frlock-ended frlock) (%frlock-begun frlock))
  (release-lock (%frlock-lock frlock)))

(defmacro sb-concurrency:frlock-write ((frlock &key (wait-p t) timeout) &body body)
  "Run BODY while holding FRLOCK, as WITH-MUTEX would."
  (once-only (frlock)
    `(sb-thread:with-mutex ((%frlock-lock ,frlock) :wait-p ,wait-p :timeout ,timeout)
       (unwind-protect (progn (atomic-incf (%frlock-begun ,frlock)) ,@body)
         (setf (%frlock-ended ,frlock) (%frlock-begun ,frlock))))))
