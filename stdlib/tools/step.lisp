;;;; The environment (chapter 25): STEP. It stops at the calls in its form. To go into a function, it wraps those that
;;;; this one calls, so no code has to be compiled for it.

(in-package "FUNCL-INTERNALS")

(defvar *interactive-debugger-p* nil "True where a person answers the debugger.")

(defstruct (stepper (:copier nil) (:predicate nil))
  ;; It stops at the calls that are within no more than so many others. It is -1 once the user has had enough.
  (deepest most-positive-fixnum :type fixnum)
  (wrappings '() :type list))

(declaim (type (or null stepper) *stepper*) (type fixnum *step-depth*))

(defvar *stepper* nil)

(defvar *step-depth* 0 "How many stepped calls are active.")

(define-condition step-condition (condition)
  ((form :initarg :form :reader step-condition-form))
  (:report (lambda (condition stream)
             (format stream "Next call: ~S" (step-condition-form condition))))
  (:documentation "STEP has stopped before a call."))

(defun step-into-callees (stepper function)
  (dolist (name (callee-names function))
    (let ((name name)
          (callee (%symbol-function (%function-record name))))
      (when (and (functionp callee) (not (in-library-package-p (%block-name name))) (not (find-wrapping name)))
        (push (wrap 'step name callee (lambda (callee)
                                        (lambda (&rest arguments) (apply #'step-call name callee arguments))))
              (stepper-wrappings stepper))))))

(defun stop-before-call (stepper name function arguments)
  (setf (stepper-deepest stepper)
        (let ((*stepper* nil))
          (restart-case (invoke-debugger (make-condition 'step-condition :form (cons name arguments)))
            (step-into () :report "Step into the call." (step-into-callees stepper function) most-positive-fixnum)
            (step-next () :report "Make the call, and stop at the next." *step-depth*)
            (step-out () :report "Stop after the caller has returned." (1- *step-depth*))
            (continue () :report "Go on without stopping." -1)))))

(defun step-call (name function &rest arguments)
  (let ((stepper *stepper*))
    (cond ((and stepper (<= *step-depth* (stepper-deepest stepper)))
           (stop-before-call stepper name function arguments)
           (let ((values (let ((*step-depth* (1+ *step-depth*)))
                           (multiple-value-list (apply (untraced-function function) arguments))))
                 (*stepper* nil))
             (when (<= *step-depth* (stepper-deepest stepper))
               (with-error-report-syntax
                 (format *debug-io* "~&~S returned~:[ no values~;~:*~{ ~S~}~]~%" (cons name arguments) values)))
             (values-list values)))
          (t (apply function arguments)))))

(defun call-stepping (function)
  (let ((*stepper* (and *interactive-debugger-p* (make-stepper)))
        (*step-depth* 0))
    (unwind-protect (funcall function)
      (when *stepper*
        (mapc #'unwrap (intersection (stepper-wrappings *stepper*) (current-wrappings)))))))

(defun stepped-form (form context environment)
  "Visit FORM for the walker. What the library's macros call behind the scenes is no step."
  (let ((operator (and (eq context :eval) (consp form) (first form))))
    (if (and operator (symbolp operator) (not (special-operator-p operator)) (not (macro-function operator environment))
             (not (internal-symbol-p operator))
             (not (typep form '(cons (eql funcall) (cons (cons (eql function) (cons cons)))))))
        (values `(step-call ',operator #',operator ,@(walk-forms (rest form) environment)) t)
        form)))

(defmacro step (form &environment environment)
  "Return the values of FORM. On a terminal or in an editor, enter the debugger before each call that it makes."
  `(call-stepping (lambda () ,(let ((*form-visitor* #'stepped-form)
                                    (*walking-compiler-macros* nil))
                                (walk-form `(progn ,form) environment)))))
