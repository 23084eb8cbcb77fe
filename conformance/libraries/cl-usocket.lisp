;; needs: cl-bordeaux-threads
;; expect: streams: #(127 0 0 1) T "one" (0 255)
;; expect: waiting: NIL T :READ
;; expect: options: T T
;; expect: errors: ADDRESS-IN-USE-ERROR TIMEOUT-ERROR CONNECTION-REFUSED-ERROR
;; expect: datagrams: #(1 2 3 0) 3 #(127 0 0 1) T #(3 0 0 0)
;; expect: server: "Hello world!"

;; usocket's own suite contacts an outside host, so these stand in for it, on the loopback address.
(asdf:load-system "usocket-server")

(defmacro show (label &rest forms)
  `(format t "~&~A:~{ ~S~}~%" ,label (list ,@forms)))

(defmacro failure (form)
  `(handler-case ,form
     (usocket:socket-error (condition) (intern (symbol-name (type-of condition))))))

(defun octets (&rest octets)
  (coerce octets '(vector (unsigned-byte 8))))

(let* ((listener (usocket:socket-listen "127.0.0.1" usocket:*auto-port* :reuse-address t))
       (port (usocket:get-local-port listener)))
  (usocket:with-client-socket (client stream #(127 0 0 1) port :nodelay t)
    (usocket:with-connected-socket (server (usocket:socket-accept listener))
      (show "waiting"
            (usocket:wait-for-input (list client server listener) :timeout 0.01 :ready-only t)
            (progn (write-line "one" stream)
                   (force-output stream)
                   (equal (usocket:wait-for-input (list client server) :ready-only t) (list server)))
            (usocket:socket-state server))
      (show "streams"
            (usocket:get-peer-address server)
            (= (usocket:get-peer-port client) port)
            (read-line (usocket:socket-stream server))
            (usocket:with-client-socket (client stream "127.0.0.1" port :element-type '(unsigned-byte 8))
              (write-sequence (octets 0 255) stream)
              (force-output stream)
              (usocket:socket-shutdown client :output)
              (usocket:with-connected-socket (server (usocket:socket-accept listener :element-type '(unsigned-byte 8)))
                (loop for octet = (read-byte (usocket:socket-stream server) nil) while octet collect octet))))
      (show "options" (usocket:socket-option client :tcp-nodelay) (usocket:socket-option listener :reuse-address))
      (setf (usocket:socket-option client :receive-timeout) 0.02)
      (show "errors"
            (failure (usocket:socket-listen "127.0.0.1" port))
            (failure (usocket:with-mapped-conditions (client) (read-char stream)))
            (progn (usocket:socket-close listener) (failure (usocket:socket-connect "127.0.0.1" port)))))))

(usocket:with-connected-socket (server (usocket:socket-connect nil nil :protocol :datagram :local-host "127.0.0.1"
                                                                       :local-port 0))
  (usocket:with-client-socket (client nil "127.0.0.1" (usocket:get-local-port server) :protocol :datagram)
    (usocket:socket-send client (octets 1 2 3 4) 3)
    (multiple-value-bind (buffer size host port) (usocket:socket-receive server (octets 0 0 0 0) nil)
      (usocket:socket-send server (subseq buffer 2) 1 :host host :port port)
      (show "datagrams" buffer size host (= port (usocket:get-local-port client))
            (usocket:socket-receive client (octets 0 0 0 0) 4)))))

(let ((listener (nth-value 1 (usocket:socket-server "127.0.0.1" 0 #'usocket:default-tcp-handler '()
                                                    :in-new-thread t :multi-threading t))))
  (usocket:with-client-socket (client stream "127.0.0.1" (usocket:get-local-port listener))
    (show "server" (read-line stream))))
