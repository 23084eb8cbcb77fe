(defstruct point x y)
(defgeneric draw (shape canvas &optional style))
(defun scale (point factor &optional (origin 0))
  (if (zerop origin) (scale point) factor))
;                    ^ warning: SCALE is called with 1 argument; expected from 2 to 3
(defun run (list)
  (print (car list list))
;        ^ warning: CAR is called with 2 arguments; expected exactly 1
  (print (mapcar list))
;        ^ warning: MAPCAR is called with 1 argument; expected at least 2
  (print (point-x))
;        ^ warning: POINT-X is called with 0 arguments
  (print (draw list))
;        ^ warning: DRAW is called with 1 argument; expected from 2 to 3
  (print (funcall #'later 1 2))
;        ^ warning: LATER is called with 2 arguments; expected exactly 0
  (flet ((local (one &key size) (list one size)))
    (print (local))
;          ^ warning: LOCAL is called with 0 arguments; expected at least 1
    (print (local 1 :sise 2))
;          ^ warning: LOCAL is called with the unknown keyword :SISE
    (print (local 1 :size))
;          ^ warning: LOCAL is called with a keyword that has no value
    (print (local 1 :sise 2 :allow-other-keys t))
    (apply #'scale list)))
(defun later () 1)
