;;;; Hunchentoot sets the timeouts of a connection in a different way for each Lisp.

(defun set-timeouts (usocket read-timeout write-timeout)
  (setf (funcl-sockets:socket-option (usocket:socket usocket) :receive-timeout) read-timeout
        (funcl-sockets:socket-option (usocket:socket usocket) :send-timeout) write-timeout))
