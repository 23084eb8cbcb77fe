;; run-error: *NO-VALUE*
;; run-error: unbound
(defvar *no-value*)
(print *no-value*)
