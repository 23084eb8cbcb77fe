;; needs: cl-drakma openssl
;; expect: http: "Hello, Zoë" 200
;; expect: https: "Hello, Zoë" 200
;; expect: missing: 404

;; A server and a client on the loopback address: sockets, threads, and OpenSSL calling back through CFFI.
(asdf:load-system "hunchentoot")
(asdf:load-system "drakma")

(hunchentoot:define-easy-handler (greet :uri "/greet") (name)
  (setf (hunchentoot:content-type*) "text/plain")
  (format nil "Hello, ~A" name))

(defun request (scheme acceptor path)
  (drakma:http-request (format nil "~A://127.0.0.1:~D~A" scheme (hunchentoot:acceptor-port acceptor) path)
                       :method :post :parameters '(("name" . "Zoë")) :external-format-out :utf-8))

(uiop:run-program '("openssl" "req" "-x509" "-newkey" "ec" "-pkeyopt" "ec_paramgen_curve:P-256" "-nodes"
                    "-subj" "/CN=localhost" "-keyout" "key.pem" "-out" "certificate.pem"))

(loop for (scheme class . options) in '(("http" hunchentoot:easy-acceptor)
                                        ("https" hunchentoot:easy-ssl-acceptor
                                         :ssl-privatekey-file "key.pem" :ssl-certificate-file "certificate.pem"))
      do (let ((acceptor (apply #'make-instance class :address "127.0.0.1" :port 0 :access-log-destination nil options)))
           (hunchentoot:start acceptor)
           (multiple-value-bind (text status) (request scheme acceptor "/greet")
             (format t "~&~A: ~S ~D~%" scheme text status))
           (format t "missing: ~D~%" (nth-value 1 (request scheme acceptor "/absent")))
           (hunchentoot:stop acceptor)))
