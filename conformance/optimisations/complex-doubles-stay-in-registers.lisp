;; has: Float(Multiply)
;; has: Math(Sine)
;; lacks: Generic
;; lacks: Allocate
(defun f (z x)
  (declare (type (complex double-float) z) (type (double-float 0d0 1d0) x))
  (realpart (+ (* z z) (sin x))))
