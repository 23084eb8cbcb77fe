;;;; Other programs: connecting and starting one.

(in-package "FUNCL-INTERNALS")

(defconstant +not-executable-format+ 8 "A Linux error number.")

;;; Connecting. These return the stream whose descriptor the program gets.

(defun connect-file (process file &rest options)
  (let ((stream (apply #'open (or file (%parse-native-namestring "/dev/null")) options)))
    (push stream (process-temporaries process))
    (share-descriptor-stream stream)
    stream))

(defun connect-input (process specifier)
  (etypecase specifier
    ((or null string pathname) (connect-file process specifier))
    ((eql t) (connect-input-stream process *stdin*))
    ((eql :stream) (make-pipe process nil (lambda (pipe) (setf (process-input process) pipe))))
    (stream (connect-input-stream process specifier))))

(defun connect-output-stream (process stream)
  (let ((target (underlying-stream (check-output-stream stream) :output)))
    (cond ((typep target 'descriptor-stream)
           (with-descriptor-lock (target) (begin-writing target))
           (share-descriptor-stream target)
           target)
          (t (make-pipe process t (lambda (pipe)
                                    (setf (process-gathered process)
                                          (append (process-gathered process) (list (cons pipe target))))))))))

(defun connect-output (process specifier if-exists ours)
  "OURS is *STDOUT* or *STDERR*, whichever the program is to have in this way."
  (etypecase specifier
    ((or null string pathname)
     (connect-file process specifier :direction :output :if-exists (if specifier if-exists :append)
                                     :if-does-not-exist :create))
    ((eql t) (connect-output-stream process ours))
    ((eql :stream) (make-pipe process t (lambda (pipe)
                                          (if (eq ours *stdout*)
                                              (setf (process-output process) pipe)
                                              (setf (process-error process) pipe)))))
    (stream (connect-output-stream process specifier))))

(defun same-destination-p (error output connection)
  "Return true if the specifier ERROR leads where OUTPUT does, for which the program gets CONNECTION."
  (typecase error
    ((eql :output) t)
    ((or string pathname) (%os-same-file-p (system-file-name error) (live-descriptor connection)))
    (stream (and (streamp output) (eq (underlying-stream error :output) (underlying-stream output :output))))))

(defun flush-earlier-output (descriptors)
  "Write out each standard stream that leads where one of DESCRIPTORS does."
  (dolist (stream (list *stdout* *stderr*))
    (when (and (descriptor-live-p stream) (member (descriptor-number stream) descriptors :test #'%os-same-file-p))
      (flush-descriptor-stream stream))))

;;; Starting

(defun environment-strings (environment)
  (if (eq environment t)
      t
      (loop for (name . value) in environment
            collect (concatenate 'string name "=" value))))

(defun find-in-path (name directory)
  "Return the file that the command NAME means to a program that starts in DIRECTORY."
  (flet ((executable-p (file)
           (let ((file (if (and directory (char/= (char file 0) #\/)) (concatenate 'string directory "/" file) file))
                 (may-execute 1))
             (and (eq (file-status-kind (%os-status file t)) :regular)
                  (with-foreign-string (pointer file) (zerop (system-call :access pointer may-execute)))))))
    (or (and (not (find #\/ name))
             (loop for folder in (split-at-character (or (%getenv "PATH") "/bin:/usr/bin") #\:)
                   for file = (concatenate 'string (if (string= folder "") "." folder) "/" name)
                   when (executable-p file)
                     return file))
        name)))

(defun spawn-process (process command environment directory descriptors)
  "As with execvp(3), a file that the system cannot run is a script for the shell."
  (note-input :program nil)
  (flet ((spawn (command)
           (without-interrupts
             (let ((result (retrying-open (%os-spawn command environment directory descriptors))))
               (when (plusp result)
                 (setf (process-pid process) result)
                 ;; Asking whether it runs is what reaps it.
                 (close-when-dropped process :open-test #'process-running-p :closer #'identity))
               result))))
    (let ((result (spawn command)))
      (when (= result (- +not-executable-format+))
        (setf result (spawn (list* "/bin/sh" "--" (find-in-path (first command) directory) (rest command)))))
      (check-process-result process "run" result))))

(defun run-program (program arguments &key (wait t) input output (error :output) (if-output-exists :supersede)
                                        (if-error-exists :supersede) directory (environment t)
                                        (external-format :default))
  "Start PROGRAM, which is looked for in PATH, with the strings ARGUMENTS. Return its process, once it has ended
if WAIT is true. Each of INPUT, OUTPUT and ERROR is NIL for none, T for ours, a file, a stream, or :STREAM for a
pipe. ERROR may be :OUTPUT too. ENVIRONMENT is an association list of strings."
  (declare (type (or string pathname) program) (type list arguments) (type (or list (eql t)) environment)
           (type (member :supersede :append :error) if-output-exists if-error-exists))
  (let* ((command (loop for word in (cons program arguments)
                        collect (if (pathnamep word) (%native-namestring word) (%simple-string (the string word)))))
         (process (make-process (first command) (text-format-designator (parse-external-format external-format)))))
    (abandoning-on-unwind (process)
      (let* ((in (connect-input process input))
             (out (connect-output process output if-output-exists *stdout*))
             (err (if (same-destination-p error output out)
                      out
                      (connect-output process error if-error-exists *stderr*)))
             (descriptors (mapcar #'live-descriptor (list in out err))))
        (flush-earlier-output (rest descriptors))
        (spawn-process process command (environment-strings environment) (and directory (system-file-name directory))
                       descriptors)
        ;; A stream that nothing else refers to must not be collected before this.
        (mapc #'descriptor-live-p (list in out err)))
      (close-temporaries process nil)
      (when (process-feed process)
        (start-helper process "program input" #'feed-process))
      (cond (wait (when (process-input process)
                    (close (process-input process)))
                  (process-wait process))
            ((process-gathered process) (start-helper process "program output" #'await-process)))
      process)))
