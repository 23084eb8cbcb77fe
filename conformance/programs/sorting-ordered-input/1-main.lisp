;;; A list that is in order needs only its neighbours compared. Some predicates fail on elements that are far apart.

(defun below-p (a b)
  (< (- a b) 0))

(format t "~A~%" (length (sort (list most-negative-double-float 0d0 1d0 most-positive-double-float) #'below-p)))
(format t "~A~%" (stable-sort (list '(3 a) '(1 b) '(3 c) '(2 d) '(1 e) '(4 f)) (lambda (a b) (< (car a) (car b)))))
