;;;; The port of trivial-backtrace's printer.

(defun print-backtrace-to-stream (stream)
  (format stream "~&~:{~D: ~S~%~}" (loop for name in (funcl:backtrace) for number from 0 collect (list number name))))
