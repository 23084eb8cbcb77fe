(defpackage :geometry (:use :cl) (:export #:perimeter))
(defun geometry:perimeter () 0)
(defvar *scale* 2)
(defun area (width height)
  (* widht width height
;    ^ warning: the variable WIDHT is undefined | did you mean WIDTH?
     scale))
;    ^ warning: the variable SCALE is undefined | did you mean *SCALE*?
(defun report (sizes)
  (print (aera 1 2))
;         ^ warning: the function AERA is undefined | did you mean AREA?
  (print (perimeter))
;         ^ warning: the function PERIMETER is undefined | did you mean GEOMETRY:PERIMETER?
  (print (mapcar #'lenght sizes))
;                  ^ warning: the function LENGHT is undefined | did you mean LENGTH?
  (print (remove-if evenp sizes))
;                   ^ warning: the variable EVENP is undefined | #'EVENP
  (list "λλλ" (aera 3 4) (defined-later))
;              ^ warning: the function AERA is undefined
  (late 1))
;  ^ warning: LATE is called as a function
(defun defined-later () 1)
(defmacro late (form) form)
