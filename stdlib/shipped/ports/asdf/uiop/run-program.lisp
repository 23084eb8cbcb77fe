;;;; The port of UIOP/RUN-PROGRAM.

(defun %system (command &rest options &key &allow-other-keys)
  "Run COMMAND in the shell, and return its exit code."
  (wait-process (apply 'launch-program (%normalize-system-command command) options)))

(:at-end (in-package :uiop/run-program))

(defun %passed-on-p (specifier direction)
  "Return true if SPECIFIER is a stream for FUNCL:RUN-PROGRAM to connect. That is any but one that takes characters
and has no descriptor, to which they are copied here as they come."
  (and (streamp specifier)
       (or (eq direction :input)
           (typep (funcl-internals::underlying-stream specifier :output) 'funcl-internals::descriptor-stream)
           (not (subtypep (stream-element-type specifier) 'character)))))

(defun %run-to-end (command options activity)
  "Launch COMMAND, call any ACTIVITY on its one pipe, and wait. Return the exit code and the PROCESS-INFO."
  (let ((process nil))
    (funcl-internals::abandoning-on-unwind (process)
      (let ((process-info (apply 'launch-program command :on-start (lambda (started) (setf process started)) options)))
        (when activity
          (funcall activity (or (funcl:process-output process) (funcl:process-input process)
                                (funcl:process-error process))))
        (funcl:process-close process)
        (values (wait-process process-info) process-info)))))

(:namesakes)

(defun run-program (command &rest options &key force-shell input output error-output ignore-error-status
                    &allow-other-keys)
  "Run COMMAND, which is a list of words or a string for the shell, until it ends. Return what was made of its output
and of its error output, and its exit code. The manual of UIOP describes OPTIONS."
  (when (member :stream (list input output error-output))
    (parameter-error "~S takes no ~S, because it waits for the program. Use ~S" 'run-program :stream 'launch-program))
  (let ((results (list :output nil :error-output nil))
        (exit-code nil)
        (process-info nil))
    (labels ((connect (roles connections activity)
               "The first of ROLES that Lisp has to process gets a pipe, and later ones get files."
               (if (null roles)
                   (setf (values exit-code process-info)
                         (%run-to-end (if force-shell (%normalize-system-command command) command)
                                      (append connections options) activity))
                   (destructuring-bind (role specifier processor) (first roles)
                     (flet ((go-on (connection &optional new-activity)
                              (connect (rest roles) (list* role connection connections) (or activity new-activity))))
                       (if (%passed-on-p specifier role)
                           (go-on specifier)
                           (apply '%call-with-program-io processor nil nil #'go-on role specifier
                                  (not (or activity force-shell))
                                  (lambda (result) (setf (getf results role) result))
                                  options)))))))
      (let ((input (if (eq input t) *standard-input* input))
            (output (if (eq output t) *standard-output* output))
            (error-output (if (eq error-output t) *error-output* error-output)))
        (connect `((:output ,output slurp-input-stream)
                   (:input ,input vomit-output-stream)
                   (:error-output ,(if (and (streamp output) (eq error-output output)) :output error-output)
                                  slurp-input-stream))
                 '() nil)))
    (%check-result exit-code :command command :process process-info :ignore-error-status ignore-error-status)
    (values (getf results :output) (getf results :error-output) exit-code)))
