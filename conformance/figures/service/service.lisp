;;;; A web service that answers in JSON. It listens on a free port of the loopback address, and prints that.

(defpackage :service
  (:use :common-lisp)
  (:export #:main))

(in-package :service)

(hunchentoot:define-easy-handler (greet :uri "/greet") (name)
  (setf (hunchentoot:content-type*) "application/json")
  (with-output-to-string (out)
    (yason:encode-plist (list "greeting" (format nil "Hello, ~A!" name)) out)))

(defun main ()
  (let ((acceptor (make-instance 'hunchentoot:easy-acceptor :address "127.0.0.1" :port 0 :access-log-destination nil)))
    (hunchentoot:start acceptor)
    (format t "Listening on 127.0.0.1:~D~%" (hunchentoot:acceptor-port acceptor))
    (finish-output)
    (loop (sleep 60))))
