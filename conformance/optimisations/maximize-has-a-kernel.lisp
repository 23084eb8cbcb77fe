;; has: Fold { fold: Most
(defun f (numbers)
  (declare (type (simple-array (signed-byte 32) (*)) numbers))
  (loop for number across numbers maximize number))
