;;;; Floats from their bits.

(defun bits-single-float (bits)
  (funcl:bits-single-float bits))

(defun bits-double-float (bits)
  (funcl:bits-double-float bits))
