;; The timeout of a socket holds for the TLS stream over it.
;; needs: cl-asdf cl-usocket cl-plus-ssl openssl
(require :asdf)
(let ((*standard-output* (make-broadcast-stream)))
  (mapc #'asdf:load-system '("usocket" "cl+ssl")))
(uiop:run-program '("openssl" "req" "-x509" "-newkey" "ec" "-pkeyopt" "ec_paramgen_curve:P-256" "-nodes"
                    "-subj" "/CN=localhost" "-keyout" "key.pem" "-out" "certificate.pem"))
(let* ((listener (usocket:socket-listen "127.0.0.1" 0 :element-type '(unsigned-byte 8)))
       (finished (funcl-threads:make-semaphore))
       (server (funcl-threads:make-thread
                (lambda ()
                  (let ((stream (cl+ssl:make-ssl-server-stream (usocket:socket-stream (usocket:socket-accept listener))
                                                               :certificate "certificate.pem" :key "key.pem")))
                    (write-byte 7 stream)
                    (finish-output stream)
                    (funcl-threads:wait-on-semaphore finished)))))
       (socket (usocket:socket-connect "127.0.0.1" (usocket:get-local-port listener) :element-type '(unsigned-byte 8)))
       (stream (cl+ssl:make-ssl-client-stream (usocket:socket-stream socket) :verify nil)))
  (format t "~A~%" (read-byte stream))
  (setf (usocket:socket-option socket :receive-timeout) 0.2)
  (format t "~A~%" (handler-case (read-byte stream) (sb-sys:io-timeout () :timeout)))
  (funcl-threads:signal-semaphore finished)
  (funcl-threads:join-thread server))
