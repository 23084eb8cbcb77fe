;;;; The command line of the funcl program, and of an image that is saved without an entry point.

(in-package "FUNCL-INTERNALS")

(defun print-command-line-usage (stream)
  (format stream "Usage: funcl [--load FILE]... [--eval FORM]... [-- ARGUMENT...]
       funcl --script FILE [ARGUMENT...]

Does the options in order, then evaluates the forms on standard input.

Options:
      --load FILE      Load a source file or an object
      --eval FORM      Evaluate a form
      --script FILE    Load a file, skipping a #! line, and exit
      --encoding NAME  Read later source files in this encoding [default: utf-8]
  -h, --help           Print this help
  -V, --version        Print the version~%"))

(defun command-line-error (control &rest arguments)
  (format *stderr* "~&funcl: error: ~?~%Try 'funcl --help'.~%" control arguments)
  (exit 2))

(defun parse-command-line (arguments)
  "Return a list of (operation operand . later-arguments), one for each option in ARGUMENTS."
  (loop for option = (pop arguments)
        for operation = (cdr (assoc option '(("--load" . :load) ("--eval" . :eval) ("--script" . :script)
                                             ("--encoding" . :encoding))
                                    :test #'equal))
        until (member option '(nil "--") :test #'equal)
        do (cond ((member option '("-h" "--help") :test #'string=)
                  (print-command-line-usage *stdout*)
                  (exit 0))
                 ((member option '("-V" "--version") :test #'string=)
                  (format *stdout* "funcl ~A~%" (lisp-implementation-version))
                  (exit 0))
                 ((null operation)
                  (command-line-error "unexpected argument '~A'; expected --load, --eval or --script" option))
                 ((null arguments) (command-line-error "~A needs a value" option)))
        collect (list* operation (pop arguments) arguments)
        until (eq operation :script)))

(defun evaluate-command-line-forms (text)
  (load-stream (make-string-input-stream text) nil :default))

(defun run-command-line-options (options)
  (loop for (operation operand . later-arguments) in options
        do (ecase operation
             (:eval (evaluate-command-line-forms operand))
             (:encoding (unless (%set-source-encoding operand)
                          (command-line-error "unknown encoding '~A'; expected a name such as latin-1 or utf-16"
                                              operand)))
             (:load (load (%parse-native-namestring operand)))
             (:script (setf *arguments* later-arguments)
                      (load (%parse-native-namestring operand))
                      (exit 0)))))

(defun run-command-line ()
  (let ((options (parse-command-line *arguments*)))
    (if (and (%terminal-p 0) (%terminal-p 1) (not (assoc :script options)))
        (let ((*debugger* #'run-debugger))
          (setf *session-on-terminal-p* t)
          (with-simple-restart (abort "Skip the rest of the command line.")
            (run-command-line-options options))
          (run-terminal-repl))
        (restart-case (progn (run-command-line-options options)
                             (run-piped-repl))
          (abort ()
            :report "Exit with status 1."
            (exit 1))))))
