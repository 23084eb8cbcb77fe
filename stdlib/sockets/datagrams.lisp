;;;; Sockets: UDP, one datagram at a time.

(in-package "FUNCL-INTERNALS")

(defconstant +do-not-wait+ #x40)

(defun socket-bind (host port &key reuse-address)
  "Return a socket that sends and receives UDP datagrams at an address of this machine. PORT 0 is any free one."
  (open-bound-socket :udp host port reuse-address #'identity))

(defun socket-send (socket octets &key (start 0) end host port)
  "Send part of OCTETS as one datagram, to HOST and PORT or else to where SOCKET is connected. Return its size."
  (let* ((socket (designated-socket socket))
         (octets (coerce (subseq octets start end) 'octet-buffer))
         (size (length octets)))
    (with-foreign-memory (data size)
      (copy-to-foreign (pointer-word data) octets 0 size)
      (flet ((send (target target-size)
               (retry-socket-call socket +poll-output+ (%socket-send-timeout socket) "send a datagram on"
                                  (lambda (descriptor)
                                    (system-call :sendto descriptor data size +do-not-wait+ target target-size)))))
        (if (or host port)
            (with-socket-address (target length (host-address-for socket host) port)
              (send target length))
            (send 0 0))))))

(defun host-address-for (socket host)
  "Return an address of HOST, if possible of the same family as that of SOCKET."
  (let ((addresses (resolve-host host)))
    (or (and (rest addresses) (find (length (socket-local-address socket)) addresses :key #'length))
        (first addresses))))

(defun socket-receive (socket octets &key (start 0) end)
  "Wait for a datagram, and put as much of it as fits into part of OCTETS. Return the number of octets stored, and
the sender's address and port."
  (let ((socket (designated-socket socket))
        (room (- (transfer-end octets start end) start)))
    (with-foreign-memory (data room)
      (with-room-for-socket-address (sender size)
        (let ((count (retry-socket-call socket +poll-input+ (%socket-receive-timeout socket) "receive a datagram on"
                                        (lambda (descriptor)
                                          (system-call :recvfrom descriptor data room +do-not-wait+ sender size)))))
          (replace octets (copy-from-foreign (pointer-word data) (%make-vector +octet-kind+ count) 0 count)
                   :start1 start)
          (multiple-value-call #'values count (read-socket-address sender (foreign-ref size :int))))))))
