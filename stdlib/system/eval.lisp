;;;; EVAL and COMPILE (chapter 3). Both go through the one compiler.

(in-package "FUNCL-INTERNALS")

(defun eval (form)
  "Evaluate FORM in the current dynamic environment and the null lexical environment."
  (if (or (consp form) (symbolp form))
      (let ((*compilation* nil))
        (%eval form))
      form))

(defun compile-lambda-expression (definition)
  "Return the function that DEFINITION denotes, and the two flags of COMPILE."
  (let* ((compilation (make-compilation))
         (function (let ((*unit-definitions* :none))
                     (call-with-compilation compilation (lambda () (%compile definition))))))
    (values function (compilation-warnings-p compilation) (compilation-failure-p compilation))))

(defun compile (name &optional (definition nil definition-p))
  "Compile DEFINITION, a lambda expression or a function, and install it as NAME unless that is NIL.
Return NAME or else the function, whether there were warnings, and whether any was more than one of style."
  (let ((macro (and name (symbolp name) (macro-function name))))
    (multiple-value-bind (function warnings-p failure-p)
        (cond ((not definition-p) (or macro (fdefinition name)))
              ((functionp definition) definition)
              ((typep definition '(cons (member lambda %named-lambda)))
               (compile-lambda-expression definition))
              (t (%type-error definition '(or function (cons (eql lambda))))))
      (when (and name definition-p)
        (if macro
            (setf (macro-function name) function)
            (setf (fdefinition name) function)))
      (values (or name function) warnings-p failure-p))))
