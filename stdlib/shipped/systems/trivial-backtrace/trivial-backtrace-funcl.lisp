;;;; The two functions that trivial-backtrace leaves to each Lisp.

(in-package "TRIVIAL-BACKTRACE")

(defun print-backtrace-to-stream (stream)
  "Write the calls that are under way to STREAM, innermost first."
  (format stream "~&~:{~D: ~S~%~}" (loop for name in (funcl:backtrace) for number from 0 collect (list number name))))

(defun impl-map-backtrace (function)
  "Call FUNCTION on a frame for each call that is under way, innermost first."
  (dolist (name (funcl:backtrace))
    (funcall function (make-frame :func name))))
