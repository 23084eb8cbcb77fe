;;;; The FUNCL package: global variables, which have one value for all threads and cannot be bound.

(in-package "FUNCL-INTERNALS")

(defun %proclaim-global (name)
  (declare (type symbol name))
  (when (and (%special-variable-p name) (not (%info name :global)))
    (%simple-program-error "~S is a special variable, so it cannot be a global one." name))
  (%proclaim-special name)
  (setf (%info name :global) t)
  name)

(defmacro defglobal (name value &optional documentation)
  "Define NAME as DEFVAR does, as a variable that cannot be bound."
  `(progn ,(%at-all-times `(%proclaim-global ',name))
          (defvar ,name ,value ,documentation)))

(define-inline symbol-global-value (symbol)
  "Return the value that the variable SYMBOL has outside all bindings."
  (let ((value (%symbol-global-value (the symbol symbol))))
    (if (eq value (%unbound)) (%unbound-variable-error symbol) value)))

(defun (setf symbol-global-value) (value symbol)
  (%check-assignment symbol value)
  (setf (%symbol-global-value symbol) value))
