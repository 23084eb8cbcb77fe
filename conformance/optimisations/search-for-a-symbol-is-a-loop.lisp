;; lacks: Call
(defun f (list)
  (and (member 'simple list) (assoc :key list) t))
