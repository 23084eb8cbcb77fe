;; has: Call(Global
;; lacks: Float(Multiply)
(defun indirect (x)
  (declare (notinline scale))
  (values (scale x)))

(defun f (count)
  (loop for index below count collect (indirect (float index 1d0)) do (later index)))

(defun scale (x)
  (* x 3))

(defun later (x)
  x)
