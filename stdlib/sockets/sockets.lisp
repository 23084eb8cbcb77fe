;;;; Sockets: making, closing and waiting for them.
;;;;
;;;; Only the streams' reads and writes block in the system, which times them out. Everything else is tried without
;;;; blocking, and waits in poll.

(in-package "FUNCL-INTERNALS")

(defconstant +close-on-exec+ #x80000)
(defconstant +non-blocking+ #x800)

(defstruct (socket (:constructor allocate-socket (protocol name)) (:conc-name %socket-)
                   (:copier nil) (:predicate nil))
  "An end of a connection, a listener or a source of datagrams."
  ;; The descriptor, while it is open.
  (number nil :type (or null fixnum))
  (generation *process-generation* :type fixnum)
  (protocol :tcp :type (member :tcp :udp))
  ;; What reports call it.
  (name "" :type string)
  ;; The stream of a connection.
  (stream nil :type (or null duplex-stream))
  (receive-timeout nil :type socket-time-limit)
  (send-timeout nil :type socket-time-limit))

(defstruct (socket-stream (:include duplex-stream (control-function #'socket-stream-control))
                          (:constructor allocate-socket-stream (socket)) (:conc-name %socket-stream-)
                          (:copier nil) (:predicate nil))
  "A connection."
  (socket nil :type socket :read-only t))

(defmethod print-object ((socket socket) stream)
  (print-unreadable-object (socket stream :type t :identity t)
    (prin1 (%socket-name socket) stream)))

(defun designated-socket (designator)
  (etypecase designator
    (socket designator)
    (socket-stream (%socket-stream-socket designator))))

(defun socket-live-p (socket)
  (and (%socket-number socket) (eql (%socket-generation socket) *process-generation*)))

(defun socket-descriptor (socket)
  (let ((bad-descriptor 9))
    (or (and (socket-live-p socket) (%socket-number socket))
        (signal-socket-error bad-descriptor "use the closed socket" (%socket-name socket)))))

(defun check-socket-result (result action socket)
  (if (minusp result)
      (signal-socket-error (- result) action (%socket-name socket))
      result))

(defun await-socket (socket event deadline action)
  (unless (poll-descriptors (list (socket-descriptor socket)) event deadline)
    (signal-socket-error +timed-out+ action (%socket-name socket))))

(defun retry-socket-call (socket event timeout action function)
  "Call FUNCTION on the descriptor of SOCKET until it has a result, waiting for EVENT in between."
  (loop with deadline = (socket-deadline timeout)
        for result = (funcall function (socket-descriptor socket))
        while (member (- result) (list +try-again+ +interrupted+ +connection-aborted+))
        do (await-socket socket event deadline action)
        finally (return (check-socket-result result action socket))))

;;; Opening and closing

(defun close-dropped-socket (socket)
  (if (%socket-stream socket)
      (close-unclosed-stream (%socket-stream socket))
      (close-socket socket)))

(defun call-opening-socket (protocol name function)
  "Return what FUNCTION makes of a socket that has no descriptor yet. Close the socket unless it returns."
  (let ((socket (allocate-socket protocol name))
        (result nil))
    (unwind-protect (let ((made (funcall function socket)))
                      (close-when-dropped socket :open-test #'socket-live-p :closer #'close-dropped-socket)
                      (setf result made))
      (unless result
        (without-interrupts (close-socket socket))))))

(defmacro give-socket-descriptor (socket form)
  "Have SOCKET own the descriptor that FORM makes without waiting, before any interrupt. Return the value of FORM."
  (with-gensyms (result)
    `(without-interrupts
       (let ((,result (retrying-open ,form)))
         (when (>= ,result 0)
           (setf (%socket-number ,socket) ,result))
         ,result))))

(defun call-with-new-socket (protocol address port function)
  "Return what FUNCTION makes of a new non-blocking socket for that endpoint. Close the socket unless it returns."
  (let ((family (address-family address))
        (type (logior (ecase protocol (:tcp 1) (:udp 2)) +close-on-exec+ +non-blocking+)))
    (call-opening-socket protocol (endpoint-string address port)
                         (lambda (socket)
                           (check-socket-result (give-socket-descriptor socket (system-call :socket family type 0))
                                                "make a socket for" socket)
                           (funcall function socket)))))

(defun close-socket (socket)
  (without-interrupts
    (let ((number (atomic-exchange (%socket-number socket) nil))
          (stream (%socket-stream socket)))
      (when (and number (eql (%socket-generation socket) *process-generation*))
        ;; Closing alone would not wake the threads that wait for input. This would end another program's input too.
        (unless (and stream (descriptor-lent-p (duplex-input stream)))
          (system-call :shutdown number 0))
        (%os-close number)
        t))))

(defun socket-close (socket)
  "Close a socket or a socket stream."
  (if (streamp socket) (close socket) (close-socket socket)))

(defun socket-shutdown (socket direction)
  "End the :INPUT, the :OUTPUT or, for :IO, both directions of a connection."
  (let ((how (ecase direction (:input 0) (:output 1) (:io 2))))
    (when (and (streamp socket) (not (eq direction :input)))
      (finish-output socket))
    (let ((socket (designated-socket socket)))
      (check-socket-result (system-call :shutdown (socket-descriptor socket) how) "shut down" socket)
      nil)))

;;; Addresses

(defun bind-socket (socket address port)
  (with-socket-address (pointer length address port)
    (let ((result (system-call :bind (socket-descriptor socket) pointer length)))
      (when (minusp result)
        (signal-socket-error (- result) "bind a socket to" (endpoint-string address port))))))

(defun socket-endpoint (socket peer-p)
  (with-room-for-socket-address (pointer size)
    (let ((descriptor (socket-descriptor socket)))
      (check-socket-result (if peer-p
                               (system-call :getpeername descriptor pointer size)
                               (system-call :getsockname descriptor pointer size))
                           "find the address of" socket))
    (read-socket-address pointer (foreign-ref size :int))))

(defun socket-local-address (socket)
  "Return the address and the port of this end of SOCKET."
  (socket-endpoint (designated-socket socket) nil))

(defun socket-peer-address (socket)
  "Return the address and the port of the other end of SOCKET."
  (socket-endpoint (designated-socket socket) t))

(defun open-bound-socket (protocol host port reuse-address function)
  "Return a socket at that endpoint, after calling FUNCTION on it."
  (declare (type (or null port-number) port))
  (let ((address (first (resolve-host host))))
    (call-with-new-socket protocol address port
                          (lambda (socket)
                            (when reuse-address
                              (setf (socket-option socket :reuse-address) t))
                            (bind-socket socket address port)
                            (setf (%socket-name socket)
                                  (multiple-value-call #'endpoint-string (socket-local-address socket)))
                            (funcall function socket)
                            socket))))

;;; Waiting

(defun socket-input-buffered-p (socket)
  (and (typep socket 'socket-stream) (input-buffered-p (duplex-input socket))))

(defun wait-for-sockets (sockets &key timeout)
  "Wait until some of SOCKETS have input, an end of input or a connection to accept, and return those. Return NIL
after TIMEOUT seconds."
  (let* ((descriptors (mapcar (lambda (socket) (socket-descriptor (designated-socket socket))) sockets))
         (ready (poll-descriptors descriptors +poll-input+
                                  (socket-deadline (if (some #'socket-input-buffered-p sockets) 0 timeout)))))
    (loop for socket in sockets
          for descriptor in descriptors
          when (if (eql descriptor (first ready)) (pop ready) (socket-input-buffered-p socket))
            collect socket)))
