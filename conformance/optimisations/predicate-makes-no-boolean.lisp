;; has: Branch
;; lacks: Jump t
;; lacks: Select
(defun f (list) (if (evenp (car list)) (print 1) (print 2)))
