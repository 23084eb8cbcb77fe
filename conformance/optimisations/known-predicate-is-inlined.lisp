;; has: Branch
;; lacks: body1
(defun f (list) (count-if (lambda (item) (eq item 1)) list))
