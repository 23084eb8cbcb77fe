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
(defloop handler-case-simple-error 240000 () (handler-case (error "Bad ~A." i) (warning () 0) (error () 1)))
(defloop handler-warn-muffled 150000 () (handler-bind ((warning #'muffle-warning)) (warn "Odd ~A." i) 1))
(defloop condition-make 420000 () (code (make-condition 'trouble :code i)))
(defloop caught-division-by-zero 290000 ((x 0)) (handler-case (/ i x) (division-by-zero () 1)))
(defloop caught-parse-error 260000 ((s "12x")) (or (ignore-errors (parse-integer s)) 1))
(defloop caught-index-error 16000 ((v #(1))) (or (ignore-errors (aref v (1+ i))) 1))
