;; run-error: index
;; run-error: 17
(defun pick (vector index) (aref vector index))
(print (pick (vector 1 2 3) 17))
