;;;; Sockets: connections, which are streams, and the listeners that accept them.

(in-package "FUNCL-INTERNALS")

(defun socket-stream-format (element-type external-format)
  "Check the arguments that describe a socket's stream, and return ELEMENT-TYPE as a descriptor stream takes it."
  (parse-external-format external-format)
  (cond ((eq element-type :default) :default)
        ((subtypep element-type 'character) 'character)
        ((or (eq element-type 'unsigned-byte) (subtypep element-type '(unsigned-byte 8))) '(unsigned-byte 8))
        ((or (eq element-type 'signed-byte) (subtypep element-type '(signed-byte 8))) '(signed-byte 8))
        (t (error "A socket cannot have the element type ~S; expected characters, octets or :DEFAULT for both."
                  element-type))))

(defun make-socket-stream (socket element-type external-format timeout)
  (let ((stream (allocate-socket-stream socket)))
    (flet ((half (input-p)
             (let ((half (allocate-descriptor-stream (%socket-number socket) (%socket-name socket))))
               (setf (descriptor-failure-function half)
                     (lambda (action number) (signal-socket-error number action (%socket-name socket) stream)))
               (configure-descriptor-stream half input-p (not input-p) element-type external-format))))
      (setf (duplex-input stream) (half t)
            (duplex-output stream) (half nil)
            (%socket-stream socket) stream))
    (when timeout
      (setf (socket-option socket :receive-timeout) timeout
            (socket-option socket :send-timeout) timeout))
    stream))

(defun close-socket-stream (stream abort)
  "Close STREAM, even if its last output cannot be sent. Its reader keeps its buffers, as it may be in a read."
  (let ((socket (%socket-stream-socket stream))
        (output (duplex-output stream)))
    (unwind-protect (when (and (not abort) (socket-live-p socket))
                      (flush-descriptor-stream output))
      (without-interrupts
        (mapc #'mark-stream-closed (list stream output (duplex-input stream)))
        (close-socket socket)))
    t))

(defun socket-stream-control (stream operation argument)
  (if (eq operation :close)
      (close-socket-stream stream argument)
      (two-sided-control stream (duplex-input stream) (duplex-output stream) operation argument)))

;;; Connecting

(defconstant +set-non-blocking+ #x5421 "A request of ioctl(2).")

(defun connect-descriptor (descriptor pointer length deadline)
  "Connect the non-blocking DESCRIPTOR to the sockaddr at POINTER. Return 0, or a negated error number."
  (let ((result (system-call :connect descriptor pointer length)))
    (cond ((and (= result (- +try-again+)) (not (eql (%wait-length deadline) 0)))
           ;; A Unix-domain listener whose queue is full gives no sign when it has room again.
           (sleep 1/100)
           (connect-descriptor descriptor pointer length deadline))
          ((/= result (- +in-progress+)) result)
          ((poll-descriptors (list descriptor) +poll-output+ deadline)
           (with-foreign-memory (cell 8)
             (setf (foreign-ref cell :int 4) 4)
             (multiple-value-bind (level number) (socket-option-codes :error)
               (let ((result (system-call :getsockopt descriptor level number cell (pointer+ cell 4))))
                 (if (minusp result) result (- (foreign-ref cell :int)))))))
          (t (- +timed-out+)))))

(defun connect-socket (socket address port deadline)
  (let ((descriptor (socket-descriptor socket)))
    (with-socket-address (pointer length address port)
      (check-socket-result (connect-descriptor descriptor pointer length deadline) "connect to" socket))
    (with-foreign-memory (flag 4)
      (setf (foreign-ref flag :int) 0)
      (check-socket-result (system-call :ioctl descriptor +set-non-blocking+ flag) "connect to" socket))))

(defun socket-connect (host port &key (protocol :tcp) (element-type :default) (external-format :default)
                                   timeout (connect-timeout timeout) local-host local-port)
  "Return a stream to PORT at the first address of HOST that answers. TIMEOUT limits each read and write."
  (declare (type (or null port-number) port local-port) (type socket-time-limit timeout))
  (let ((element-type (socket-stream-format element-type external-format))
        (local-address (and local-host (first (resolve-host local-host)))))
    (flet ((connect (address)
             (call-with-new-socket protocol address port
                                   (lambda (socket)
                                     (when (or local-address local-port)
                                       (bind-socket socket
                                                    (or local-address (%make-vector +octet-kind+ (length address)))
                                                    (or local-port 0)))
                                     (connect-socket socket address port (socket-deadline connect-timeout))
                                     (make-socket-stream socket element-type external-format timeout)))))
      (loop for (address . others) on (resolve-host host)
            thereis (if others
                        (handler-case (connect address) (socket-error () nil))
                        (connect address))))))

;;; Listening

(defun socket-listen (host port &key (backlog 1024) (reuse-address t))
  "Return a socket that listens for TCP connections at an address of this machine. PORT 0 is any free one."
  (declare (type (unsigned-byte 31) backlog))
  (open-bound-socket :tcp host port reuse-address
                     (lambda (socket)
                       (check-socket-result (system-call :listen (socket-descriptor socket) backlog)
                                            "listen at" socket))))

(defun accept-connection (listener socket)
  "Make SOCKET the next connection to LISTENER."
  (with-room-for-socket-address (peer size)
    (retry-socket-call listener +poll-input+ (%socket-receive-timeout listener) "accept a connection at"
                       (lambda (descriptor)
                         (give-socket-descriptor socket (system-call :accept4 descriptor peer size +close-on-exec+))))
    (setf (%socket-name socket)
          (multiple-value-call #'endpoint-string (read-socket-address peer (foreign-ref size :int)))))
  ;; A connection starts with the timeouts of its listener.
  (dolist (option '(:receive-timeout :send-timeout))
    (when (socket-option listener option)
      (setf (socket-option socket option) nil))))

(defun socket-accept (listener &key (element-type :default) (external-format :default) timeout)
  "Wait for a connection to LISTENER, for its :RECEIVE-TIMEOUT at most, and return its stream. TIMEOUT limits each
read and write of that."
  (declare (type socket listener) (type socket-time-limit timeout))
  (let ((element-type (socket-stream-format element-type external-format)))
    (call-opening-socket :tcp ""
                         (lambda (socket)
                           (accept-connection listener socket)
                           (make-socket-stream socket element-type external-format timeout)))))
