;;;; The second interface of bordeaux-threads. It shares its objects with the first, and with FUNCL-THREADS.

(defpackage "BORDEAUX-THREADS-2"
  (:nicknames "BT2")
  (:use "COMMON-LISP")
  (:local-nicknames ("NATIVE" "FUNCL-THREADS"))
  (:import-from "FUNCL-THREADS" "CONDITION-BROADCAST" "CONDITION-VARIABLE" "CONDITION-VARIABLE-P" "LOCK-NAME" "LOCKP"
                "SEMAPHOREP")
  (:import-from "BORDEAUX-THREADS" "*STANDARD-IO-BINDINGS*" "*SUPPORTS-THREADS-P*" "ALL-THREADS" "CONDITION-NOTIFY"
                "CONDITION-WAIT" "CURRENT-THREAD" "DESTROY-THREAD" "INTERRUPT-THREAD" "LOCK" "MAKE-CONDITION-VARIABLE"
                "MAKE-SEMAPHORE" "RECURSIVE-LOCK" "RECURSIVE-LOCK-P" "SEMAPHORE" "SIGNAL-SEMAPHORE"
                "START-MULTIPROCESSING" "THREAD" "THREAD-ALIVE-P" "THREAD-NAME" "THREAD-YIELD" "THREADP" "TIMEOUT"
                "WAIT-ON-SEMAPHORE" "WITH-LOCK-HELD" "WITH-RECURSIVE-LOCK-HELD" "WITH-TIMEOUT")
  (:export "*DEFAULT-SPECIAL-BINDINGS*" "*STANDARD-IO-BINDINGS*" "*SUPPORTS-THREADS-P*" "ABNORMAL-EXIT"
           "ABNORMAL-EXIT-CONDITION" "ACQUIRE-LOCK" "ACQUIRE-RECURSIVE-LOCK" "ALL-THREADS" "ATOMIC-INTEGER"
           "ATOMIC-INTEGER-COMPARE-AND-SWAP" "ATOMIC-INTEGER-DECF" "ATOMIC-INTEGER-INCF" "ATOMIC-INTEGER-P"
           "ATOMIC-INTEGER-VALUE" "BORDEAUX-THREADS-ERROR" "CONDITION-BROADCAST" "CONDITION-NOTIFY" "CONDITION-VARIABLE"
           "CONDITION-VARIABLE-P" "CONDITION-WAIT" "CURRENT-THREAD" "DESTROY-THREAD" "ERROR-IN-THREAD" "IMPLEMENTED-P"
           "IMPLEMENTED-P*" "INTERRUPT-THREAD" "JOIN-THREAD" "LOCK" "LOCK-NAME" "LOCK-NATIVE-LOCK" "LOCKP"
           "MAKE-ATOMIC-INTEGER" "MAKE-CONDITION-VARIABLE" "MAKE-LOCK" "MAKE-RECURSIVE-LOCK" "MAKE-SEMAPHORE"
           "MAKE-THREAD" "NATIVE-LOCK" "NATIVE-LOCK-P" "NATIVE-RECURSIVE-LOCK" "NATIVE-RECURSIVE-LOCK-P"
           "NOT-IMPLEMENTED" "RECURSIVE-LOCK" "RECURSIVE-LOCK-P" "RELEASE-LOCK" "RELEASE-RECURSIVE-LOCK" "SEMAPHORE"
           "SEMAPHOREP" "SIGNAL-IN-THREAD" "SIGNAL-SEMAPHORE" "START-MULTIPROCESSING" "THREAD" "THREAD-ALIVE-P"
           "THREAD-NAME" "THREAD-NATIVE-THREAD" "THREAD-YIELD" "THREADP" "TIMEOUT" "WAIT-ON-SEMAPHORE" "WARN-IN-THREAD"
           "WITH-LOCK-HELD" "WITH-RECURSIVE-LOCK-HELD" "WITH-TIMEOUT"))

(in-package "BORDEAUX-THREADS-2")

(define-condition bordeaux-threads-error (error) ())

(define-condition not-implemented (bordeaux-threads-error) ()
  (:documentation "An operation is missing on this Lisp. Nothing signals it here."))

(define-condition abnormal-exit (bordeaux-threads-error)
  ((cause :initarg :condition :reader abnormal-exit-condition))
  (:report (lambda (condition stream)
             (format stream "The thread has no values: ~A" (abnormal-exit-condition condition))))
  (:documentation "A thread that was joined had been ended by a condition, or was :TERMINATED."))

