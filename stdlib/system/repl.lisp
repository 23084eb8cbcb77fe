;;;; The read-eval-print loop: a plain one for pipes, and one with a line editor and a debugger for terminals.

(in-package "FUNCL-INTERNALS")

(defvar - nil "The form that the REPL is evaluating.")
(defvar + nil "The last form that the REPL evaluated.")
(defvar ++ nil "The previous value of +.")
(defvar +++ nil "The previous value of ++.")
(defvar * nil "The first value of the last form that the REPL evaluated.")
(defvar ** nil "The previous value of *.")
(defvar *** nil "The previous value of **.")
(defvar / nil "All the values of the last form that the REPL evaluated.")
(defvar // nil "The previous value of /.")
(defvar /// nil "The previous value of //.")

(defun evaluate-and-print (form)
  (setf - form)
  (let ((values (unwind-protect (multiple-value-list (eval form))
                  (setf +++ ++ ++ + + form))))
    (setf /// // // / / values
          *** ** ** * * (first values))
    (dolist (value values)
      (fresh-line)
      (prin1 value)
      (terpri))))

(defun run-piped-repl ()
  (loop with end = (list nil)
        for form = (read-lone-form *standard-input* end)
        until (eq form end)
        do (with-simple-restart (abort "Go on with the next form.")
             (evaluate-and-print form))))

;;; Reading from a terminal

(defun shortest-package-name (package)
  (first (sort (cons (package-name package) (package-nicknames package)) #'< :key #'length)))

(defun completion-candidates ()
  "Return the ways to write the accessible symbols and the external ones, in lower case."
  (let ((names '())
        (keywords (%symbol-package :keyword)))
    (do-symbols (symbol)
      (push (string-downcase symbol) names))
    (dolist (package (list-all-packages) names)
      (dolist (prefix (if (eq package keywords)
                          '("")
                          (append (list (package-name package))
                                  (package-nicknames package)
                                  (loop for (nickname . actual) in (package-local-nicknames *package*)
                                        when (eq actual package) collect nickname))))
        (do-external-symbols (symbol package)
          (push (string-downcase (concatenate 'string prefix ":" (symbol-name symbol))) names))))))

(defun read-terminal-text (prompt)
  "Return the lines that the user enters, NIL at the end of input, or :INTERRUPT."
  (fresh-line *stdout*)
  (%flush-standard-streams)
  (let ((names (completion-candidates)))
    ;; The editor does not return for a signal, so one that comes meanwhile has its usual effect.
    (%catch-signals nil)
    (unwind-protect (%read-edited-text (%simple-string prompt) names)
      (%catch-signals t))))

(defun map-terminal-forms (function prompt)
  "Call FUNCTION on each form of one entry from the terminal. Return false at the end of input."
  (let ((text (read-terminal-text prompt))
        (start 0)
        (end (list nil)))
    (loop while (stringp text)
          do (handler-case (call-in-dialect *lone-file-dialect*
                                            (lambda () (read-from-string text nil end :start start)))
               (end-of-file ()
                 ;; The editor knows only the standard syntax, so it may hand over part of a form.
                 (let ((more (read-terminal-text "")))
                   (setf text (if (stringp more) (format nil "~A~%~A" text more) :interrupt))))
               (:no-error (form next)
                 (when (eq form end)
                   (return))
                 (setf start next)
                 (funcall function form))))
    text))

(defun repl-prompt (level)
  (unless (and (packagep *package*) (package-name *package*))
    (setf *package* (global-package "COMMON-LISP-USER")))
  (format nil "~A~[~:; [~:*~D]~]> " (shortest-package-name *package*) level))

(defun run-terminal-loop (level function)
  "Call FUNCTION on each form that the user enters, until the end of input."
  (loop (with-simple-restart (abort "Return to ~[the top level~:;debugger level ~:*~D~]." level)
          (unless (map-terminal-forms function (repl-prompt level))
            (return)))))

;;; The debugger

(defvar *debugger-level* 0 "How many debuggers are active.")

(defconstant +summary-frames+ 6 "How many frames the debugger shows when it starts.")

(defun print-debugger-summary (condition restarts frames)
  (with-error-report-syntax
    (format *stdout* "~&~A: ~A~%" (condition-type-name condition) (condition-report-text condition))
    (print-backtrace-of frames *stdout* +summary-frames+)
    (format *stdout* "Restarts:~%")
    (loop for restart in restarts
          for number from 0
          do (format *stdout* "~3D: ~@[[~A] ~]~A~%" number (restart-name restart) restart))
    (format *stdout* "Enter a restart's number, :backtrace, :continue, :abort, :help, or a form.~%")))

(defun run-debugger (condition)
  (let ((restarts (compute-restarts condition))
        (frames (backtrace-frames))
        (*debugger-level* (1+ *debugger-level*))
        (*standard-input* *stdin*)
        (*standard-output* *stdout*)
        (*read-suppress* nil)
        (*backquote-depth* 0)
        (*source-text* nil)
        (*compilation* nil)
        (*interrupts-enabled* t)
        (*handlers* '()))
    (flet ((choose (restart)
             (if restart
                 (invoke-restart-interactively restart)
                 (format t "~&There is no such restart.~%"))))
      (print-debugger-summary condition restarts frames)
      (run-terminal-loop *debugger-level*
                         (lambda (form)
                           (case form
                             (:backtrace (print-backtrace-of frames *stdout* nil))
                             (:continue (choose (find 'continue restarts :key #'restart-name)))
                             (:abort (choose (find 'abort restarts :key #'restart-name)))
                             (:help (print-debugger-summary condition restarts frames))
                             (t (if (and (typep form 'index) (< form (length restarts)))
                                    (choose (nth form restarts))
                                    (evaluate-and-print form)))))))
    (abort condition)))

(defun run-terminal-repl ()
  (format *stdout* "~&funcl ~A. Leave with (funcl:exit) or Ctrl-D.~%" (lisp-implementation-version))
  (run-terminal-loop 0 #'evaluate-and-print))
