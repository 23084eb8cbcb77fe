;;;; TCP and UDP on the loopback address, at ports that the system picks.

(defpackage #:sockets (:use #:common-lisp #:funcl-sockets))
(in-package #:sockets)

(defmacro show (label &rest forms)
  `(format t "~A:~{ ~S~}~%" ,label (list ,@forms)))

(defmacro failure (form)
  `(handler-case (progn ,form :no-error)
     (socket-timeout (condition) (if (typep condition 'stream-error) :stream-timeout :timeout))
     (connection-refused () :refused)
     (socket-error (condition) (socket-error-number condition))
     (stream-error () :stream-error)))

(defun port (socket) (nth-value 1 (socket-local-address socket)))
(defun octets (&rest octets) (coerce octets '(vector (unsigned-byte 8))))
(defun send-line (text stream) (write-line text stream) (force-output stream))

(show "addresses"
      (resolve-host "127.0.0.1") (resolve-host #(127 0 0 1)) (mapcar #'address-string (resolve-host "::1")))

(let* ((listener (socket-listen "127.0.0.1" 0))
       (client (socket-connect "127.0.0.1" (port listener)))
       (server (socket-accept listener :timeout 10)))
  (show "ends" (socket-peer-address server) (= (port client) (nth-value 1 (socket-peer-address server))))
  (show "idle" (listen server) (wait-for-sockets (list listener client server) :timeout 0.01))
  (format client "één~%two~%")
  (force-output client)
  (show "a reply between two reads"
        (equal (wait-for-sockets (list listener client server)) (list server))
        (read-line server)
        (progn (send-line "reply" server) (read-line client))
        (equal (wait-for-sockets (list client server)) (list server))
        (read-line server))
  (write-line "header" client)
  (write-sequence (octets 0 255 7) client)
  (force-output client)
  (show "characters and then octets"
        (read-line server) (read-byte server) (let ((rest (octets 1 1))) (read-sequence rest server) rest))
  (setf (socket-option server :receive-timeout) 0.02
        (socket-option listener :receive-timeout) 0
        (socket-option server :no-delay) t)
  (show "options" (socket-option server :no-delay) (socket-option client :no-delay)
        (socket-option server :receive-timeout))
  (show "timeouts" (failure (read-char server)) (failure (socket-accept listener)))
  (setf (socket-option server :receive-timeout) nil
        (socket-option server :send-timeout) 0.02)
  (show "a peer that does not read"
        (let ((block (make-array 100000 :element-type '(unsigned-byte 8))))
          (failure (loop (write-sequence block server)))))
  (write-string "last" client)
  (socket-shutdown client :output)
  (show "the end of input" (read-line server) (read-char server nil :end))
  (show "an address in use" (failure (socket-listen "127.0.0.1" (port listener))))
  (close server)
  (close client)
  (show "closed" (open-stream-p client) (failure (read-char client)) (failure (write-byte 1 client)))
  (let ((port (port listener)))
    (socket-close listener)
    (show "nothing listens" (failure (socket-connect "127.0.0.1" port)) (failure (socket-accept listener)))))

(let ((server (socket-bind "127.0.0.1" 0))
      (other (socket-bind "127.0.0.1" 0))
      (buffer (octets 9 9 9 9)))
  (socket-send other (octets 1 2 3) :start 1 :host "127.0.0.1" :port (port server))
  (multiple-value-bind (count address port) (socket-receive server buffer :start 1)
    (show "a datagram" count buffer address (= port (port other))))
  (with-open-stream (stream (socket-connect "127.0.0.1" (port server) :protocol :udp :timeout 10))
    (send-line "hi" stream)
    (multiple-value-bind (count address port) (socket-receive server buffer)
      (socket-send server buffer :end count :host address :port port)
      (show "datagrams as a stream" count (read-line stream))))
  (setf (socket-option server :receive-timeout) 0.01)
  (show "no datagram" (failure (socket-receive server buffer)))
  (mapc #'socket-close (list server other)))
