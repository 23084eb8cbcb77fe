;;;; The back end for SLIME and SLY: the debugger.

(:if-present)
(:instead-of-file "sbcl")

(defvar *frames* '() "The frames of the computation that is being debugged.")

(defimplementation install-debugger-globally (function)
  (setf *debugger-hook* function
        funcl:*invoke-debugger-hook* (hook-of-break function)))

(defun hook-of-break (hook)
  "Return a value for FUNCL:*INVOKE-DEBUGGER-HOOK* that calls HOOK where there is no *DEBUGGER-HOOK*, as under BREAK."
  (and hook (lambda (condition self)
              (unless *debugger-hook*
                (let ((funcl:*invoke-debugger-hook* self))
                  (funcall hook condition hook))))))

(defimplementation call-with-debugger-hook (hook function)
  (let ((*debugger-hook* hook)
        (funcl:*invoke-debugger-hook* (hook-of-break hook)))
    (funcall function)))

(defimplementation call-with-debugging-environment (function)
  (let ((*frames* (funcl:stack-frames)))
    (funcall function)))

(defimplementation compute-backtrace (start end)
  (let ((count (length *frames*)))
    (subseq *frames* (min start count) (min (or end count) count))))

(defimplementation print-frame (frame stream)
  (format stream "(~S)" (funcl:frame-name frame)))
