;; has: Gather
(defun f (pixels greens)
  (declare (type (simple-array (unsigned-byte 8) (*)) pixels greens))
  (dotimes (index (length greens))
    (setf (aref greens index) (aref pixels (1+ (* 3 index))))))
