;; compile-error: error
;; line: 4
(defun fine () 1)
(defun unclosed (x)
  (+ x 1)
