;; has: LeaveIf
(defun f (numbers)
  (declare (type (simple-array double-float (*)) numbers))
  (dotimes (index (length numbers))
    (when (< (aref numbers index) 0)
      (error "A number is negative."))
    (incf (aref numbers index))))
