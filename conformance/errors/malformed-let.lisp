;; compile-error: LET
;; compile-error: WIDTH
;; line: 5
(defun area ()
  (let ((width 1 2)) width))
