;;;; Without the compiler: what the library does when things go wrong, and how it prints its own objects.

(defstruct pair left right)
(defvar *zero* 0)

(defun failure (function)
  (handler-case (funcall function)
    (error (condition)
      (and (plusp (length (princ-to-string condition)))
           (find-if (lambda (type) (typep condition type))
                    '(division-by-zero type-error unbound-variable undefined-function file-error program-error error))))))

(defun main ()
  (print (mapcar #'failure (list (lambda () (/ *zero*))
                                 (lambda () (car *zero*))
                                 (lambda () (symbol-value (make-symbol "X")))
                                 (lambda () (funcall (make-symbol "F")))
                                 (lambda () (open "/no/such/file"))
                                 (lambda () (apply #'cons (list *zero*)))
                                 (lambda () (slot-value (make-pair) 'middle)))))
  (print (list (make-pair :left 1.5d0 :right #c(1/2 3)) #p"a/b.c" #2a((1) (2)) #\Newline '|a b|))
  (print (write-to-string '(let ((a 1) (b 2)) (list a b)) :pretty t :right-margin 20 :miser-width nil)))
