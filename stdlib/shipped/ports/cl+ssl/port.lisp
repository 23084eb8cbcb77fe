;;;; OpenSSL reads the socket's descriptor itself, so the stream's timeout has to be applied here.

(defun input-wait (stream descriptor deadline)
  (let* ((socket (ssl-stream-socket stream))
         (limit (and (not deadline) (typep socket 'funcl:system-stream) (funcl:stream-timeout socket))))
    (or (sb-sys:wait-until-fd-usable descriptor :input (if deadline (seconds-until-deadline deadline) limit))
        (and limit
             (error 'sb-sys:io-timeout :stream stream :format-control "Nothing has come over TLS for ~A seconds."
                                       :format-arguments (list limit))))))
