;;;; The first interface of bordeaux-threads, over FUNCL-THREADS. Its threads and locks are funcl's own.

(defpackage "BORDEAUX-THREADS"
  (:nicknames "BT")
  (:use "COMMON-LISP")
  (:local-nicknames ("NATIVE" "FUNCL-THREADS"))
  (:import-from "FUNCL-THREADS" "ALL-THREADS" "CONDITION-NOTIFY" "CONDITION-WAIT" "CURRENT-THREAD" "JOIN-THREAD" "LOCK"
                "MAKE-CONDITION-VARIABLE" "MAKE-SEMAPHORE" "SEMAPHORE" "THREAD" "THREAD-ALIVE-P" "THREAD-NAME"
                "THREAD-YIELD" "THREADP" "TIMEOUT" "WAIT-ON-SEMAPHORE" "WITH-TIMEOUT")
  (:export "*DEFAULT-SPECIAL-BINDINGS*" "*STANDARD-IO-BINDINGS*" "*SUPPORTS-THREADS-P*" "ACQUIRE-LOCK"
           "ACQUIRE-RECURSIVE-LOCK" "ALL-THREADS" "CONDITION-NOTIFY" "CONDITION-WAIT" "CURRENT-THREAD" "DESTROY-THREAD"
           "INTERRUPT-THREAD" "JOIN-THREAD" "LOCK" "LOCK-P" "MAKE-CONDITION-VARIABLE" "MAKE-LOCK" "MAKE-RECURSIVE-LOCK"
           "MAKE-SEMAPHORE" "MAKE-THREAD" "RECURSIVE-LOCK" "RECURSIVE-LOCK-P" "RELEASE-LOCK" "RELEASE-RECURSIVE-LOCK"
           "SEMAPHORE" "SEMAPHORE-P" "SIGNAL-SEMAPHORE" "START-MULTIPROCESSING" "THREAD" "THREAD-ALIVE-P" "THREAD-NAME"
           "THREAD-YIELD" "THREADP" "TIMEOUT" "WAIT-ON-SEMAPHORE" "WITH-LOCK-HELD" "WITH-RECURSIVE-LOCK-HELD"
           "WITH-TIMEOUT"))

(in-package "BORDEAUX-THREADS")

(pushnew :bordeaux-threads *features*)

;;; Threads

(defvar *supports-threads-p* t)

(defvar *default-special-bindings* '()
  "A (variable . form) for each binding that a new thread starts with. The first for a variable counts.")

(defparameter *standard-io-bindings*
  (list* '(*package* . (find-package "COMMON-LISP-USER"))
         '(*print-pprint-dispatch* . (copy-pprint-dispatch nil))
         '(*random-state* . (make-random-state t))
         '(*readtable* . (copy-readtable nil))
         (with-standard-io-syntax
           (mapcar (lambda (variable) `(,variable . ',(symbol-value variable)))
                   '(*print-array* *print-base* *print-case* *print-circle* *print-escape* *print-gensym*
                     *print-length* *print-level* *print-lines* *print-miser-width* *print-pretty* *print-radix*
                     *print-readably* *print-right-margin* *read-base* *read-default-float-format* *read-eval*
                     *read-suppress*))))
  "Bindings that give a thread the syntax of WITH-STANDARD-IO-SYNTAX, and a random state of its own.")

(defun start-multiprocessing ()
  "Do nothing: threads need no preparation."
  nil)

(defun call-with-bindings (bindings function)
  (let ((bindings (remove-duplicates bindings :key #'car :from-end t)))
    (progv (mapcar #'car bindings) (mapcar (lambda (binding) (eval (cdr binding))) bindings)
      (funcall function))))

(defun make-thread (function &key name (initial-bindings *default-special-bindings*))
  "Start a thread that evaluates and makes INITIAL-BINDINGS, and then calls FUNCTION."
  (check-type function (or function symbol))
  (native:make-thread #'call-with-bindings :arguments (list initial-bindings function)
                                           :name (string (or name "Anonymous thread"))))

(defun interrupt-thread (thread function &rest arguments)
  "Have THREAD apply FUNCTION to ARGUMENTS soon, and then go on. Return THREAD."
  (native:interrupt-thread thread (lambda () (apply function arguments)))
  thread)

(defun destroy-thread (thread)
  "Have THREAD, which is not the calling one, unwind and end. Return THREAD."
  (when (eq thread (current-thread))
    (error "~S cannot destroy itself." thread))
  (native:terminate-thread thread)
  thread)

;;; Locks

(defstruct (recursive-lock (:include lock) (:constructor %make-recursive-lock) (:copier nil))
  "A lock that counts how often its owner has taken it again."
  (depth 0 :type fixnum))

(defun make-lock (&optional name)
  "Return a new lock."
  (native:make-lock :name (and name (string name))))

(defun make-recursive-lock (&optional name)
  "Return a new lock that its owner can take again."
  (%make-recursive-lock :name (and name (string name))))

(defun lock-p (object)
  "Return true if OBJECT is a lock of either kind."
  (native:lockp object))

(defun acquire-lock (lock &optional (wait-p t))
  "Take LOCK and return true. Without WAIT-P, return false if it is held."
  (native:acquire-lock lock :timeout (if wait-p nil 0)))

(defun release-lock (lock)
  "Give LOCK back if this thread holds it, and return NIL. One whose CONDITION-WAIT was unwound does not."
  (when (native:holding-lock-p lock)
    (native:release-lock lock)))

(defun acquire-again (lock timeout)
  (if (native:holding-lock-p lock)
      (progn (incf (recursive-lock-depth lock)) t)
      (native:acquire-lock lock :timeout timeout)))

(defun acquire-recursive-lock (lock)
  "Take LOCK, which this thread may hold already, and return true."
  (acquire-again lock nil))

(defun release-recursive-lock (lock)
  "Undo one call of ACQUIRE-RECURSIVE-LOCK, and return NIL."
  (if (and (native:holding-lock-p lock) (plusp (recursive-lock-depth lock)))
      (progn (decf (recursive-lock-depth lock)) nil)
      (release-lock lock)))

(defmacro with-lock-held ((lock &key timeout) &body body)
  "Run BODY while holding LOCK. Return NIL instead if TIMEOUT seconds pass first."
  `(native:with-lock (,lock :timeout ,timeout) ,@body))

(defmacro with-recursive-lock-held ((lock &key timeout) &body body)
  "Like WITH-LOCK-HELD, for a lock that this thread may hold already."
  `(native:with-recursive-lock (,lock :timeout ,timeout) ,@body))

;;; Semaphores

(defun semaphore-p (object)
  "Return true if OBJECT is a semaphore."
  (native:semaphorep object))

(defun signal-semaphore (semaphore &key (count 1))
  "Add COUNT to the count of SEMAPHORE, and return true."
  (native:signal-semaphore semaphore count)
  t)
