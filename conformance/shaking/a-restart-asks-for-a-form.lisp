;;;; With the compiler: the library's restarts read and evaluate a form.

(defun main ()
  (let ((*query-io* (make-two-way-stream (make-string-input-stream "(+ 1 2) ") (make-broadcast-stream)))
        (value (list :wrong)))
    (handler-bind ((type-error (lambda (condition)
                                 (invoke-restart-interactively (find-restart 'store-value condition)))))
      (check-type (first value) integer))
    (print value)))
