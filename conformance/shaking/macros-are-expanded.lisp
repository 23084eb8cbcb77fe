;;;; With the compiler: expanding a macro only calls its function.

(defun twice (x) (* 2 x))
(defmacro swap (a b) `(list ,b ,a))
(define-compiler-macro twice (x) `(+ ,x ,x))

(defun main ()
  (print (macroexpand-1 '(swap 1 2)))
  (print (funcall (compiler-macro-function 'twice) '(twice 3) nil)))
