;;;; Function designators, for the functions that take them and for the transforms that open-code those.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t) (values function &optional)) %designated-function %coerce-to-function))

(defun %designated-function (designator)
  "Return the global function of DESIGNATOR, which is not itself a function."
  (unless (symbolp designator)
    (%type-error designator '(or function symbol)))
  (let ((function (%symbol-function designator)))
    (if (eq function (%unbound))
        (%undefined-function-error designator)
        function)))

(define-inline %coerce-to-function (designator)
  "Return the function that DESIGNATOR stands for."
  (if (functionp designator) designator (%designated-function designator)))

(defun %known-function-form (form)
  "If FORM shows which function it designates, return an equivalent FUNCTION form."
  (typecase form
    ((cons (eql function) (cons t null)) form)
    ((cons (eql lambda)) `(function ,form))
    ((cons (eql quote) (cons symbol null))
     (let ((name (second form)))
       (when (and (%standard-symbol-p name) (not (eq (%symbol-function name) (%unbound))))
         `(function ,name))))))

(defun %function-operand (form)
  "Prepare to call the function that FORM designates from a loop.
Return the LET bindings that evaluate FORM, and a form to give to FUNCALL."
  (let ((known (%known-function-form form)))
    (if (and known (symbolp (second known)))
        (values '() known)
        (with-gensyms (callee)
          (values `((,callee ,(or known `(%coerce-to-function ,form)))) callee)))))
