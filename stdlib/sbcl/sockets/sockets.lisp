;;;; SB-BSD-SOCKETS: sockets. Each has one of ours, which owns its descriptor and makes its stream. Nothing but that
;;;; stream blocks in the system, so every wait can be interrupted.

(in-package "FUNCL-INTERNALS")

(defclass sb-bsd-sockets:socket ()
  ((native :type socket :reader native-socket)
   (family :type integer :reader sb-bsd-sockets:socket-family)
   (type :initarg :type :initform :stream :type (member :stream :datagram) :reader sb-bsd-sockets:socket-type)
   (protocol :initarg :protocol :initform 0 :type (or symbol integer) :reader sb-bsd-sockets:socket-protocol)
   (blocking-p :initform t :type boolean :accessor socket-blocking-p)
   (listening-p :initform nil :type boolean :accessor socket-listening-p))
  (:documentation "An endpoint of communication."))

(defclass sb-bsd-sockets:inet-socket (sb-bsd-sockets:socket) ((family :initform +ipv4-family+))
  (:documentation "A socket whose address is four octets and a port."))

(defclass sb-bsd-sockets:inet6-socket (sb-bsd-sockets:socket) ((family :initform +ipv6-family+))
  (:documentation "A socket whose address is sixteen octets and a port."))

(defclass sb-bsd-sockets:local-socket (sb-bsd-sockets:socket) ((family :initform +unix-family+))
  (:documentation "A socket whose address is the name of a file."))

(defclass sb-bsd-sockets:local-abstract-socket (sb-bsd-sockets:local-socket) ()
  (:documentation "A socket whose address is a name that no file has."))

(defmethod initialize-instance :after ((socket sb-bsd-sockets:socket) &key descriptor)
  "DESCRIPTOR is an open one, or a function that gives one to a socket of ours."
  (with-slots (native family type protocol) socket
    (when (symbolp protocol)
      (setf protocol (if protocol (values (sb-bsd-sockets:get-protocol-by-name protocol)) 0)))
    (let ((kind (logior (ecase type (:stream 1) (:datagram 2)) +close-on-exec+)))
      (setf native (call-opening-socket
                    (if (eq type :stream) :tcp :udp) "a socket"
                    (lambda (new)
                      (if (functionp descriptor)
                          (funcall descriptor new)
                          (socket-call-result "socket" (give-socket-descriptor
                                                        new
                                                        (or descriptor (system-call :socket family kind protocol)))))
                      new))))))

