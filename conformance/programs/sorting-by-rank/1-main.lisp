;;; Sorting by a standard predicate, which may go by the keys' bits, is stable and agrees with sorting by a function
;;; that only calls that predicate.

(defvar *seed* 1)
(defun next (limit) (mod (ash (setf *seed* (mod (* *seed* 48271) 2147483647)) -4) limit))
(defun one-of (&rest choices) (elt choices (next (length choices))))

(defparameter *keys*
  `((small ,(lambda () (- (next 20) 10)) < >)
    (constant ,(constantly 7) < >)
    (wide ,(lambda () (+ (next 5) (one-of most-negative-fixnum 0 (- most-positive-fixnum 5)))) < >)
    (spread ,(lambda () (* (next 1000000) (next 1000000))) < >)
    (doubles ,(lambda () (one-of 0d0 -0d0 (/ (- (next 1000) 500) 7d0) 1d300 (+ 1d0 (* (next 9) 1d-15)))) < >)
    (singles ,(lambda () (one-of 0.0 -0.0 (/ (- (next 1000) 500) 7.0))) < >)
    (mixed ,(lambda () (one-of 1 2 3 4 5 6 7 8 9 1.0 5/2 (expt 2 64))) < >)
    (characters ,(lambda () (code-char (one-of (next 128) (next 50000)))) char< char>)))

(loop for (name maker . predicates) in *keys*
      do (dolist (count '(2 3 8 9 31 32 33 100 2500))
           (dolist (predicate predicates)
             (let* ((keys (loop repeat count collect (funcall maker)))
                    (pairs (mapcar #'list keys))
                    (expected (stable-sort (copy-list pairs) (lambda (a b) (funcall predicate (car a) (car b))))))
               (assert (loop for (a b) on expected never (and b (funcall predicate (car b) (car a)))))
               (assert (every #'eq expected (stable-sort (copy-list pairs) predicate :key #'car)))
               (assert (every #'eq expected (stable-sort (copy-list expected) predicate :key #'car)))
               (assert (every #'eql (mapcar #'car expected) (stable-sort (copy-list keys) predicate)))
               (assert (every #'eql (mapcar #'car expected) (stable-sort (coerce keys 'vector) predicate))))))
         (format t "~(~A~) checked~%" name))

(format t "~S~%" (handler-case (sort (make-array 50 :initial-element #\a) #'<) (type-error () :type-error)))
(format t "~S~%" (merge 'list (list '(1 a) '(3 a) '(3 b)) (list '(0 c) '(3 c) '(9 c)) #'< :key #'car))
(format t "~S~%" (list (merge 'list (list) (list 1) #'>) (merge 'list (list 2) (list) #'>)))
