;; run-error: 5
;; run-error: LIST
(print (car 5))
