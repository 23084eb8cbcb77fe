;;;; The portable test for the name of a type does the same.

(:portably (defun atomic-type-specifier-p))
