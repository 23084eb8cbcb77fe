;; Compiled code goes on after a handler supplies the contents of an empty cell, as in SBCL.
(defvar *scale*)
(declaim (type fixnum *count*))
(defvar *count*)
(defclass crate () ((label :reader label)))

(defmacro handling (handler form)
  `(format t "~S~%" (handler-case (handler-bind ((cell-error (lambda (condition) ,handler))) ,form)
                      (type-error () :type-error))))

(defun scaled (list factor &optional (first *scale*) (second 1))
  "Objects and floats are live across the reads, while the handler allocates enough to move them."
  (declare (double-float factor))
  (let ((fresh (list first second)) (sum (* factor 2)))
    (dolist (item list (list fresh sum))
      (incf sum (* factor (the fixnum item) (the fixnum *scale*))))))

(defvar *garbage*)
(handling (progn (dotimes (i 1000000) (setf *garbage* (make-list 4))) (use-value 3 condition))
          (list (scaled (list 1 2) 0.5d0) (boundp '*scale*)))
(handling (store-value 4 condition) (let ((*scale* 0)) (makunbound '*scale*) (list *scale* (boundp '*scale*))))
(handling (progn (setf *scale* 5) (continue condition)) (symbol-value '*scale*))
(handling (use-value "many" condition) (funcall (compile nil '(lambda () (1+ *count*)))))
(handling (store-value :fragile condition)
          (let ((crate (make-instance 'crate))) (list (label crate) (slot-boundp crate 'label))))
(handling (progn (setf (fdefinition (cell-error-name condition)) #'list) (continue condition))
          (funcall (make-symbol "LATER") 1))

;; A restart's test may look for restarts.
(print (restart-case (and (find-restart 'a) t)
         (a () :test (lambda (condition) (not (find-restart 'a condition))))))

;; A report goes with the definition that gave it.
(define-condition changed (simple-error) () (:report "old"))
(handler-bind ((warning #'muffle-warning)) (eval '(define-condition changed (simple-error) ())))
(print (princ-to-string (make-condition 'changed :format-control "new")))
(terpri)
