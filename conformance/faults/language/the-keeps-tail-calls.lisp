;; THE around a call whose proclaimed result is of that type costs no tail call, and a wrong result is still an error.
(declaim (ftype (function (fixnum t) (values fixnum &optional)) ping pong))
(defun ping (n last) (the (values fixnum &optional) (let ((rest (1- n))) (if (zerop n) last (pong rest last)))))
(defun pong (n last) (the fixnum (progn (ping n last))))
(format t "~A~%" (ping 50000000 7))
(format t "~A~%" (handler-case (ping 3 :wrong) (type-error () :type-error)))
