;; needs: cl-bordeaux-threads cl-plus-ssl openssl
;; expect: http: "GET /greet?name=Zo%C3%AB HTTP/1.1" 200
;; expect: https: "GET /greet?name=Zo%C3%AB HTTP/1.1" 200

;; A client and a server on the loopback address: sockets, threads, and OpenSSL calling back through CFFI.
(asdf:load-system "drakma")
(asdf:load-system "bordeaux-threads")

(uiop:run-program '("openssl" "req" "-x509" "-newkey" "ec" "-pkeyopt" "ec_paramgen_curve:P-256" "-nodes"
                    "-subj" "/CN=localhost" "-keyout" "key.pem" "-out" "certificate.pem"))

(defun echo-request-line (listener secure-p)
  (let* ((octets (usocket:socket-stream (usocket:socket-accept listener)))
         (stream (flex:make-flexi-stream
                  (if secure-p (cl+ssl:make-ssl-server-stream octets :certificate "certificate.pem" :key "key.pem") octets)
                  :external-format '(:latin-1 :eol-style :crlf)))
         (request (read-line stream)))
    (loop until (string= (read-line stream) ""))
    (format stream "HTTP/1.1 200 OK~%Content-Type: text/plain~%Content-Length: ~D~%~%~A" (length request) request)
    (finish-output stream)
    (close stream)))

(dolist (scheme '("http" "https"))
  (usocket:with-server-socket (listener (usocket:socket-listen "127.0.0.1" 0 :element-type '(unsigned-byte 8)))
    (let ((server (bt:make-thread (lambda () (echo-request-line listener (string= scheme "https"))))))
      (multiple-value-bind (text status)
          (drakma:http-request (format nil "~A://127.0.0.1:~D/greet" scheme (usocket:get-local-port listener))
                               :parameters '(("name" . "Zoë")) :external-format-out :utf-8)
        (format t "~&~A: ~S ~D~%" scheme text status))
      (bt:join-thread server))))
