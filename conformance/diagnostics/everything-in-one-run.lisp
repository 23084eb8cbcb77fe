(defun first-mistake (spare)
;                     ^ warning: never used
  (let ((width 1 2)) width))
; ^ error: LET binding (WIDTH 1 2)
(defun second-mistake ()
  (print (absent))
;         ^ warning: the function ABSENT is undefined
  (return-from elsewhere))
; ^ error: no enclosing block
(defun third-mistake ()
  (1+ 'one))
; ^ warning: expected NUMBER
