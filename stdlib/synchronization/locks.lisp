;;;; Threads: locks, and waiting with a timeout.
;;;;
;;;; One word says whether a lock is held, by whom, and whether others may be waiting. So taking it and giving it
;;;; back are one instruction each, and no interrupt can come between taking it and recording the owner.

(in-package "FUNCL-INTERNALS")

;;; Waiting

(defun %deadline (timeout)
  "Return the time on the monotonic clock that is TIMEOUT seconds from now, or NIL if TIMEOUT is NIL."
  (declare (type (or null real) timeout))
  (and timeout (+ (%os-clock 1) (ceiling (* (rational timeout) 1000000)))))

(defvar *deadline-keeper* nil
  "Within WITH-DEADLINE, a function that returns the microseconds that are left, and signals if there are none.")

(defun %wait-length (deadline)
  "Return how many microseconds a wait that ends at DEADLINE may take before it looks again, or NIL for any number."
  (let ((left (and deadline (max 0 (min (- deadline (%os-clock 1)) most-positive-fixnum))))
        (keeper (and *interrupts-enabled* *deadline-keeper*)))
    (let ((allowed (and keeper (not (eql left 0)) (funcall keeper))))
      (if (and left allowed) (min left allowed) (or left allowed)))))

(defun %wait-until (deadline instance expected)
  "Sleep for a while if the first slot of INSTANCE holds EXPECTED. Return false instead if DEADLINE has passed."
  (let ((microseconds (%wait-length deadline))
        (thread (current-thread)))
    (unless (eql microseconds 0)
      (setf (thread-awaited thread) instance)
      (%wait instance expected microseconds)
      (setf (thread-awaited thread) nil)
      t)))

(defmacro %passing-on-wakeup ((instance) &body body)
  "Run BODY, which waits on INSTANCE. Unless it returns true, wake another thread, since this one may have been
woken in its place."
  (with-gensyms (result)
    `(let ((,result nil))
       (unwind-protect (setq ,result (progn ,@body))
         (unless ,result
           (%wake ,instance 1))))))

;;; Locks

(defconstant +lock-spins+ 100
  "How often a thread looks at a lock that is held before it sleeps.")

(defstruct (lock (:constructor %make-lock (name)) (:copier nil) (:predicate lockp))
  "Something that one thread at a time can hold."
  ;; NIL, the owner, or the owner's contended mark.
  (holder nil)
  (name nil :type (or null string)))

(declaim (ftype (function * (values lock &optional)) make-lock))

(defun make-lock (&key name)
  "Return a new lock that no thread holds."
  (%make-lock name))

(define-inline lock-owner (lock)
  "Return the thread that holds LOCK, or NIL."
  (let ((holder (lock-holder lock)))
    (if (consp holder) (car holder) holder)))

(define-inline holding-lock-p (lock)
  "Return true if this thread holds LOCK."
  (eq (lock-owner lock) (current-thread)))

(defun %recursive-lock-error (lock)
  (%lock-error lock "~S already holds ~S, so it would wait for itself."))

(defun %lock-error (lock control)
  (error 'lock-error :lock lock :format-control control :format-arguments (list (current-thread) lock)))

(defun %sleep-for-lock (lock deadline)
  "A thread that has slept cannot know whether others still do, so it takes the lock as contended."
  (let ((own-mark (thread-contended-mark (current-thread))))
    (%passing-on-wakeup (lock)
      (do ((holder (lock-holder lock) (lock-holder lock)))
          ((and (null holder) (null (compare-and-swap (lock-holder lock) nil own-mark)))
           t)
        (cond ((threadp holder) (compare-and-swap (lock-holder lock) holder (thread-contended-mark holder)))
              ((and holder (not (%wait-until deadline lock holder))) (return nil)))))))

(defun %acquire-held-lock (lock timeout)
  (declare (type lock lock))
  (cond ((and timeout (<= timeout 0)) nil)
        ((holding-lock-p lock) (%recursive-lock-error lock))
        ((dotimes (spin +lock-spins+ nil)
           (when (and (null (lock-holder lock)) (null (compare-and-swap (lock-holder lock) nil (current-thread))))
             (return t))))
        (t (%sleep-for-lock lock (%deadline timeout)))))

(define-inline %acquire-lock (lock timeout)
  (or (null (compare-and-swap (lock-holder lock) nil (current-thread)))
      (%acquire-held-lock lock timeout)))

(defun acquire-lock (lock &key timeout)
  "Wait until no thread holds LOCK, take it, and return true. Return false if TIMEOUT seconds pass first."
  (declare (type (or null real) timeout))
  (%acquire-lock lock timeout))

(define-inline %release-lock (lock)
  "Give LOCK back if this thread holds it, and return whether it did. No poll comes before that is done."
  (let* ((thread (current-thread))
         (holder (compare-and-swap (lock-holder lock) thread nil)))
    (cond ((eq holder thread) t)
          ((eq holder (thread-contended-mark thread))
           (setf (lock-holder lock) nil)
           (%wake lock 1)
           t))))

(defun release-lock (lock)
  "Give back LOCK, which this thread holds, and return NIL."
  (unless (%release-lock lock)
    (%lock-error lock "~S cannot release ~S, which it does not hold.")))

(defmacro with-lock ((lock &key timeout) &body body)
  "Run BODY while holding LOCK, and return its values. Return NIL instead if TIMEOUT seconds pass first."
  (with-gensyms (held seconds)
    `(let ((,held (the lock ,lock))
           (,seconds ,timeout))
       (if (holding-lock-p ,held)
           (%acquire-held-lock ,held ,seconds)
           (unwind-protect (when (%acquire-lock ,held ,seconds)
                             (locally ,@body))
             (%release-lock ,held))))))

(defmacro with-recursive-lock ((lock &key timeout) &body body)
  "Like WITH-LOCK, but if this thread holds LOCK already, just run BODY."
  (with-gensyms (held seconds outer-p)
    `(let* ((,held (the lock ,lock))
            (,seconds ,timeout)
            (,outer-p (holding-lock-p ,held)))
       (unwind-protect (when (or ,outer-p (%acquire-lock ,held ,seconds))
                         (locally ,@body))
         (unless ,outer-p
           (%release-lock ,held))))))

;;; The library's definitions

(defvar *definition-lock* (%make-lock "definitions")
  "Held while a class, a generic function or a package changes, and while a cache of them is filled.")

(defun call-with-definition-lock (function)
  (declare (type function function))
  (with-recursive-lock (*definition-lock*)
    (funcall function)))

(defmacro with-definition-lock (&body body)
  `(call-with-definition-lock (lambda () ,@body)))

(defun call-atomically (function)
  (declare (type function function))
  (with-definition-lock (without-interrupts (funcall function))))

(defmacro with-atomic-definition (&body body)
  "Run BODY under the definition lock and without interrupts. It must run no code of the program's."
  `(call-atomically (lambda () ,@body)))

(defun %guarded-definition (guard name lambda-list body)
  (multiple-value-bind (forms declarations documentation) (%parse-body body t)
    `(defun ,name ,lambda-list
       ,@(and documentation (list documentation))
       ,@declarations
       (,guard (block ,(%block-name name) ,@forms)))))

(defmacro defun-exclusive (name lambda-list &body body)
  "Define a function whose body runs under the definition lock."
  (%guarded-definition 'with-definition-lock name lambda-list body))

(defmacro defun-atomic (name lambda-list &body body)
  "Define a function whose body runs as that of WITH-ATOMIC-DEFINITION does."
  (%guarded-definition 'with-atomic-definition name lambda-list body))
