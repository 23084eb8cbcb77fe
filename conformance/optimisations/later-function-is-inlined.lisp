;; has: IsCurrent
(defun f (count)
  (loop for index below count sum (twice index)))

(defun twice (number)
  (+ number number))
