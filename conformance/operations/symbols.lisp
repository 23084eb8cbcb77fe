;;;; Symbols.

(in-package "OPERATIONS")

(defloop intern-existing 990000 ((v (map 'vector #'symbol-name (symbols 256)))) (truth (intern (pick v))))
(defloop find-symbol-inherited 990000 ((v #("CAR" "MAPCAR" "NOT-THERE" "LOOP")))
  (truth (find-symbol (pick v) "COMMON-LISP-USER")))
(defloop gensym 650000 () (truth (opaque (gensym))))
(defloop make-symbol 2600000 ((s "NAME")) (truth (opaque (make-symbol s))))
(defloop symbol-name 36000000 ((v (vec (symbols 16)))) (char-code (char (symbol-name (pick v)) 0)))
(defloop symbol-plist 5100000 ((v (vec (symbols 16)))) (setf (get (pick v) 'colour) i) (get (pick v) 'weight 1))
