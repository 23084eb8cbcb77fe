;; has: Kernel
(defun f (left right product size)
  (declare (type (simple-array double-float (*)) left right product) (fixnum size))
  (dotimes (row size)
    (dotimes (term size)
      (dotimes (column size)
        (incf (aref product (+ (* row size) column))
              (* (aref left (+ (* row size) term)) (aref right (+ (* term size) column))))))))
