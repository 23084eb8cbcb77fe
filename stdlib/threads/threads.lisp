;;;; Threads: starting, joining, interrupting and ending them.

(in-package "FUNCL-INTERNALS")

(defvar *thread-list-lock* (make-lock :name "threads"))

(defvar *thread-tag* nil "In a thread that MAKE-THREAD started, the catch tag that ends it.
It takes NIL, or a list of :RETURNED and the values.")

(defconstant +exit-patience+ 2
  "How many seconds the main thread gets to begin its exit when another thread calls EXIT, and how many the other
threads get to unwind.")

(defun all-threads ()
  "Return a fresh list of the threads that have not ended, oldest first."
  (cons *main-thread* (reverse *later-threads*)))

(defun thread-alive-p (thread)
  "Return true if THREAD has not ended."
  (eq (thread-state thread) :running))

(defun thread-yield ()
  "Offer this thread's processor to another thread."
  (%yield))

(defun processor-count ()
  "Return the number of processors that this process may use."
  (%processor-count))

;;; Beginning and ending

(defun enlist-thread (thread)
  (with-lock (*thread-list-lock*)
    (share-standard-streams)
    (setf *thread-unwinder* #'unwind-other-threads)
    (push thread *later-threads*)))

(defun delist-thread (thread state)
  (with-lock (*thread-list-lock*)
    (setf *later-threads* (remove thread *later-threads* :count 1)))
  (setf (thread-interrupts thread) '()
        (thread-state thread) state)
  (%wake thread most-positive-fixnum))

(defun become-thread (thread)
  "Make THREAD stand for the calling thread. An interrupt that came before it had its name is not lost."
  (%bind-for-thread '*current-thread* thread)
  (%bind-for-thread '*recent-hash-entry* 0)
  (atomic-exchange (thread-id thread) (%thread-id)))

(defun end-thread-by-error (condition)
  "Report CONDITION and end this thread alone, so that a session on a terminal goes on."
  (report-unhandled-error condition)
  (setf (thread-results (current-thread)) (list condition))
  (abort-thread))

(defun exit-through-main-thread (code)
  "Have the main thread unwind and exit. End the process from here if it does not respond."
  (let ((heard (make-semaphore)))
    (interrupt-thread *main-thread* (lambda ()
                                      (signal-semaphore heard)
                                      (unless *exiting-thread*
                                        (exit code))))
    (unless (or *exiting-thread* (wait-on-semaphore heard :timeout +exit-patience+) *exiting-thread*)
      (end-process code))))

(defun unwind-other-threads ()
  "Have the threads that MAKE-THREAD started unwind, also those that they start meanwhile, and wait for a time."
  (let ((deadline (%deadline +exit-patience+))
        (asked (list (current-thread))))
    (loop for threads = (loop for thread in (reverse *later-threads*)
                              unless (or (thread-foreign-p thread) (%memq thread asked))
                                collect thread)
          while (and threads (< (%os-clock 1) deadline))
          do (dolist (thread threads)
               (push thread asked)
               (send-interrupt thread #'abort-thread))
             (dolist (thread threads)
               (loop while (and (thread-alive-p thread) (%wait-until deadline thread :running)))))))

(defun run-thread (thread function debugger)
  "It takes interrupts only within FUNCTION, so that none can skip the end."
  (%bind-for-thread '*interrupts-enabled* nil)
  (become-thread thread)
  (let* ((state :aborted)
         (code (call-catching-exit
                (lambda ()
                  (let ((*thread-tag* (list 'thread))
                        (*debugger* debugger))
                    (let ((outcome (catch *thread-tag*
                                     (with-simple-restart (abort "End ~S." thread)
                                       (cons :returned (multiple-value-list (with-interrupts (funcall function))))))))
                      (when outcome
                        (setf (thread-results thread) (rest outcome)
                              state :returned))))))))
    (when code
      (exit-through-main-thread code))
    (delist-thread thread state)))

(defun make-thread (function &key name arguments)
  "Start a thread that applies FUNCTION to ARGUMENTS, and return it. It sees the global values of variables."
  (declare (type (or function symbol) function) (type list arguments))
  (let* ((thread (%new-thread name nil))
         (debugger (if *session-on-terminal-p* 'end-thread-by-error 'report-error-and-exit))
         (result (without-interrupts
                   (enlist-thread thread)
                   (let ((result (%start-thread
                                  (lambda () (run-thread thread (lambda () (apply function arguments)) debugger)))))
                     (if (minusp result)
                         (delist-thread thread :aborted)
                         (atomic-exchange (thread-id thread) result))
                     result))))
    (when (minusp result)
      (error 'thread-refused :thread thread :format-control "Cannot start a thread: ~A."
                             :format-arguments (list (%os-error-message (- result)))))
    thread))

(defun %attach-thread ()
  "Make a thread that C started known, when it first calls back."
  (let ((thread (%new-thread "foreign" nil)))
    (setf (thread-foreign-p thread) t)
    (become-thread thread)
    (without-interrupts (enlist-thread thread))))

(defun %detach-thread ()
  (%bind-for-thread '*interrupts-enabled* nil)
  (delist-thread (current-thread) :returned))

(defun join-thread (thread &key timeout (default nil default-p))
  "Wait until THREAD has ended, and return its values. If it was aborted, or TIMEOUT seconds pass first, return
DEFAULT and the cause, or without DEFAULT signal a JOIN-THREAD-ERROR."
  (declare (type thread thread))
  (when (eq thread (current-thread))
    (signal-thread-error thread "~S cannot wait for its own end." thread))
  (loop with deadline = (%deadline timeout)
        while (and (thread-alive-p thread) (%wait-until deadline thread :running)))
  (let ((state (thread-state thread)))
    (if (eq state :returned)
        (values-list (thread-results thread))
        (let ((cause (if (eq state :running) :timeout (or (first (thread-results thread)) :aborted))))
          (cond (default-p (values default cause))
                ;; Exit has ended both threads, so this is no failure of the program's.
                ((and *exiting-thread* *thread-tag* (eq cause :aborted)) (abort-thread))
                (t (error 'join-thread-error :thread thread :cause cause)))))))

;;; Interrupting

(defun send-interrupt (thread function)
  (let ((id (without-interrupts
              (atomic-push function (thread-interrupts thread))
              (let ((id (thread-id thread)))
                (when id (%interrupt-thread id))
                id))))
    (loop while (and id (%end-system-call id))
          do (%os-sleep 50))))

(defun interrupt-thread (thread function)
  "Have THREAD call FUNCTION soon, with its interrupts put off, and then go on with what it was doing. A thread
that is in C does so when it returns to Lisp."
  (declare (type thread thread) (type (or function symbol) function))
  (unless (thread-alive-p thread)
    (signal-thread-error thread "~S cannot be interrupted, because it has ended." thread))
  (send-interrupt thread (%coerce-to-function function))
  (%run-any-interrupts)
  nil)

(defun abort-thread ()
  "Unwind this thread and end it, without values."
  (unless *thread-tag*
    (signal-thread-error (current-thread) "~S cannot be ended, because MAKE-THREAD did not start it."
                         (current-thread)))
  (throw *thread-tag* nil))

(defun terminate-thread (thread)
  "Have THREAD unwind and end soon, unless it has ended."
  (declare (type thread thread))
  (when (eq thread *main-thread*)
    (signal-thread-error thread "~S ends only with the process. Call FUNCL:EXIT instead." thread))
  (when (thread-alive-p thread)
    (send-interrupt thread #'abort-thread)
    (%run-any-interrupts))
  nil)
