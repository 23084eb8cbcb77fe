;;;; Evaluation and the environment.

(in-package "OPERATIONS")

(defloop eval-call 210000 () (eval `(+ ,i (* 2 3))))
(defloop eval-if 220000 () (eval `(if (> ,i 5) (list 1) nil)) 1)
(defloop eval-let 1100 () (eval `(let ((x ,i)) (* x 2))))
(defloop compile-lambda 78 () (funcall (compile nil `(lambda (n) (loop for k below n sum (+ k ,i)))) 3))
(defloop macroexpand 36000 ((form '(loop for x in l when (car x) collect x))) (truth (macroexpand-1 form)))
(defloop universal-time 620000 ()
  (nth-value 2 (decode-universal-time (encode-universal-time 1 2 3 4 5 (+ 1990 (logand i 31)) 0) 0)))

(defvar *count* 0)

(defloop eval-variable-macro 89000 () (eval '(when (plusp (setq *count* 1)) (and *count* 2))))
(defloop eval-quoted 160000 ((form '(length (list 'a "b" :c)))) (eval form))
(defloop macroexpand-setf 57000 ((form '(incf (gethash (car k) h 0)))) (truth (macroexpand-1 form)))
(defloop eval-lambda-call 390 () (eval `((lambda (x) (+ x 1)) ,i)))
(defloop macroexpand-standard 52000
    ((v #((dolist (x l) x) (cond (a 1) (b 2)) (destructuring-bind (a &key b) l a) (case x (1 2) (t 3)))))
  (truth (macroexpand (pick v))))
(defloop macroexpand-queries 85000 ((form '(car x)))
  (+ (truth (constantp form)) (truth (macro-function 'when)) (truth (fboundp 'car)) (size (get-setf-expansion form))))
(defloop universal-time-local 400000 () (values (decode-universal-time (+ 3900000000 i))))
