;;;; Threads: the object that stands for one, and the functions that others ask it to run.
;;;;
;;;; An interrupt runs at a poll: on entering a function that makes calls, or on going round a loop.

(in-package "FUNCL-INTERNALS")

(defstruct (thread (:constructor %make-thread (name id)) (:copier nil) (:predicate threadp))
  "A thread of this process."
  ;; Those who join it wait on this slot.
  (state :running :type (member :running :returned :aborted))
  (name nil :type (or null string))
  ;; What the runtime calls it, or NIL until it has started.
  (id nil :type (or null fixnum))
  ;; The functions that it has been asked to run, latest first, and those that it has taken, earliest first.
  (interrupts '() :type list)
  (taken-interrupts '() :type list)
  ;; A list of the thread. A lock holds that in place of the thread while others may be waiting for it.
  (contended-mark '() :type list)
  ;; The lock, condition variable, semaphore or thread that it sleeps on, or NIL.
  (awaited nil :type (or null structure-object))
  ;; True if C started it, so that it cannot be unwound.
  (foreign-p nil :type boolean)
  ;; Its values, or a list of the condition that ended it.
  (results '() :type list))

(defun %new-thread (name id)
  (let ((thread (%make-thread name id)))
    (setf (thread-contended-mark thread) (list thread))
    thread))

(declaim (type thread *main-thread* *current-thread*))

(defvar *main-thread* (%new-thread "main" 1) "The thread that the process starts with.")

(defvar *current-thread* *main-thread* "The running thread. Every other thread binds it.")

(defvar *later-threads* '() "The other threads that have not ended, latest first.")

(defvar *interrupts-enabled* t "False while the running thread puts its interrupts off.")

(declaim (type list *collection-hooks*))

(defvar *collection-hooks* '()
  "The functions that run after a full collection that met a weak pointer, as interrupts of the thread that collected.
So they must not wait for a lock that a thread can hold while it takes interrupts.")

(defvar *hooked-collection-count* 0 "The count of full collections when the hooks were last made to run.")

(defun add-collection-hook (function)
  "Have FUNCTION among the *COLLECTION-HOOKS*."
  (declare (type function function))
  (atomic-update *collection-hooks* (lambda (hooks) (if (%memq function hooks) hooks (cons function hooks)))))

(define-inline current-thread ()
  "Return the thread that calls this."
  (%truly-the thread (%symbol-value '*current-thread*)))

(defun main-thread ()
  "Return the thread that the process started with."
  *main-thread*)

(define-inline %interrupts-waiting-p ()
  (let ((thread (current-thread)))
    (or (thread-interrupts thread) (thread-taken-interrupts thread))))

(define-inline %run-any-interrupts ()
  (when (%interrupts-waiting-p)
    (%run-interrupts)))

(defun %run-interrupts-now ()
  (let ((*interrupts-enabled* t))
    (%run-interrupts)))

(defmacro %with-interrupt-state (enabled &body body)
  `(let ((*interrupts-enabled* ,enabled))
     (%run-any-interrupts)
     (locally ,@body)))

(defmacro without-interrupts (&body body)
  "Run BODY, and put off the interrupts of this thread until it ends. Within BODY, (WITH-LOCAL-INTERRUPTS form...)
runs forms as they would run outside it."
  (with-gensyms (outside)
    ;; A protected form starts with a poll, so the binding comes before it. Then this is safe as a cleanup's first form.
    `(let ((,outside *interrupts-enabled*)
           (*interrupts-enabled* nil))
       (unwind-protect (macrolet ((with-local-interrupts (&body forms)
                                    (list* '%with-interrupt-state ',outside forms)))
                         (locally ,@body))
         (when (and ,outside (%interrupts-waiting-p))
           (%run-interrupts-now))))))

(defmacro with-interrupts (&body body)
  "Run BODY with interrupts enabled, also within WITHOUT-INTERRUPTS or an interrupt."
  `(%with-interrupt-state t ,@body))

(defun %take-interrupt (thread)
  (unless (thread-taken-interrupts thread)
    (setf (thread-taken-interrupts thread) (%reverse-list (atomic-exchange (thread-interrupts thread) '()))))
  (pop (thread-taken-interrupts thread)))

(defun %queue-runtime-interrupts ()
  "Add to the interrupts of this thread what a signal or a collection asks for."
  (let* ((thread (current-thread))
         (count (%full-collection-count)))
    (do () ((not (eq thread *main-thread*)))
      (let ((signal (or (%take-signal) (return))))
        (atomic-push (lambda () (obey-signal signal)) (thread-interrupts thread))))
    (when (and *collection-hooks* (not (eq count *hooked-collection-count*)))
      (setq *hooked-collection-count* count)
      (dolist (hook *collection-hooks*)
        (atomic-push hook (thread-interrupts thread))))))

(defun %run-interrupts ()
  "Run the interrupts of this thread, in the order in which they came, unless it puts them off."
  (let ((*interrupts-enabled* nil))
    (%queue-runtime-interrupts))
  (when *interrupts-enabled*
    (without-interrupts
      (do ((function (%take-interrupt (current-thread)) (%take-interrupt (current-thread))))
          ((null function))
        (funcall function)))))
