;;;; Threads that wait on loopback sockets, at ports that the system picks.

(defpackage #:waiting (:use #:common-lisp #:funcl-sockets #:funcl-threads))
(in-package #:waiting)

(defmacro show (label &rest forms)
  `(format t "~A:~{ ~S~}~%" ,label (list ,@forms)))

(defmacro outcome (form)
  `(handler-case ,form
     (timeout () :interrupted)
     (stream-error () :stream-error)
     (socket-error () :socket-error)))

(defmacro while-waiting (form action)
  "Return the outcome of FORM in another thread, which ACTION is to wake after a collection."
  `(let ((thread (make-thread (lambda () (outcome ,form)))))
     (sleep 0.02)
     (funcl:gc :full t)
     ,action
     (join-thread thread)))

(defvar *listener* (socket-listen "127.0.0.1" 0))

(defmacro with-connection ((client server) &body body)
  `(with-open-stream (,client (socket-connect "127.0.0.1" (nth-value 1 (socket-local-address *listener*))))
     (with-open-stream (,server (socket-accept *listener*))
       ,@body)))

(with-connection (client server)
  (show "interrupts" (outcome (with-timeout (0.02) (read-char server)))
        (outcome (with-timeout (0.02) (socket-accept *listener*))))
  (show "a collection during a read" (while-waiting (read-line server) (progn (write-line "one" client)
                                                                              (force-output client))))
  (show "closed during a read" (while-waiting (read-char server) (close server))))

;; More is sent than the kernel buffers, so this ends only if the client reads while it writes.
(with-connection (client server)
  (let* ((size 20000000)
         (sent (make-array size :element-type '(unsigned-byte 8)))
         (received (copy-seq sent))
         (part (subseq sent 0 5000)))
    (dotimes (index size) (setf (aref sent index) (mod index 251)))
    (let ((threads (list (make-thread (lambda () (write-sequence sent client) (socket-shutdown client :output)))
                         (make-thread (lambda ()
                                        (loop for end = (read-sequence part server)
                                              until (zerop end)
                                              do (write-sequence part server :end end))
                                        (force-output server))))))
      (show "both directions at once" (read-sequence received client) (not (mismatch sent received)))
      (mapc #'join-thread threads))))

(with-connection (client server)
  (close client)
  (show "a peer that has gone" (outcome (loop (write-line "lost" server) (force-output server)))))

(show "closed during an accept" (while-waiting (socket-accept *listener*) (socket-close *listener*)))
(let ((socket (socket-bind "127.0.0.1" 0)))
  (show "closed during a receive" (while-waiting (socket-receive socket (vector 0)) (socket-close socket))))
