;;;; The command line of the funcl program, and of an image that is saved without an entry point.

(in-package "FUNCL-INTERNALS")

(defun print-command-line-usage (stream)
  (format stream "Usage: funcl [--load FILE]... [--eval FORM]... [-- ARGUMENT...]
       funcl --script FILE [ARGUMENT...]
       funcl --test NAME
       funcl --new NAME

Does the options in order, then evaluates the forms on standard input.

Options:
      --load FILE      Load a source file or an object
      --eval FORM      Evaluate a form
      --script FILE    Load a file, skipping a #! line, and exit
      --system NAME    Load ASDF and that system
      --test NAME      Run the tests of that system, and exit: with 1 if one has failed
      --new NAME       Make a project in the folder NAME, and exit
      --profile FILE   Sample the time of all that follows, print a table, and write a flame graph to FILE
      --profile-allocation FILE
                       The same for allocation
      --as-sbcl        Read the files and forms that belong to no system as SBCL would
      --encoding NAME  Read later source files in this encoding [default: utf-8]
      --no-userinit    Do not start by loading ~~/.config/funcl/init.lisp (--script and --test never do)
      --userinit FILE  Load this file instead
      --quit           Exit after the options
      --disable-debugger
                       Exit with 1 on an unhandled error, also on a terminal
      --non-interactive
                       Both --quit and --disable-debugger
      --noinform       Print no banner
      --dynamic-space-size SIZE
                       Limit the heap, in megabytes or as in 4GB
      --control-stack-size SIZE
                       Give each thread so much stack
  -h, --help           Print this help
  -V, --version        Print the version~%"))

(defun command-line-error (control &rest arguments)
  (format *stderr* "~&funcl: error: ~?~%Try 'funcl --help'.~%" control arguments)
  (exit 2))

(defun option-row (option)
  "Return the operation of OPTION, and true if it takes a value. SBCL's options for what funcl lacks do nothing."
  (flet ((named (operations)
           (find option operations :test #'string= :key (lambda (operation) (format nil "--~(~A~)" operation)))))
    (let ((flag (named '(:as-sbcl :no-userinit :quit :disable-debugger :non-interactive :noinform :no-sysinit
                         :disable-ldb :lose-on-corruption :end-runtime-options))))
      (values (or flag (named '(:load :eval :script :system :test :new :encoding :profile :profile-allocation :userinit
                                :dynamic-space-size :control-stack-size)))
              (not flag)))))

(defun parse-command-line (arguments)
  "Return a list of (operation operand . later-arguments), one for each option in ARGUMENTS."
  (loop for option = (pop arguments)
        until (member option '(nil "--" "--end-toplevel-options") :test #'equal)
        for (operation value-p) = (multiple-value-list (option-row option))
        do (cond ((member option '("-h" "--help") :test #'string=)
                  (print-command-line-usage *stdout*)
                  (exit 0))
                 ((member option '("-V" "--version") :test #'string=)
                  (format *stdout* "funcl ~A~%" (lisp-implementation-version))
                  (exit 0))
                 ((null operation)
                  (command-line-error "unexpected argument '~A'; expected --load, --eval or --script" option))
                 ((and value-p (null arguments)) (command-line-error "~A needs a value" option)))
        collect (list* operation (and value-p (pop arguments)) arguments)
        until (eq operation :script)))

(defun has-option-p (options &rest operations)
  (some (lambda (operation) (assoc operation options)) operations))

;;; Sizes

(defun parse-megabytes (text)
  (multiple-value-bind (number end) (parse-integer text :junk-allowed t)
    (let ((factor (cdr (assoc (subseq text end) '(("" . 1) ("KB" . 1/1024) ("KiB" . 1/1024) ("MB" . 1) ("MiB" . 1)
                                                  ("GB" . 1024) ("GiB" . 1024))
                              :test #'string-equal))))
      (unless (and number factor (plusp number))
        (command-line-error "'~A' is not a size; expected a number of megabytes, or one with KB, MB or GB" text))
      (ceiling (* number factor)))))

(defun apply-size-options (options)
  "A process gets its sizes from its environment, so this starts it again if they are not those asked for."
  (let ((settings (loop for (operation variable) in '((:dynamic-space-size "FUNCL_HEAP_LIMIT")
                                                      (:control-stack-size "FUNCL_STACK_LIMIT"))
                        for size = (second (find operation options :key #'first :from-end t))
                        when size
                          collect (cons variable (%integer-to-string (parse-megabytes size) 10)))))
    (unless (every (lambda (setting) (equal (%getenv (car setting)) (cdr setting))) settings)
      (%flush-standard-streams)
      (%restart-process (mapcar #'%simple-string (%process-arguments)) settings))))

;;; Running

(defun evaluate-command-line-forms (text)
  (load-stream (make-string-input-stream text) nil :default))

(defun init-file ()
  "Return the pathname of the file that funcl loads when it starts."
  (user-folder-file "XDG_CONFIG_HOME" ".config" "funcl/init.lisp"))

(defun load-init-file (options)
  (cond ((has-option-p options :script :test :new :no-userinit))
        ((assoc :userinit options) (load (%parse-native-namestring (second (assoc :userinit options)))))
        ((not (integerp (%os-status (%native-namestring (init-file)) t))) (load (init-file)))))

(defun run-options (options finish)
  "Do what OPTIONS ask for in turn, and then call FINISH."
  (loop for ((operation operand . later-arguments) . later-options) on options
        do (case operation
             (:eval (evaluate-command-line-forms operand))
             (:encoding (unless (%set-source-encoding operand)
                          (command-line-error "unknown encoding '~A'; expected a name such as latin-1 or utf-16"
                                              operand)))
             (:system (load-named-system operand))
             (:load (load (%parse-native-namestring operand)))
             (:script (set-arguments later-arguments)
                      (load (%parse-native-namestring operand))
                      (exit 0))
             (:test (exit (if (test-named-system operand) 0 1)))
             (:new (make-project operand)
                   (exit 0))
             ((:profile :profile-allocation)
              (return (with-profiling (:kind (if (eq operation :profile) :time :allocation) :stream *stderr*
                                       :flame-graph (merge-pathnames (%parse-native-namestring operand)))
                        (run-options later-options finish)))))
        finally (funcall finish)))

(defun run-command-line ()
  (let* ((options (parse-command-line *arguments*))
         (terminal-p (and (%terminal-p 0) (%terminal-p 1) (not (has-option-p options :script :test :new))))
         (debugger-p (and terminal-p (not (has-option-p options :disable-debugger :non-interactive))))
         (*debugger* (if debugger-p #'run-debugger *debugger*))
         (*interactive-debugger-p* debugger-p))
    (flet ((finish ()
             (cond ((has-option-p options :quit :non-interactive))
                   (terminal-p (let ((*restarts* '()))
                                 (run-terminal-repl :banner-p (not (assoc :noinform options)))))
                   (t (run-piped-repl)))
             (exit 0)))
      (apply-size-options options)
      (when (assoc :as-sbcl options)
        (%read-as-sbcl))
      (setf *session-on-terminal-p* debugger-p)
      (restart-case (progn (load-init-file options)
                           (run-options options #'finish))
        (abort ()
          :report (lambda (stream)
                    (write-string (if debugger-p "Skip the rest of the command line." "Exit with status 1.") stream))
          (if debugger-p (finish) (exit 1)))))))
