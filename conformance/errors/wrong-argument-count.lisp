;; run-error: TAKES-TWO
;; run-error: argument
(defun takes-two (a b) (list a b))
(print (takes-two 1))
