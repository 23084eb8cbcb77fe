;; has: Store
;; lacks: Load
;; lacks: ListPart
(defun f (cons) (setf (car cons) 1) (car cons))
