;; has: Float(Multiply)
;; lacks: Allocate
;; lacks: Routine
(defun f (x y z)
  (declare (double-float x y z))
  (let ((vector (make-array 3 :element-type 'double-float :initial-contents (list x y z)))
        (sum 0d0))
    (dotimes (index 3 sum)
      (incf sum (* (aref vector index) (aref vector index))))))
