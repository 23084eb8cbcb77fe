;;;; The back end for SLIME and SLY: the debugger, stepping and tracing.

(:if-present)
(:instead-of-file "sbcl")

(defvar *frames* #() "The frames of the computation that is being debugged.")

(defimplementation install-debugger-globally (function)
  (setf *debugger-hook* function
        funcl:*invoke-debugger-hook* (hook-of-break function)))

(defun hook-of-break (hook)
  "Return a value for FUNCL:*INVOKE-DEBUGGER-HOOK* that calls HOOK where there is no *DEBUGGER-HOOK*, as under BREAK."
  (and hook (lambda (condition self)
              (unless *debugger-hook*
                (let ((funcl:*invoke-debugger-hook* self))
                  (funcall hook condition hook))))))

(defimplementation call-with-debugger-hook (hook function)
  (let ((*debugger-hook* hook)
        (funcl:*invoke-debugger-hook* (hook-of-break hook))
        (internals::*interactive-debugger-p* t))
    (funcall function)))

(defimplementation call-with-debugging-environment (function)
  (let ((*frames* (coerce (internals::debugger-frames) 'vector))
        (internals::*stepper* nil))
    (funcall function)))

;;; Frames

(defun numbered-frame (number)
  (aref *frames* number))

(defimplementation compute-backtrace (start end)
  (loop for number from start below (min (or end most-positive-fixnum) (length *frames*))
        collect (numbered-frame number)))

(defimplementation print-frame (frame stream)
  (write-string (internals::frame-call-text frame) stream))

(define-if-known frame-call (number)
  (internals::frame-call-text (numbered-frame number)))

(define-if-known frame-arguments (number)
  (values-list (funcl:frame-arguments (numbered-frame number))))

(define-if-known frame-function (number)
  (let ((name (funcl:frame-name (numbered-frame number))))
    (and (internals::%function-name-p name) (fboundp name) (internals::untraced-operator name))))

(defimplementation frame-source-location (number)
  (let ((frame (numbered-frame number)))
    (editor-location (funcl:frame-location frame) (funcl:frame-name frame))))

(defimplementation frame-locals (number)
  (loop with earlier = '()
        for (name . value) in (funcl:frame-variables (numbered-frame number))
        collect (list :name name :id (count name earlier) :value value)
        do (push name earlier)))

(defimplementation frame-var-value (number index)
  (cdr (nth index (funcl:frame-variables (numbered-frame number)))))

(defimplementation frame-package (number)
  (internals::frame-package (numbered-frame number)))

(defimplementation eval-in-frame (form number)
  (funcl:eval-in-frame form (numbered-frame number)))

(defimplementation disassemble-frame (number)
  (disassemble (funcl:frame-name (numbered-frame number))))

;;; Stepping and tracing

(define-if-known (sldb-stepper-condition-p sly-db-stepper-condition-p) (condition)
  (typep condition 'funcl:step-condition))

(define-if-known (sldb-step-into sly-db-step-into) () (invoke-restart 'funcl:step-into))
(define-if-known (sldb-step-next sly-db-step-next) () (invoke-restart 'funcl:step-next))
(define-if-known (sldb-step-out sly-db-step-out) () (invoke-restart 'funcl:step-out))

(defimplementation toggle-trace (specification)
  (destructuring-bind (name &rest options)
      (case (first specification)
        (setf (list specification))
        (:defmethod (list (cons 'method (rest specification))))
        (:defgeneric (list (second specification) :methods t))
        (:call (list (third specification) :wherein (list (second specification))))
        (t (error "~S cannot be traced; expected a global function or a method." specification)))
    (cond ((member name (trace) :test #'equal)
           (eval `(untrace ,name))
           (format nil "~S is now untraced." name))
          (t (eval `(trace ,name ,@options))
             (format nil "~S is now traced." name)))))

;;; The trace dialog wraps functions by these.

(defimplementation wrap (name indicator &key before after replace)
  (internals::wrap indicator name (internals::traceable-definition name)
                   (lambda (function)
                     (lambda (&rest arguments)
                       (let ((values :exited-non-locally))
                         (when before
                           (funcall before arguments))
                         (unwind-protect (values-list (setf values (multiple-value-list
                                                                    (if replace
                                                                        (funcall replace arguments)
                                                                        (apply function arguments)))))
                           (when after
                             (funcall after values))))))))

(defimplementation wrapped-p (name indicator)
  (let ((wrapping (internals::find-wrapping name)))
    (and wrapping (eq (internals::wrapping-purpose wrapping) indicator))))

(defimplementation unwrap (name indicator)
  (when (wrapped-p name indicator)
    (internals::unwrap (internals::find-wrapping name))))
