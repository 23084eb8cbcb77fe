;;;; Without the compiler: facts that only a few functions read.

(defun twice (x) "Doubles." (* 2 x))
(defvar *level* 1 "The level.")
(defmacro swap (a b) "Swaps." `(list ,b ,a))
(defclass box () () (:documentation "A box."))
(define-compiler-macro twice (x) `(+ ,x ,x))

(defun main ()
  (print (list (documentation #'twice t) (documentation '*level* 'variable) (documentation 'box 'type)))
  (print (stringp (documentation 'car 'function)))
  (print (macroexpand-1 '(swap 1 2)))
  (print (funcall (compiler-macro-function 'twice) '(twice 3) nil)))
