;;;; Data and control flow (chapter 5): calling functions, and their global definitions.

(in-package "FUNCL-INTERNALS")

(defconstant call-arguments-limit 262144
  "The exclusive upper bound on the number of arguments in a call.")

(defconstant lambda-parameters-limit 262144
  "The exclusive upper bound on the number of parameters in a lambda list.")

(defconstant multiple-values-limit 262144
  "The exclusive upper bound on the number of values that a function returns.")

(defconstant lambda-list-keywords
    '(&optional &rest &body &key &allow-other-keys &aux &whole &environment)
  "The symbols that have a special meaning in lambda lists.")

;;; The compiler open-codes these, so each is defined by calling itself.

(defun not (object)
  "Return true if OBJECT is false."
  (not object))

(defun funcall (function &rest arguments)
  "Call FUNCTION with ARGUMENTS."
  (apply function arguments))

(defun apply (function argument &rest arguments)
  "Call FUNCTION with the other arguments, the last of which is a list of more."
  (apply function (apply #'list* argument arguments)))

(defun values (&rest objects)
  "Return OBJECTS as multiple values."
  (values-list objects))

(defun values-list (list)
  "Return the elements of LIST as multiple values."
  (values-list list))

;;; Making functions

(define-inline identity (object)
  "Return OBJECT."
  object)

(defun complement (function)
  "Return a function that is true just where FUNCTION is false."
  (let ((function (%coerce-to-function function)))
    (lambda (&optional (first nil first-p) (second nil second-p) &rest more)
      (not (cond (more (apply function first second more))
                 (second-p (funcall function first second))
                 (first-p (funcall function first))
                 (t (funcall function)))))))

(defun constantly (value)
  "Return a function that takes any arguments and returns VALUE."
  (lambda (&rest arguments)
    (declare (ignore arguments))
    value))

(defun compiled-function-p (object)
  "Return true if OBJECT is a compiled function."
  (typep object 'compiled-function))

(defun function-lambda-expression (function)
  "Return NIL, since the source of FUNCTION is not kept, then whether it may be a closure, and its name."
  (declare (function function))
  (if (typep function '%funcallable)
      (values nil t (and (%generic-function-p function) (%generic-function-name function)))
      (values nil (%closure-p function) (%function-name function))))

;;; Global definitions

(declaim (ftype (function (t) (values function &optional)) fdefinition symbol-function))

(defun fdefinition (name)
  "Return the global function called NAME. That of a macro or special operator signals an error if called."
  (let* ((record (%function-record name))
         (function (%symbol-function record)))
    (cond ((not (eq function (%unbound))) function)
          ((fboundp name) (lambda (&rest arguments) (apply (%undefined-function-error record) arguments)))
          (t (%undefined-function-error record)))))

(defun (setf fdefinition) (function name)
  (declare (function function))
  (unless *booting*
    (%forget-function name))
  (%set-function (%function-record name) function)
  function)

(defun symbol-function (symbol)
  "Return the global function called SYMBOL, as FDEFINITION does."
  (fdefinition (the symbol symbol)))

(defun (setf symbol-function) (function symbol)
  (setf (fdefinition (the symbol symbol)) function))

(defun (setf macro-function) (function symbol &optional environment)
  (declare (function function) (symbol symbol) (null environment) (ignorable environment))
  (%defmacro symbol function (or (carried-documentation function) (%info symbol :function-documentation)))
  function)

(defun fmakunbound (name)
  "Remove the global function or macro called NAME."
  (%forget-function name)
  (let ((record (%function-record name)))
    (%set-function record (%unbound))
    (setf (%info record :function-documentation) nil))
  name)
