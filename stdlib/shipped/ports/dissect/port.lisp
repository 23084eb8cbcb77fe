;;;; The stack and the restarts.

(:instead-of-file "sbcl")

(in-package #:org.tymoonnext.dissect)

(defun frame-call (frame position)
  (make-instance 'call :pos position :call (funcl:frame-name frame) :args (funcl:frame-arguments frame)
                       :file (funcl:frame-file frame) :line (funcl:frame-line frame) :form nil))

(defun describe-restart (restart)
  (make-instance 'restart :name (restart-name restart) :report (princ-to-string restart) :object restart
                          :restart (lambda (&rest arguments) (apply #'invoke-restart restart arguments))
                          :interactive (funcl-internals::%restart-interactive restart)
                          :test (funcl-internals::%restart-test restart)))

(defun stack ()
  (chop-stack (loop for frame in (funcl:stack-frames :start 1)
                    for position from 0
                    collect (frame-call frame position))))

(defun restarts (&optional condition)
  (mapcar #'describe-restart (compute-restarts condition)))

;;; These two mark a place in the stack, so they keep their frames.

(defun stack-capper (function)
  (declare (optimize (debug 3)))
  (funcall function))

(defun stack-truncator (function)
  (declare (optimize (debug 3)))
  (funcall function))
