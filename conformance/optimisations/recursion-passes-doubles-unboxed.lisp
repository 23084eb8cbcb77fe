;; has: result: Double
;; lacks: Generic
(defun f (n)
  (declare (double-float n))
  (if (< n 2) n (+ (f (- n 1)) (f (- n 2)))))
