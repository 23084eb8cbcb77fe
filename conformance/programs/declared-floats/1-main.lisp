;;; Complex doubles and irrational functions give the same results with declarations as without.

(defmacro define-twice (name (&rest variables) (&rest types) form)
  `(defun ,name ,variables
     (let ((declared (let ,(mapcar (lambda (variable) (list variable variable)) variables)
                       (declare ,@(mapcar (lambda (type variable) `(type ,type ,variable)) types variables))
                       ,form))
           (undeclared (locally (declare (notinline + - * / complex sin cos tan atan exp log)) ,form)))
       (format t "~A~%" (equal declared undeclared))
       declared)))

(define-twice mix (z w x) ((complex double-float) (complex double-float) double-float)
  (list (+ z w) (- z w) (* z w) (/ z w) (+ x z) (- x z) (- z 2) (* z x) (* 1/2 z) (/ z x) (- z)
        (realpart (* z z)) (imagpart (+ z (complex x x)))))

(define-twice irrationals (x y) (double-float single-float)
  (list (sin x) (cos x) (tan x) (atan x) (exp x) (log x) (sin y) (exp y) (log y)))

(setf *print-pretty* nil)
(format t "~S~%" (subseq (mix #c(1d0 2d0) #c(0.5d0 -0.5d0) 4d0) 0 7))
(mix #c(1d100 0d0) #c(0d0 1d-100) -2d0)
(irrationals 0.5d0 0.25)
(irrationals -100d0 -85.0)
(format t "~S~%" (mapcar #'round (irrationals 1d0 1.0)))
(format t "~S~%" (handler-case (irrationals 0d0 1.0) (division-by-zero () 'division-by-zero)))
(format t "~S~%" (handler-case (mix #c(1 2) #c(1d0 2d0) 1d0) (type-error () 'type-error)))
