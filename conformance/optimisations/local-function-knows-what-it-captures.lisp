;; has: Float(Multiply)
;; lacks: Generic
;; lacks: Routine(VectorRef)
;; lacks: Routine(ArrayRef)
(defun f ()
  (let ((weights (make-array 100 :element-type 'double-float)))
    (lambda (index) (* 2d0 (aref weights index)))))
