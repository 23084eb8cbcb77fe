;;;; The port of trivial-backtrace's frames.

(defun impl-map-backtrace (function)
  (dolist (name (funcl:backtrace))
    (funcall function (make-frame :func name))))
