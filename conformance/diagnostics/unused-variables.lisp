(defun parameters (used spare &key (size 1))
;                       ^ warning: the variable SPARE is never used
;                                   ^ warning: the variable SIZE is never used
  (let ((sum (+ used 1))
;        ^ warning: the variable SUM is never used
        (shadowed 2))
    (flet ((local (inner) shadowed))
;                  ^ warning: the variable INNER is never used
      (multiple-value-bind (whole part) (floor (local 1))
;                                 ^ warning: the variable PART is never used
        (destructuring-bind (head . tail) (list whole)
;                                   ^ warning: the variable TAIL is never used
          head)))))
(defmacro first-of (form other) form)
;                        ^ warning: the variable OTHER is never used
