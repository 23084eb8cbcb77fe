;;;; These two run only where backquote makes objects of its commas, and here it makes lists.

(:portably (defun comma-p) (defun comma-expr))
