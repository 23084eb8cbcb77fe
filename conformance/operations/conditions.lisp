;;;; Conditions.

(in-package "OPERATIONS")

(define-condition trouble (error) ((code :initarg :code :reader code)))
(define-condition notice () ())

(defloop handler-case-unused 5800000 () (handler-case (opaque i) (error () 0)))
(defloop handler-case-error 450000 () (handler-case (error 'trouble :code i) (trouble (c) (code c))))
(defloop handler-bind-unused 8900000 () (handler-bind ((error (lambda (c) (print c)))) (opaque i)))
(defloop handler-bind-signal 450000 ()
  (let ((n 0)) (handler-bind ((notice (lambda (c) (opaque c) (incf n)))) (signal 'notice)) n))
(defloop restart-case-unused 4000000 () (restart-case (opaque i) (retry () 0) (use-value (v) v)))
(defloop restart-invoke 860000 () (restart-case (invoke-restart 'use-value i) (use-value (v) v)))
(defloop caught-type-error 12000 ((x 5)) (handler-case (car x) (type-error () 1)))
(defloop condition-report 250000 ((c (make-condition 'simple-error :format-control "Bad ~A." :format-arguments '(1))))
  (size (princ-to-string c)))
