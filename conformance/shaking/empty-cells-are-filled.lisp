;;;; Without the compiler: handlers supply the values of an unbound variable and an unbound slot.

(defvar *depth*)
(defclass crate () ((label :reader label)))

(defun main ()
  (handler-bind ((unbound-variable (lambda (condition) (store-value 3 condition)))
                 (unbound-slot (lambda (condition) (use-value "fragile" condition))))
    (format t "~S ~S ~S~%" (1+ *depth*) (boundp '*depth*) (label (make-instance 'crate)))))
