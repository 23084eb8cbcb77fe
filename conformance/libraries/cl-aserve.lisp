;; expect: Served: "hello" 200

;; A server and a client on acl-compat, which has a folder for each Lisp.
(asdf:load-system "aserve")

(net.aserve:publish :path "/" :content-type "text/plain"
                    :function (lambda (request entity)
                                (net.aserve:with-http-response (request entity)
                                  (net.aserve:with-http-body (request entity)
                                    (princ "hello" net.html.generator:*html-stream*)))))

(let ((server (net.aserve:start :host "127.0.0.1" :port 0 :listeners 1)))
  (multiple-value-bind (text status)
      (net.aserve.client:do-http-request
          (format nil "http://127.0.0.1:~D/" (acl-compat.socket:local-port (net.aserve:wserver-socket server))))
    (format t "~&Served: ~S ~D~%" text status)))
