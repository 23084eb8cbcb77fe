;; has: Switch
;; lacks: Branch
(defun f (key) (case key (0 (print 1)) (1 2) (2 3) (3 4) (5 6) (6 7)))
