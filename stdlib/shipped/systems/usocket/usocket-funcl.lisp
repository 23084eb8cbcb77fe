;;;; usocket's back end, in terms of FUNCL-SOCKETS. The SOCKET of a connection is its stream.

(in-package #:usocket)

;;; Conditions. usocket's have no reports, so each is printed as the condition that it stands for.

(defvar *causes* (make-hash-table :test 'eq :weakness :key :synchronized t))

(macrolet ((define-report (class)
             `(defmethod print-object :around ((condition ,class) stream)
                (let ((cause (and (not *print-escape*) (gethash condition *causes*))))
                  (if cause (princ cause stream) (call-next-method))))))
  (define-report socket-error)
  (define-report ns-error))

(defun handle-condition (condition &optional socket host-or-ip)
  "Signal usocket's counterpart of CONDITION, if it is one of FUNCL-SOCKETS."
  (flet ((fail (type &rest initargs)
           (let ((counterpart (apply #'make-condition type initargs)))
             (setf (gethash counterpart *causes*) condition)
             (error counterpart))))
    (typecase condition
      (funcl-sockets:host-not-found
       (fail 'ns-host-not-found-error :host-or-ip (or host-or-ip (funcl-sockets:host-not-found-name condition))))
      (funcl-sockets:socket-error
       (let* ((number (funcl-sockets:socket-error-number condition))
              (type (map-errno-error number)))
         (if (and type (find-class type nil))
             (fail type :socket socket)
             (fail 'unknown-error :socket socket :real-error condition :errno number)))))))

;;; Hosts

(defun native-host (host)
  (if (typep host '(or null integer)) (host-to-hostname host) host))

(defun get-hosts-by-name (name)
  (with-mapped-conditions (nil name)
    (funcl-sockets:resolve-host (native-host name))))

;;; Opening and closing

(defun socket-connect (host port &key (protocol :stream) (element-type 'character) timeout deadline
                                   (nodelay nil nodelay-p) local-host local-port
                                   (connection-timeout timeout) read-timeout)
  (when deadline
    (unsupported 'deadline 'socket-connect))
  (with-mapped-conditions (nil host)
    (flet ((connect (protocol)
             (funcl-sockets:socket-connect (native-host host) port
                                           :protocol protocol :element-type (or element-type 'character)
                                           :connect-timeout connection-timeout :timeout read-timeout
                                           :local-host (and local-host (native-host local-host))
                                           :local-port local-port)))
      (ecase protocol
        (:stream (let ((stream (connect :tcp)))
                   (when nodelay-p
                     (setf (funcl-sockets:socket-option stream :no-delay) nodelay))
                   (make-stream-socket :socket stream :stream stream)))
        (:datagram (if (and host port)
                       (make-datagram-socket (connect :udp) :connected-p t)
                       (make-datagram-socket (funcl-sockets:socket-bind (native-host local-host) (or local-port 0)))))))))

(defun socket-listen (host port &key reuseaddress (reuse-address reuseaddress) (backlog 5) (element-type 'character))
  (with-mapped-conditions (nil host)
    (make-stream-server-socket
     (funcl-sockets:socket-listen (native-host host) port :reuse-address reuse-address :backlog backlog)
     :element-type element-type)))

(defmethod socket-accept ((usocket stream-server-usocket) &key element-type)
  (with-mapped-conditions (usocket)
    (let ((stream (funcl-sockets:socket-accept (socket usocket)
                                               :element-type (or element-type (element-type usocket)))))
      (make-stream-socket :socket stream :stream stream))))

(defmethod socket-close ((usocket usocket))
  (with-mapped-conditions (usocket)
    (funcl-sockets:socket-close (socket usocket))))

(defmethod socket-shutdown ((usocket stream-usocket) direction)
  (with-mapped-conditions (usocket)
    (funcl-sockets:socket-shutdown (socket usocket) direction)))

;;; Datagrams

(defmethod socket-send ((usocket datagram-usocket) buffer length &key host port (offset 0))
  (with-mapped-conditions (usocket host)
    (funcl-sockets:socket-send (socket usocket) (if (stringp buffer) (map 'vector #'char-code buffer) buffer)
                               :start offset :end (and length (+ offset length))
                               :host (and host (native-host host)) :port port)))

(defmethod socket-receive ((usocket datagram-usocket) buffer length &key (element-type '(unsigned-byte 8)))
  (let ((buffer (or buffer (make-array (or length +max-datagram-packet-size+) :element-type element-type))))
    (with-mapped-conditions (usocket)
      (multiple-value-call #'values buffer
        (funcl-sockets:socket-receive (socket usocket) buffer :end (and length (min length (length buffer))))))))

;;; Addresses

(defmethod get-local-name ((usocket usocket))
  (with-mapped-conditions (usocket)
    (funcl-sockets:socket-local-address (socket usocket))))

(defmethod get-peer-name ((usocket usocket))
  (with-mapped-conditions (usocket)
    (funcl-sockets:socket-peer-address (socket usocket))))

(defmethod get-local-address ((usocket usocket))
  (nth-value 0 (get-local-name usocket)))

(defmethod get-local-port ((usocket usocket))
  (nth-value 1 (get-local-name usocket)))

(defmethod get-peer-address ((usocket usocket))
  (nth-value 0 (get-peer-name usocket)))

(defmethod get-peer-port ((usocket usocket))
  (nth-value 1 (get-peer-name usocket)))

;;; Options. The methods of option.lisp do nothing in a Lisp that they do not know, so these go around them.

(macrolet ((define-options (&rest pairs)
             `(progn
                ,@(loop for (name native-name) on pairs by #'cddr
                        collect `(defmethod socket-option :around ((usocket usocket) (option (eql ,name)) &key)
                                   (funcl-sockets:socket-option (socket usocket) ,native-name))
                        collect `(defmethod (setf socket-option) :around
                                     (value (usocket usocket) (option (eql ,name)) &key)
                                   (setf (funcl-sockets:socket-option (socket usocket) ,native-name) value))))))
  (define-options :receive-timeout :receive-timeout
                  :send-timeout :send-timeout
                  :reuse-address :reuse-address
                  :broadcast :broadcast
                  :tcp-nodelay :no-delay
                  :tcp-keepalive :keep-alive))

;;; Waiting. A wait list needs nothing but its waiters.

(defun %setup-wait-list (wait-list)
  wait-list)

(defun %add-waiter (wait-list waiter)
  (declare (ignore wait-list))
  waiter)

(defun %remove-waiter (wait-list waiter)
  (declare (ignore wait-list))
  waiter)

(defun wait-for-input-internal (wait-list &key timeout)
  (with-mapped-conditions ()
    (dolist (socket (funcl-sockets:wait-for-sockets (mapcar #'socket (wait-list-waiters wait-list)) :timeout timeout))
      (setf (state (gethash socket (wait-list-map wait-list))) :read))))
