;;;; Traced functions, the lambda lists of stubs, and which variables are special. Each version has some of these.

(:if-present)

(defun maybe-find-encapsulated-function (function)
  (funcl-internals::untraced-function function))

(defun special-variable-name-p (object)
  (and (symbolp object) (member (funcl-cltl2:variable-information object) '(:special :constant))))

(:portably (defun after-function-autoload-definition))