(defun sb-bsd-sockets:make-inet-socket (type protocol)
  "Return an INET-SOCKET."
  (make-instance 'sb-bsd-sockets:inet-socket :type type :protocol protocol))

(defmacro define-socket-method (name (socket &rest parameters) documentation &body body)
  "Define a generic function with a method for any SOCKET."
  `(defgeneric ,name (,socket ,@(mapcar (lambda (parameter) (if (consp parameter) (first parameter) parameter))
                                        parameters))
     (:documentation ,documentation)
     (:method ((,socket sb-bsd-sockets:socket) ,@parameters) ,@body)))

(define-socket-method sb-bsd-sockets:socket-file-descriptor (socket)
    "Return the descriptor of SOCKET, or -1 if it is closed."
  (if (socket-live-p (native-socket socket)) (%socket-number (native-socket socket)) -1))

(define-socket-method sb-bsd-sockets:socket-open-p (socket) "Return true unless SOCKET is closed."
  (and (socket-live-p (native-socket socket)) t))

(defmacro socket-call (name socket &rest arguments)
  "Make the system call NAME on the descriptor of SOCKET and on ARGUMENTS, and check its result."
  `(socket-call-result ,(string-downcase name)
                       (system-call ,name (sb-bsd-sockets:socket-file-descriptor ,socket) ,@arguments)))

(define-socket-method sb-bsd-sockets:socket-close (socket &key abort) "Close SOCKET, and its stream if it has one."
  (let ((native (native-socket socket)))
    (if (%socket-stream native) (close (%socket-stream native) :abort abort) (close-socket native))
    nil))

(define-socket-method sb-bsd-sockets:socket-shutdown (socket &key direction)
    "End the :INPUT, the :OUTPUT or, for :IO, both directions of SOCKET."
  (socket-call :shutdown socket (ecase direction (:input 0) (:output 1) (:io 2)))
  nil)

;;; Blocking

(defun set-descriptor-blocking (socket blocking-p)
  (with-foreign-memory (flag 4)
    (setf (foreign-ref flag :int) (if blocking-p 0 1))
    (socket-call :ioctl socket +set-non-blocking+ flag)))

(define-socket-method sb-bsd-sockets:non-blocking-mode (socket) "Return true if no operation on SOCKET waits."
  (not (socket-blocking-p socket)))

(defgeneric (setf sb-bsd-sockets:non-blocking-mode) (flag socket)
  (:method (flag (socket sb-bsd-sockets:socket))
    (set-descriptor-blocking socket (not (or flag (socket-listening-p socket))))
    (setf (socket-blocking-p socket) (not flag))
    flag))

(defun retry-until-ready (socket call event wait-p function)
  "Return what FUNCTION gives for the descriptor of SOCKET. While that would block, wait for EVENT or return NIL."
  (loop (let* ((descriptor (sb-bsd-sockets:socket-file-descriptor socket))
               (result (funcall function descriptor)))
          (cond ((not (member (- result) (list +try-again+ +interrupted+ +connection-aborted+)))
                 (return (socket-call-result call result)))
                ((and wait-p (socket-blocking-p socket)) (poll-descriptors (list descriptor) event nil))
                (t (return nil))))))

;;; Addresses

(defun native-endpoint (socket address)
  "Return our address and port for the list ADDRESS, which is as SOCKET takes it."
  (destructuring-bind (&optional host (port 0)) address
    (typecase socket
      (sb-bsd-sockets:local-abstract-socket (concatenate 'string (list (code-char 0)) host))
      (sb-bsd-sockets:local-socket (funcl-posix:filename host))
      (t (let ((size (if (typep socket 'sb-bsd-sockets:inet-socket) 4 16)))
           (unless (member (length host) (list 0 size))
             (%type-error host `(vector * ,size)))
           (values (first (resolve-host (if host (coerce host 'vector) (%make-vector +octet-kind+ size)))) port))))))

(defun endpoint-values (address &optional port)
  (typecase address
    (pathname (%native-namestring address))
    (string (and (string/= address "") (subseq address 1)))
    (t (values address port))))

(defmacro with-endpoint ((pointer length socket address) &body body)
  `(multiple-value-bind (host port) (native-endpoint ,socket ,address)
     (with-socket-address (,pointer ,length host port) ,@body)))

(macrolet ((define (name call documentation)
             `(define-socket-method ,name (socket) ,documentation
                (with-room-for-socket-address (pointer size)
                  (socket-call ,call socket pointer size)
                  (multiple-value-call #'endpoint-values (read-socket-address pointer (foreign-ref size :int)))))))
  (define sb-bsd-sockets:socket-name :getsockname "Return the address of SOCKET, as one or two values.")
  (define sb-bsd-sockets:socket-peername :getpeername "Return the address of the other end of SOCKET."))

(define-socket-method sb-bsd-sockets:socket-bind (socket &rest address) "Give SOCKET that ADDRESS."
  (with-endpoint (pointer length socket address)
    (socket-call :bind socket pointer length)))

;;; Connections

(define-socket-method sb-bsd-sockets:socket-connect (socket &rest address) "Connect SOCKET to ADDRESS, and return it."
  (with-endpoint (pointer length socket address)
    (setf (%socket-name (native-socket socket)) (endpoint-string host port))
    (let ((descriptor (sb-bsd-sockets:socket-file-descriptor socket))
          (blocking-p (socket-blocking-p socket)))
      (set-descriptor-blocking socket nil)
      (unwind-protect
           (socket-call-result "connect" (if blocking-p
                                             (connect-descriptor descriptor pointer length nil)
                                             (system-call :connect descriptor pointer length)))
        (when (sb-bsd-sockets:socket-open-p socket)
          (set-descriptor-blocking socket blocking-p)))))
  socket)

(define-socket-method sb-bsd-sockets:socket-listen (socket backlog) "Have SOCKET take connections."
  (socket-call :listen socket backlog)
  (set-descriptor-blocking socket (not (setf (socket-listening-p socket) t)))
  0)

(define-socket-method sb-bsd-sockets:socket-accept (socket)
    "Return a socket for the next connection to SOCKET, and its address. Return NIL if that would block and may not."
  (with-room-for-socket-address (peer size)
    (flet ((accept (new)
             (unless (retry-until-ready socket "accept" +poll-input+ t
                                        (lambda (descriptor)
                                          (give-socket-descriptor
                                           new (system-call :accept4 descriptor peer size +close-on-exec+))))
               (return-from sb-bsd-sockets:socket-accept nil))))
      (let ((new (make-instance (class-of socket) :type (sb-bsd-sockets:socket-type socket) :descriptor #'accept
                                                  :protocol (sb-bsd-sockets:socket-protocol socket))))
        (multiple-value-bind (address port) (read-socket-address peer (foreign-ref size :int))
          (setf (%socket-name (native-socket new)) (endpoint-string address port))
          (multiple-value-call #'values new (endpoint-values address port)))))))

(define-socket-method sb-bsd-sockets:socket-make-stream
    (socket &key input output (element-type 'character) (external-format :default) (buffering :full) timeout auto-close
            serve-events)
    "Return the stream of SOCKET, which is made at the first call. TIMEOUT limits each read."
  (declare (ignore input output auto-close serve-events))
  (let ((native (native-socket socket)))
    (or (%socket-stream native)
        (progn (socket-descriptor native)
               (let ((stream (make-socket-stream native (socket-stream-format element-type external-format)
                                                 external-format nil)))
                 (dolist (half (list (duplex-input stream) (apply-buffering (duplex-output stream) buffering)) stream)
                   (setf (descriptor-patient-p half) t
                         (descriptor-timeout half) timeout
                         (descriptor-failure-function half)
                         (lambda (action number)
                           (signal-stream-failure stream (%socket-name native) action number)))))))))

;;; Messages

(defmacro message-flags (&rest variables)
  "Return the sum of the flags that the true ones of VARIABLES are named for."
  `(logior +do-not-wait+
           ,@(loop for variable in variables
                   collect `(if ,variable
                                ,(getf '(oob 1 peek 2 dontroute 4 eor #x80 confirm #x800 nosignal #x4000 more #x8000)
                                       variable)
                                0))))

(define-socket-method sb-bsd-sockets:socket-send
    (socket buffer length &key address (external-format :default) oob eor dontroute dontwait nosignal confirm more)
    "Send LENGTH elements of BUFFER, or all, to ADDRESS or to the peer. Return the count of octets, or NIL for none."
  (let* ((octets (if (stringp buffer)
                     (string-to-octets buffer :external-format external-format)
                     (coerce buffer 'octet-buffer)))
         (size (min (or length (length octets)) (length octets)))
         (flags (message-flags oob eor dontroute nosignal confirm more))
         (wait-p (and (not dontwait) (socket-blocking-p socket))))
    (with-foreign-memory (data size)
      (copy-to-foreign (pointer-word data) octets 0 size)
      (flet ((send (target target-length)
               (loop with sent = 0
                     for count = (retry-until-ready socket "sendto" +poll-output+ wait-p
                                                    (lambda (descriptor)
                                                      (system-call :sendto descriptor (pointer+ data sent) (- size sent)
                                                                   flags target target-length)))
                     while (and count (< (incf sent count) size) wait-p)
                     finally (return (and count sent)))))
        (if address
            (with-endpoint (target target-length socket (designated-list address))
              (send target target-length))
            (send 0 0))))))

(define-socket-method sb-bsd-sockets:socket-receive
    (socket buffer length &key oob peek waitall dontwait (element-type 'character))
    "Receive LENGTH octets at most, into BUFFER or a new one. Return that, their count and the sender's address, or
NIL if that would block and may not."
  (let* ((buffer (or buffer (make-array length :element-type element-type)))
         (room (min (or length (length buffer)) (length buffer)))
         (stream-p (eq (sb-bsd-sockets:socket-type socket) :stream))
         (whole-length #x20)
         (flags (logior (message-flags oob peek) (if stream-p 0 whole-length)))
         (received 0))
    (with-foreign-memory (data room)
      (with-room-for-socket-address (sender size)
        (loop for count = (retry-until-ready socket "recvfrom" +poll-input+ (not dontwait)
                                             (lambda (descriptor)
                                               (system-call :recvfrom descriptor (pointer+ data received)
                                                            (- room received) flags sender size)))
              do (cond (count (incf received count))
                       ((zerop received) (return-from sb-bsd-sockets:socket-receive nil)))
              while (and waitall stream-p (not peek) count (plusp count) (< received room)))
        (dotimes (index (min received room))
          (let ((octet (foreign-ref data :uint8 index)))
            (setf (aref buffer index) (if (stringp buffer) (code-char octet) octet))))
        (multiple-value-call #'values buffer received
          (multiple-value-call #'endpoint-values (read-socket-address sender (foreign-ref size :int))))))))

;;; Options

(defun integer-option (socket level number)
  (with-foreign-memory (cell 8)
    (setf (foreign-ref cell :int 4) 4)
    (socket-call :getsockopt socket level number cell (pointer+ cell 4))
    (foreign-ref cell :int)))

(defun (setf integer-option) (value socket level number)
  (with-foreign-memory (cell 4)
    (setf (foreign-ref cell :int) value)
    (socket-call :setsockopt socket level number cell 4)
    value))

(macrolet ((define (&rest rows)
             `(progn ,@(loop for (name level number flag-p) in rows
                             for place = `(integer-option socket ,level ,number)
                             collect `(defun ,name (socket)
                                        "Return an option of SOCKET. SETF changes it."
                                        ,(if flag-p `(/= ,place 0) place))
                             collect `(defun (setf ,name) (value socket)
                                        (setf ,place ,(if flag-p '(if value 1 0) 'value))
                                        value)))))
  (define (sb-bsd-sockets:sockopt-debug 1 1 t) (sb-bsd-sockets:sockopt-reuse-address 1 2 t)
          (sb-bsd-sockets:sockopt-type 1 3) (sb-bsd-sockets:sockopt-error 1 4)
          (sb-bsd-sockets:sockopt-dont-route 1 5 t) (sb-bsd-sockets:sockopt-broadcast 1 6 t)
          (sb-bsd-sockets:sockopt-send-buffer 1 7) (sb-bsd-sockets:sockopt-receive-buffer 1 8)
          (sb-bsd-sockets:sockopt-keep-alive 1 9 t) (sb-bsd-sockets:sockopt-oob-inline 1 10 t)
          (sb-bsd-sockets:sockopt-priority 1 12) (sb-bsd-sockets:sockopt-bsd-compatible 1 14 t)
          (sb-bsd-sockets:sockopt-pass-credentials 1 16 t) (sb-bsd-sockets:sockopt-receive-low-water 1 18)
          (sb-bsd-sockets:sockopt-send-low-water 1 19) (sb-bsd-sockets:sockopt-tcp-nodelay 6 1 t)
          (sb-bsd-sockets:sockopt-tcp-keepidle 6 4) (sb-bsd-sockets:sockopt-tcp-keepintvl 6 5)
          (sb-bsd-sockets:sockopt-tcp-keepcnt 6 6) (sb-bsd-sockets:sockopt-tcp-user-timeout 6 18)))
