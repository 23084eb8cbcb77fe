;;;; Conditions are instances of standard classes, so they need no method of their own.

(:instead-of (:method ((object t) (class condition-class))))

(:portably (defun get-function-name))
