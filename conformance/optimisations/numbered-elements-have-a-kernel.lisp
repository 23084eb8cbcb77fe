;; has: Kernel
(defun f (samples floats)
  (declare (type (simple-array (signed-byte 16) (*)) samples) (type (simple-array single-float (*)) floats))
  (loop for sample across samples
        for index from 0
        do (setf (aref floats index) (* sample 0.5))))
