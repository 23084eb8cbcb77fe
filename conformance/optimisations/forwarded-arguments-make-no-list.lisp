;; has: Fixed(5)
;; lacks: Allocate
(defun forward (first &rest options &key (scale 1) &allow-other-keys)
  (* scale (apply first first options)))

(defun f (function count)
  (loop for index below count sum (forward function :scale index :other 1)))
