;; has: Routine(ArrayRef)
;; lacks: Call(
(defun f (vector) (1+ (aref vector 0)))
