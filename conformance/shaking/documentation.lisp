;;;; With the compiler: facts that only DOCUMENTATION reads.

(defun twice (x) "Doubles." (* 2 x))
(defvar *level* 1 "The level.")
(defmacro swap (a b) "Swaps." `(list ,b ,a))
(defclass box () () (:documentation "A box."))

(defun main ()
  (print (list (documentation #'twice t) (documentation '*level* 'variable) (documentation 'box 'type)))
  (print (list (documentation 'swap 'function) (stringp (documentation 'car 'function)))))
