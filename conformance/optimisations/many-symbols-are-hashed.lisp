;; has: Switch
(defun f (key) (case key ((a b c d e f g) 1) ((h i j k l m n) 2)))
