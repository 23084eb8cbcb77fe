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
      --system NAME    Load ASDF and that system
      --as-sbcl        Read the files and forms that belong to no system as SBCL would
      --no-init        Do not start by loading ~~/.funclrc (--script never does)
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
                                             ("--system" . :system) ("--encoding" . :encoding)
                                             ("--as-sbcl" . :as-sbcl) ("--no-init" . :no-init))
                                    :test #'equal))
        for flag-p = (member operation '(:as-sbcl :no-init))
        until (member option '(nil "--") :test #'equal)
        do (cond ((member option '("-h" "--help") :test #'string=)
                  (print-command-line-usage *stdout*)
                  (exit 0))
                 ((member option '("-V" "--version") :test #'string=)
                  (format *stdout* "funcl ~A~%" (lisp-implementation-version))
                  (exit 0))
                 ((null operation)
                  (command-line-error "unexpected argument '~A'; expected --load, --eval or --script" option))
                 (flag-p)
                 ((null arguments) (command-line-error "~A needs a value" option)))
        collect (list* operation (and (not flag-p) (pop arguments)) arguments)
        until (eq operation :script)))

(defun evaluate-command-line-forms (text)
  (load-stream (make-string-input-stream text) nil :default))

(defun init-file-name ()
  "Return the name, in the user's home folder, of the file that funcl loads when it starts."
  ".funclrc")

(defun load-init-file ()
  (let ((name (concatenate 'string (%native-namestring (user-homedir-pathname)) (init-file-name))))
    (unless (integerp (%os-status name t))
      (load (%parse-native-namestring name)))))

(defun run-command-line-options (options)
  (when (assoc :as-sbcl options)
    (%read-as-sbcl))
  (unless (or (assoc :script options) (assoc :no-init options))
    (load-init-file))
  (loop for (operation operand . later-arguments) in options
        do (ecase operation
             (:eval (evaluate-command-line-forms operand))
             (:encoding (unless (%set-source-encoding operand)
                          (command-line-error "unknown encoding '~A'; expected a name such as latin-1 or utf-16"
                                              operand)))
             ((:as-sbcl :no-init))
             (:system (load-named-system operand))
             (:load (load (%parse-native-namestring operand)))
             (:script (set-arguments later-arguments)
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
