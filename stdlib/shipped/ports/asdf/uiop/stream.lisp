;;;; The port of UIOP/STREAM.

(defun setup-stdin ()
  (setf *stdin* funcl-internals::*stdin*))

(defun setup-stdout ()
  (setf *stdout* funcl-internals::*stdout*))

(defun setup-stderr ()
  (setf *stderr* funcl-internals::*stderr*))
