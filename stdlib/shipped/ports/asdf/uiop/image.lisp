;;;; The port of UIOP/IMAGE.

(defun quit (&optional (code 0) (finish-output t))
  "Exit with the status CODE."
  (when finish-output
    (finish-outputs))
  (funcl:exit (logand code 255)))

(defun raw-print-backtrace (&key (stream *debug-io*) count condition)
  "Print COUNT frames of the stack to STREAM."
  (declare (ignore condition))
  (funcl:print-backtrace :stream stream :count count))

(defun raw-command-line-arguments ()
  "Return the name of the program and its arguments."
  (cons (funcl:program-name) (funcl:arguments)))

(defun command-line-arguments (&optional (arguments (raw-command-line-arguments)))
  "Return the arguments that follow the name of the program."
  (rest arguments))

(defun argv0 ()
  "Return the name by which the program was started, unless it is funcl itself."
  (if (eq *image-dumped-p* :executable)
      (funcl:program-name)
      (getenvp "__CL_ARGV0")))

(defun dump-image (filename &key output-name executable (postlude *image-postlude*) (dump-hook *image-dump-hook*)
                              compression)
  "Evaluate POSTLUDE, call DUMP-HOOK, save the heap as the program FILENAME, and return. If EXECUTABLE is true the
program calls RESTORE-IMAGE, and otherwise it takes the command line of funcl."
  (declare (ignore output-name compression))
  (setf *image-postlude* postlude
        *image-dump-hook* dump-hook)
  (funcl-internals::with-places-set ((*image-dumped-p* (if executable :executable t))
                                     (*image-restored-p* :in-regress))
    (standard-eval-thunk postlude)
    (call-image-dump-hook)
    (setf *image-restored-p* nil)
    (funcl:save-image filename :entry (and executable 'restore-image))))

(:at-end (in-package :uiop/image))

(defun prepare-program ()
  "Get a heap ready for the linker, which saves it. The restore hooks set these variables again."
  (call-image-dump-hook)
  (setf *image-dumped-p* :executable
        *command-line-arguments* '()
        *temporary-directory* nil
        (symbol-value (find-symbol* '#:*user-cache* :uiop)) nil))

(defun restore-unless-entry-does ()
  "A program that starts in any other way than RESTORE-IMAGE needs its own arguments and folders too."
  (unless (eq funcl-internals::*entry* 'restore-image)
    (call-image-restore-hook)))

(pushnew 'restore-unless-entry-does funcl-internals::*startup-hooks*)
