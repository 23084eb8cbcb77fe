;; has: Float(Add)
;; lacks: Generic
(defun f (vector)
  (declare (type (simple-array double-float (*)) vector))
  (loop for element across vector sum element))
