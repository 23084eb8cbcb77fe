;;;; Other programs: the object that stands for one, and what the system says of it.

(in-package "FUNCL-INTERNALS")

(defconstant +no-such-child+ 10 "A Linux error number.")
(defconstant +sigkill+ 9)
(defconstant +sigterm+ 15)

(defstruct (process (:constructor make-process (name external-format)) (:copier nil) (:predicate nil))
  "A program that RUN-PROGRAM has started."
  (name "" :type string :read-only t)
  (external-format :default :read-only t)
  (generation *process-generation* :type fixnum :read-only t)
  ;; 0 until it has started, and NIL in a saved image.
  (pid 0 :type (or null fixnum))
  (input nil :type (or null descriptor-stream))
  (output nil :type (or null descriptor-stream))
  (error nil :type (or null descriptor-stream))
  ;; What waitpid(2) said when it ended, or a negated error number.
  (ending nil :type (or null fixnum))
  ;; Held, with interrupts put off, by what must not use its id or the descriptor of a pipe once that is free again.
  (lock (make-lock) :type lock :read-only t)
  ;; Our ends of the pipes that it writes to.
  (outlets '() :type list)
  ;; (pipe . stream) for each output that is copied to a Lisp stream at the end, and what is held while that is done.
  (gathered '() :type list)
  (delivery-lock (make-lock) :type lock :read-only t)
  ;; The streams that only it needs, until it has started.
  (temporaries '() :type list)
  ;; The pipe through which a thread feeds it a Lisp stream, that stream, and the error that the thread has met.
  (feed nil :type (or null descriptor-stream))
  (source nil :type (or null stream))
  (failure nil :type (or null condition))
  ;; The threads that serve it.
  (helpers '() :type list))

(defmethod print-object ((process process) stream)
  (print-unreadable-object (process stream :type t)
    (format stream "~S ~D" (process-name process) (process-pid process))))

(defun check-process-result (process action result)
  (when (typep result '(integer * -1))
    (error "Cannot ~A the program ~S: ~A." action (process-name process) (%os-error-message (- result))))
  result)

(defmacro with-process-lock ((process) &body body)
  `(without-interrupts (with-recursive-lock ((process-lock ,process)) ,@body)))

(defun process-running-p (process)
  "Return true if PROCESS runs. If it has just ended, reap it."
  (with-process-lock (process)
    (not (or (process-ending process)
             (setf (process-ending process) (if (eql (process-generation process) *process-generation*)
                                                (%os-reap (process-pid process))
                                                (- +no-such-child+)))))))

(defun signal-process (process signal)
  "Return what %OS-KILL does, or NIL if PROCESS has ended."
  (with-process-lock (process)
    (and (process-running-p process) (%os-kill (process-pid process) signal))))

(defun start-helper (process name function)
  "Have a thread call FUNCTION on PROCESS, until that has been seen to end."
  (without-interrupts
    (push (make-thread function :name name :arguments (list process)) (process-helpers process))))
