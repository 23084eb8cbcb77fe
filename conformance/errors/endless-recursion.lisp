;; run-error: stack
;; run-error: DESCEND
(defun descend (depth) (+ 1 (descend (+ depth 1))))
(print (descend 0))
