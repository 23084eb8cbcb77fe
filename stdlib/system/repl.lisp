;;;; The read-eval-print loop: a plain one for pipes, and one with a line editor for terminals.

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

(defun evaluate-and-print (form &optional (evaluator #'eval))
  (setf - form)
  (let ((values (unwind-protect (multiple-value-list (funcall evaluator form))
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

(defun map-entered-forms (function text)
  "Call FUNCTION on each form of TEXT, which is one entry from the terminal."
  (let ((start 0)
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
                 (funcall function form))))))

(defun repl-prompt (level)
  (unless (and (packagep *package*) (package-name *package*))
    (setf *package* (global-package "COMMON-LISP-USER")))
  (format nil "~A~[~:; [~:*~D]~]> " (shortest-package-name *package*) level))

(defun run-terminal-loop (level function)
  "Call FUNCTION on each text that the user enters, until the end of input."
  (loop (with-simple-restart (abort "Return to ~[the top level~:;debugger level ~:*~D~]." level)
          (let ((text (read-terminal-text (repl-prompt level))))
            (cond ((null text) (return))
                  ((stringp text) (funcall function text)))))))

(defun run-terminal-repl (&key (banner-p t))
  (when banner-p
    (format *stdout* "~&funcl ~A. Leave with (funcl:exit) or Ctrl-D.~%" (lisp-implementation-version)))
  (run-terminal-loop 0 (lambda (text) (map-entered-forms #'evaluate-and-print text))))
