;;;; The policy of an environment.

(defun compiler-policy (environment)
  (funcl-cltl2:declaration-information 'optimize environment))
