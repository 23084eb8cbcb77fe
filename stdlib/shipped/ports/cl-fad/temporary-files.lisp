;;;; The port of cl-fad's temporary files.

(defun getenv (name)
  (funcl:getenv name))