(defun implemented-p (operation &optional feature)
  "Return true: every OPERATION has every FEATURE."
  (declare (ignore operation feature))
  t)

(defun implemented-p* (operation &optional feature)
  "Return a feature expression that holds."
  (declare (ignore operation feature))
  '(:and))

;;; Threads

(defvar *default-special-bindings* '()
  "A (variable . form) for each binding that a new thread starts with. The first for a variable counts.")

(defstruct (trapped (:constructor trap (condition)) (:copier nil))
  "What a thread returns in place of its values when it has trapped a condition."
  (condition nil :type condition))

(defun make-thread (function &key name (initial-bindings *default-special-bindings*) trap-conditions)
  "Start a thread that makes INITIAL-BINDINGS and calls FUNCTION. With TRAP-CONDITIONS, a serious condition that it
does not handle ends only that thread, and JOIN-THREAD reports it."
  (bt:make-thread (if trap-conditions
                      (lambda () (handler-case (funcall function) (serious-condition (condition) (trap condition))))
                      function)
                  :name name :initial-bindings initial-bindings))

(defun join-thread (thread)
  "Wait for THREAD to end and return its values. Signal an ABNORMAL-EXIT if it did not return."
  (let ((values (handler-case (multiple-value-list (native:join-thread thread))
                  (native:join-thread-error (error)
                    (let ((cause (native:join-thread-error-cause error)))
                      (error 'abnormal-exit :condition (if (eq cause :aborted) :terminated cause)))))))
    (when (trapped-p (first values))
      (error 'abnormal-exit :condition (trapped-condition (first values))))
    (values-list values)))

(defun thread-native-thread (thread)
  "Return THREAD, which is native."
  (the thread thread))

(defun signal-in-thread (thread datum &rest arguments)
  "Have THREAD call SIGNAL."
  (apply #'interrupt-thread thread #'signal datum arguments))

(defun warn-in-thread (thread datum &rest arguments)
  "Have THREAD call WARN."
  (apply #'interrupt-thread thread #'warn datum arguments))

(defun error-in-thread (thread datum &rest arguments)
  "Have THREAD call ERROR."
  (apply #'interrupt-thread thread #'error datum arguments))

;;; Locks

(deftype native-lock () 'lock)
(deftype native-recursive-lock () 'recursive-lock)

(defun native-lock-p (object)
  "Return true if OBJECT is a lock."
  (lockp object))

(defun native-recursive-lock-p (object)
  "Return true if OBJECT is a recursive lock."
  (recursive-lock-p object))

(defun lock-native-lock (lock)
  "Return LOCK, which is native."
  (the lock lock))

(defun make-lock (&key name)
  "Return a new lock."
  (bt:make-lock name))

(defun make-recursive-lock (&key name)
  "Return a new lock that its owner can take again."
  (bt:make-recursive-lock name))

(defun acquire-lock (lock &key (wait t) timeout)
  "Take LOCK and return true. Return false if it is held and WAIT is false, or if TIMEOUT seconds pass first."
  (native:acquire-lock lock :timeout (if wait timeout 0)))

(defun acquire-recursive-lock (lock &key (wait t) timeout)
  "Like ACQUIRE-LOCK, for a lock that this thread may hold already."
  (bt::acquire-again lock (if wait timeout 0)))

(defun release-lock (lock)
  "Give LOCK back, and return it."
  (bt:release-lock lock)
  lock)

(defun release-recursive-lock (lock)
  "Undo one call of ACQUIRE-RECURSIVE-LOCK, and return LOCK."
  (bt:release-recursive-lock lock)
  lock)

;;; Atomic integers

(deftype word () '(unsigned-byte 64))

(defstruct (atomic-integer (:constructor make-atomic-integer (&key (value 0))) (:copier nil))
  "An unsigned word that threads can change at once."
  (value 0 :type word))

(defun atomic-integer-incf (integer &optional (delta 1))
  "Add DELTA to INTEGER, modulo the size of a word, and return the sum."
  (native:atomic-update (atomic-integer-value integer) (lambda (old) (ldb (byte 64 0) (+ old delta)))))

(defun atomic-integer-decf (integer &optional (delta 1))
  "Subtract DELTA from INTEGER, modulo the size of a word, and return the difference."
  (atomic-integer-incf integer (- delta)))

(defun atomic-integer-compare-and-swap (integer old new)
  "Make INTEGER hold NEW if it holds OLD, and return whether it did."
  (loop (let ((found (atomic-integer-value integer)))
          (cond ((/= found old) (return nil))
                ((eq (native:compare-and-swap (atomic-integer-value integer) found new) found) (return t))))))
