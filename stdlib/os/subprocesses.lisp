;;;; The FUNCL package: running other programs.

(in-package "FUNCL-INTERNALS")

(defstruct (process (:constructor make-process (name external-format)) (:copier nil) (:predicate nil))
  "A program that RUN-PROGRAM has started."
  (name "" :type string :read-only t)
  (external-format :default :read-only t)
  (pid 0 :type fixnum)
  (input nil :type (or null descriptor-stream))
  (output nil :type (or null descriptor-stream))
  (error nil :type (or null descriptor-stream))
  ;; What waitpid(2) said when it ended.
  (ending nil :type (or null fixnum))
  ;; (file . stream) for each output that is gathered in a file, and copied to a Lisp stream at the end.
  (gathered '() :type list))

(defmethod print-object ((process process) stream)
  (print-unreadable-object (process stream :type t)
    (format stream "~S ~D" (process-name process) (process-pid process))))

(defun check-process-result (process action result)
  (when (typep result '(integer * -1))
    (error "Cannot ~A the program ~S: ~A." action (process-name process) (%os-error-message (- result))))
  result)

;;; Connecting

(defun process-stream (process descriptor input-p output-p)
  (configure-descriptor-stream
   (allocate-descriptor-stream descriptor (format nil "a stream of the program ~A" (process-name process)))
   input-p output-p :default (process-external-format process)))

(defun copy-stream-contents (from to)
  (let* ((binary-p (notevery (lambda (stream) (subtypep (stream-element-type stream) 'character))
                             (list from to)))
         (buffer (make-array 4096 :element-type (if binary-p '(unsigned-byte 8) 'character))))
    (loop for count = (read-sequence buffer from)
          while (plusp count)
          do (write-sequence buffer to :end count))))

(defun connect-pipe (process number)
  "Return the child's end of a new pipe for its descriptor NUMBER, and give PROCESS ours."
  (destructuring-bind (reader writer)
      (loop for descriptor in (check-process-result process "make a pipe for" (%os-pipe))
            for input-p in '(t nil)
            collect (process-stream process descriptor input-p (not input-p)))
    (ecase number
      (0 (setf (process-input process) writer) reader)
      (1 (setf (process-output process) reader) writer)
      (2 (setf (process-error process) reader) writer))))

(defun connect-lisp-stream (process number stream)
  "Return a stream on a file that stands in for STREAM, which has no descriptor."
  (let ((file (process-stream process (check-process-result process "make a file for" (%os-memory-file)) t t)))
    (cond ((zerop number)
           (copy-stream-contents stream file)
           (file-position file 0))
          (t (push (cons file stream) (process-gathered process))))
    file))

(defun connect-descriptor (process number specifier if-exists)
  "Return the stream whose descriptor becomes the child's NUMBER, and true if that is its only use."
  (flet ((open-file (pathname if-exists)
           (values (open pathname :direction (if (zerop number) :input :output) :if-exists if-exists
                                  :if-does-not-exist (if (zerop number) :error :create))
                   t)))
    (etypecase specifier
      (null (open-file (%parse-native-namestring "/dev/null") :append))
      ((eql t) (connect-descriptor process number (nth number (list *stdin* *stdout* *stderr*)) nil))
      ((eql :stream) (values (connect-pipe process number) t))
      ((or string pathname) (open-file specifier if-exists))
      (synonym-stream (connect-descriptor process number (synonym-target specifier) nil))
      (descriptor-stream (share-descriptor-stream specifier)
                         specifier)
      (stream (values (connect-lisp-stream process number specifier) (zerop number))))))

(defun environment-strings (environment)
  (if (eq environment t)
      t
      (loop for (name . value) in environment
            collect (concatenate 'string name "=" value))))

(defun run-program (program arguments &key (wait t) input output (error :output) (if-output-exists :supersede)
                                        (if-error-exists :supersede) directory (environment t)
                                        (external-format :default))
  "Start PROGRAM, which is looked for in PATH, with the strings ARGUMENTS. Return its process, once it has ended
if WAIT is true. Each of INPUT, OUTPUT and ERROR is NIL for none, T for ours, a file, a stream, or :STREAM for a
pipe. ERROR may be :OUTPUT too. ENVIRONMENT is an association list of strings."
  (declare (type (or string pathname) program) (type list arguments) (type (or list (eql t)) environment)
           (type (member :supersede :append :error) if-output-exists if-error-exists))
  (parse-external-format external-format)
  (let* ((command (loop for word in (cons program arguments)
                        collect (if (pathnamep word) (%native-namestring word) (%simple-string (the string word)))))
         (process (make-process (first command) external-format))
         (temporaries '()))
    (flet ((connect (number specifier if-exists)
             (multiple-value-bind (stream temporary-p) (connect-descriptor process number specifier if-exists)
               (when temporary-p
                 (push stream temporaries)
                 (share-descriptor-stream stream))
               (live-descriptor stream))))
      (unwind-protect
           (let* ((in (connect 0 input nil))
                  (out (connect 1 output if-output-exists))
                  (err (if (or (eq error :output) (and (streamp error) (eq error output)))
                           out
                           (connect 2 error if-error-exists))))
             (setf (process-pid process)
                   (check-process-result process "run"
                                         (%os-spawn command (environment-strings environment)
                                                    (and directory (system-file-name directory))
                                                    (list in out err)))))
        (dolist (stream temporaries)
          (close stream :abort (zerop (process-pid process))))
        (when (zerop (process-pid process))
          (process-close process))))
    (if wait (process-wait process) process)))

;;; Following

(defun note-process-ending (process block-p)
  "Return the status with which PROCESS ended, or NIL if it runs and BLOCK-P is false."
  (unless (process-ending process)
    (setf (process-ending process)
          (loop for result = (%os-wait (process-pid process) block-p)
                unless (eql result (- +interrupted+))
                  return (check-process-result process "wait for" result)))
    (when (process-ending process)
      (loop for (file . stream) in (reverse (shiftf (process-gathered process) '()))
            do (with-open-stream (file file)
                 (file-position file 0)
                 (copy-stream-contents file stream)))))
  (process-ending process))

(defun process-wait (process)
  "Wait until PROCESS has ended, and return it."
  (note-process-ending process t)
  process)

(defun process-status (process)
  "Return :RUNNING; or :EXITED and the exit code of PROCESS; or :SIGNALED and the signal that ended it."
  (let ((ending (note-process-ending process nil)))
    (cond ((null ending) :running)
          ((zerop (ldb (byte 7 0) ending)) (values :exited (ldb (byte 8 8) ending)))
          (t (values :signaled (ldb (byte 7 0) ending))))))

(defun process-exit-code (process)
  "Return the exit code of PROCESS, 128 more than the signal that ended it, or NIL if it runs."
  (multiple-value-bind (status number) (process-status process)
    (if (eq status :signaled) (+ 128 number) number)))

(defun process-kill (process &optional (signal 15))
  "Send SIGNAL to PROCESS, and return true, unless it has ended."
  (declare (type (integer 0 64) signal))
  (unless (note-process-ending process nil)
    (check-process-result process "signal" (%os-kill (process-pid process) signal))
    t))

(defun process-close (process)
  "Close the streams that lead to PROCESS, and return it."
  (dolist (stream (list* (process-input process) (process-output process) (process-error process)
                         (mapcar #'car (shiftf (process-gathered process) '())))
                  process)
    (when stream
      (close stream))))
