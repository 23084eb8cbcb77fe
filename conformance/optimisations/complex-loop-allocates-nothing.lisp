;; has: Float(Multiply)
;; lacks: Generic
;; lacks: Allocate
(defun f (vector)
  (declare (type (simple-array (complex double-float) (*)) vector))
  (let ((product #c(1d0 0d0)))
    (dotimes (index (length vector))
      (setf product (* product (aref vector index))
            (aref vector index) product))))
