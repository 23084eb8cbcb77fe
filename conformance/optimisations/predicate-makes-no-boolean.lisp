;; has: Branch
;; lacks: True
;; lacks: Select
(defun f (list) (if (evenp (car list)) (print 1) (print 2)))
