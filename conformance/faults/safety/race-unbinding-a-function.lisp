;; A call that races with FMAKUNBOUND runs the function or signals UNDEFINED-FUNCTION, whatever came in between.
(defvar *done* nil)

(defun plain () :called)

(defun call-until-done ()
  (loop until *done*
        always (handler-case (dotimes (step 1000 t) (funcall 'raced))
                 (undefined-function () t))))

;; With more threads than processors, some are put aside in the middle of a call.
(let ((callers (loop repeat (* 4 (funcl-threads:processor-count))
                     collect (funcl-threads:make-thread #'call-until-done))))
  (dotimes (round 150)
    (setf (fdefinition 'raced) (let ((kept round)) (lambda () kept)))
    (sleep 0.002)
    (setf (fdefinition 'raced) #'plain)
    (fmakunbound 'raced)
    (sleep 0.002))
  (setf *done* t)
  (format t "~A~%" (every #'funcl-threads:join-thread callers)))
