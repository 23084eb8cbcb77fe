(defmacro twice (form) `(progn ,form ,form))
(defmacro logged (form) `(progn (write-log) ,form))
(defmacro copied (form) (copy-tree form))
(defmacro picky (size) (if (integerp size) size (error "PICKY needs an integer.")))
(defmacro dated () (warn "DATED is obsolete.") nil)
(defun run (items)
  (loop for item in items
        when (plusp item)
          do (twice
              (print (+ item offset))))
;                            ^ warning: the variable OFFSET is undefined
  (logged items)
; ^ warning: the function WRITE-LOG is undefined | in the expansion of the macro LOGGED
  (copied (list 1
                missing))
;               ^ warning: the variable MISSING is undefined
  (when items
    (dated)
;   ^ warning: DATED is obsolete
    (picky "large")))
;   ^ error: PICKY needs an integer
