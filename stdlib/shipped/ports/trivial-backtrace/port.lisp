;;;; The frames of the stack.

(defun impl-map-backtrace (function)
  (dolist (frame (funcl:stack-frames))
    (funcall function (make-frame :func (funcl:frame-name frame) :source-filename (funcl:frame-file frame)
                                  :source-pos (funcl:frame-line frame)))))
