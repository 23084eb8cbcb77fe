;; has: Select
;; lacks: Branch
(defun f (a b) (declare (fixnum a b)) (list (min a b)))
