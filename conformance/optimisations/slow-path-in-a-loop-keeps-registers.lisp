;; has: Keeping
;; lacks: SlowPath
(defun f (list) (loop for number in list sum (abs number)))
