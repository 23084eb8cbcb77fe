;;;; SB-BSD-SOCKETS: conditions.

(in-package "FUNCL-INTERNALS")

(define-condition sb-bsd-sockets:socket-error (error)
  ((errno :initarg :errno :initform nil :type (or null integer) :reader sb-bsd-sockets:socket-error-errno)
   (syscall :initarg :syscall :initform "an operation" :reader failed-socket-call))
  (:report (lambda (condition stream)
             (let ((errno (sb-bsd-sockets:socket-error-errno condition)))
               (format stream "Socket error in ~A~@[: ~A~]." (failed-socket-call condition)
                       (and errno (errno-message errno))))))
  (:documentation "A system call on a socket has failed."))

(macrolet ((define (&rest rows)
             `(progn ,@(loop for (name) in rows
                             collect `(define-condition ,name (sb-bsd-sockets:socket-error) ()
                                        (:documentation "A socket error that has a number of its own.")))
                     (defun socket-error-type (errno)
                       (cond ,@(loop for (name . numbers) in rows
                                     collect `((member errno (list ,@(mapcar #'posix-symbol numbers))) ',name))
                             (t 'sb-bsd-sockets:socket-error))))))
  (define (sb-bsd-sockets:address-family-not-supported eafnosupport)
          (sb-bsd-sockets:address-in-use-error eaddrinuse)
          (sb-bsd-sockets:bad-file-descriptor-error ebadf)
          (sb-bsd-sockets:connection-refused-error econnrefused)
          (sb-bsd-sockets:interrupted-error eintr eagain)
          (sb-bsd-sockets:invalid-argument-error einval)
          (sb-bsd-sockets:network-unreachable-error enetunreach)
          (sb-bsd-sockets:no-buffers-error enobufs)
          (sb-bsd-sockets:not-connected-error enotconn)
          (sb-bsd-sockets:operation-in-progress einprogress)
          (sb-bsd-sockets:operation-not-permitted-error eperm)
          (sb-bsd-sockets:operation-not-supported-error eopnotsupp)
          (sb-bsd-sockets:operation-timeout-error etimedout)
          (sb-bsd-sockets:out-of-memory-error enomem)
          (sb-bsd-sockets:protocol-not-supported-error eprotonosupport)
          (sb-bsd-sockets:socket-type-not-supported-error esocktnosupport)))

(defun sb-bsd-sockets:socket-error (call &optional (errno (errno)))
  "Signal that the system call whose name is the string CALL has failed."
  (error (socket-error-type errno) :errno errno :syscall call))

(defun socket-call-result (call result)
  (if (minusp result) (sb-bsd-sockets:socket-error call (- result)) result))

(define-condition sb-bsd-sockets:name-service-error (simple-error) ()
  (:documentation "The name or the address of a host cannot be resolved."))

(macrolet ((define (&rest names)
             `(progn ,@(loop for name in names
                             collect `(define-condition ,name (sb-bsd-sockets:name-service-error) ()
                                        (:documentation "One way in which the resolver can fail."))))))
  (define sb-bsd-sockets:host-not-found-error sb-bsd-sockets:no-address-error sb-bsd-sockets:no-recovery-error
          sb-bsd-sockets:try-again-error))

(define-condition sb-bsd-sockets:unknown-protocol (simple-error) ()
  (:documentation "The system knows no protocol of that name."))
