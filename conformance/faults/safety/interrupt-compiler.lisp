;; An interrupt that unwinds out of EVAL, COMPILE, COMPILE-FILE, LOAD or a definition leaves all of them working.
(defparameter *definitions*
  '((deftype level () '(integer 0 9))
    (defconstant +top+ 9)
    (defstruct node (level +top+ :type level) (next nil :type (or null node)) (weight 1d0 :type double-float))
    (defstruct (leaf (:include node)) name)
    (defmacro twice (form) "Doubles." `(* 2 ,form))
    (declaim (inline height))
    (defun height (node) "Measures." (twice (node-level node)))))
(with-open-file (out "definitions.lisp" :direction :output)
  (format out "~{~S~%~}" *definitions*))
(load (compile-file "definitions.lisp"))
(defvar *old* (make-leaf :next (make-node :level 2)))

(defun whole-p ()
  (let ((form '(list (height *old*) (twice (node-level (node-next *old*))) (leaf-p (copy-leaf *old*))
                (typep (make-leaf) 'node) (slot-value *old* 'weight))))
    (and (equal (eval form) '(18 4 t t 1d0))
         (equal (funcall (compile nil `(lambda () ,form))) '(18 4 t t 1d0)))))

(defvar *armed* nil)

(defun interrupt-often (name count function)
  "Call FUNCTION until COUNT interrupts have unwound out of it."
  (let* ((main (funcl-threads:current-thread))
         (done nil)
         (pest (funcl-threads:make-thread
                (lambda ()
                  (loop until done
                        do (sleep (random 0.002))
                           (funcl-threads:interrupt-thread main (lambda () (when *armed* (throw 'out nil)))))))))
    (format t "~A ~A~%" name (loop repeat count
                                   do (catch 'out (let ((*armed* t)) (loop (funcall function))))
                                   always (whole-p)))
    (setq done t)
    (funcl-threads:join-thread pest)))

(interrupt-often "eval" 150 (lambda () (eval (nth (random (length *definitions*)) *definitions*))))
(interrupt-often "compile" 50 (lambda () (compile 'height '(lambda (node) (twice (node-level node))))))
(interrupt-often "load" 150 (lambda () (load "definitions.fco")))
(interrupt-often "compile-file" 50 (lambda () (compile-file "definitions.lisp")))
(format t "the object ~A~%" (and (load "definitions.fco") (whole-p)))
