;; run-error: NO-SUCH-FUNCTION
;; run-error: undefined
(no-such-function 1)
