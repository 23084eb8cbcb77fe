;;;; Conditions (chapter 9): signalling, and the way into the debugger.

(in-package "FUNCL-INTERNALS")

(defvar *break-on-signals* nil
  "A type. Signalling a condition of that type enters the debugger first.")

(defvar *debugger-hook* nil
  "NIL, or a function that INVOKE-DEBUGGER calls on the condition and on the function itself.")

(defvar *invoke-debugger-hook* nil
  "Like *DEBUGGER-HOOK*, and called before that. BREAK does not bind it, so it sees every entry to the debugger.")

(defvar *muffled-warnings* nil "A type. A warning of that type is not printed if no handler has taken it.")

(declaim (ftype (function (t &rest t) nil) error)
         (ftype (function (t) nil) invoke-debugger))

(defun designated-condition (datum arguments simple-type)
  "Return the condition that DATUM and ARGUMENTS designate. A format control makes one of SIMPLE-TYPE."
  (cond (*booting* (%fatal datum arguments))
        ((symbolp datum) (%make-condition datum arguments))
        ((typep datum '(or string function)) (make-simple-condition simple-type datum arguments))
        ((typep datum 'condition)
         (when arguments
           (error 'simple-type-error
                  :datum arguments :expected-type 'null
                  :format-control "The condition ~S came with the arguments ~S; expected none."
                  :format-arguments (list datum arguments)))
         datum)
        ((%classp datum) (%make-condition datum arguments))
        (t (%type-error datum '(or condition symbol string function)))))

(defun break-on-signal (condition)
  (let ((type *break-on-signals*)
        (*break-on-signals* nil))
    (when (typep condition type)
      (break "~A~%This break comes from *BREAK-ON-SIGNALS*, which is NIL until it ends." condition))))

(defun %signal (condition)
  "Offer CONDITION to the handlers. While one runs, only those outside its own form are active."
  (when *break-on-signals*
    (break-on-signal condition))
  (let ((*handlers* *handlers*))
    (do ((frame *handlers* (rest frame)))
        ((null frame) nil)
      (setq *handlers* (rest frame))
      (funcall (the function (first frame)) condition frame))))

(defun signal (datum &rest arguments)
  "Offer the designated condition to the active handlers. Return NIL if they all decline."
  (%signal (designated-condition datum arguments 'simple-condition)))

(defun error (datum &rest arguments)
  "Signal the designated condition, and enter the debugger if no handler takes it."
  (let ((condition (designated-condition datum arguments 'simple-error)))
    (%signal condition)
    (invoke-debugger condition)))

(defun continuable-error (condition control arguments)
  (restart-case (error condition)
    (continue ()
      :report (lambda (stream) (apply #'format stream control arguments))
      nil)))

(defun cerror-condition (datum arguments)
  "CERROR, unlike ERROR, may have arguments with a ready-made condition: they are for its restart's report."
  (if (and (not *booting*) (typep datum 'condition))
      datum
      (designated-condition datum arguments 'simple-error)))

(defun cerror (continue-format-control datum &rest arguments)
  "Like ERROR, with a CONTINUE restart that makes it return NIL."
  (declare (type (or string function) continue-format-control))
  (continuable-error (cerror-condition datum arguments) continue-format-control arguments))

(defun warn (datum &rest arguments)
  "Signal the designated warning, and print it to *ERROR-OUTPUT* unless a handler muffles it. Return NIL."
  (let ((condition (designated-condition datum arguments 'simple-warning)))
    (unless (typep condition 'warning)
      (%type-error condition 'warning))
    (restart-case (signal condition)
      (muffle-warning ()
        :report "Skip the warning."
        (return-from warn nil)))
    (unless (typep condition *muffled-warnings*)
      (format *error-output* "~&~:[~;STYLE-~]WARNING: ~A~%" (typep condition 'style-warning) condition))
    nil))

(defun signal-with-restarts (operator datum &rest arguments)
  "Do what OPERATOR does with DATUM and ARGUMENTS, with the innermost restarts belonging to the condition."
  (let ((condition (case operator
                     (signal (designated-condition datum arguments 'simple-condition))
                     (error (designated-condition datum arguments 'simple-error))
                     (warn (designated-condition datum arguments 'simple-warning))
                     (t (cerror-condition (first arguments) (rest arguments))))))
    (with-condition-restarts condition (first *restarts*)
      (case operator
        (signal (%signal condition))
        (error (%signal condition) (invoke-debugger condition))
        (warn (warn condition))
        (t (continuable-error condition datum (rest arguments)))))))

(defun invoke-debugger (condition)
  "Call *INVOKE-DEBUGGER-HOOK* and *DEBUGGER-HOOK*, where they are set, and then enter the debugger. It never returns."
  (unless (typep condition 'condition)
    (%type-error condition 'condition))
  (dolist (variable '(*invoke-debugger-hook* *debugger-hook*))
    (let ((hook (symbol-value variable)))
      (when hook
        (%bind variable nil (funcall hook condition hook)))))
  (%enter-debugger condition))

(defun break (&optional (format-control "Break.") &rest format-arguments)
  "Enter the debugger, without signalling and without *DEBUGGER-HOOK*. Return NIL if the user continues."
  (declare (type (or string function) format-control))
  (with-simple-restart (continue "Return from BREAK.")
    (let ((*debugger-hook* nil))
      (invoke-debugger (designated-condition format-control format-arguments 'simple-condition))))
  nil)
