;;;; The FUNCL package: from descriptors of the system to streams, and back.

(in-package "FUNCL-INTERNALS")

(defun process-id ()
  "Return the number by which the system knows this process."
  (system-call :getpid))

(defun input-half (stream)
  "Return the descriptor stream through which the system stream STREAM reads, or would."
  (declare (type system-stream stream))
  (underlying-stream stream :input))

(defun stream-descriptor (stream)
  "Return the descriptor of STREAM, which is open and a SYSTEM-STREAM."
  (live-descriptor (input-half stream)))

(defun stream-timeout (stream)
  "Return how many seconds a read from the SYSTEM-STREAM may wait before it is a STREAM-ERROR, or NIL. SETF sets it."
  (descriptor-timeout (input-half stream)))

(defun (setf stream-timeout) (seconds stream)
  (setf (descriptor-timeout (input-half stream)) seconds))

(defun make-descriptor-stream (descriptor &key (direction :input) (element-type :default) (external-format :default)
                                            (name (format nil "descriptor ~D" descriptor)) timeout)
  "Return a stream on the open DESCRIPTOR, which closing the stream closes. It is :INPUT, :OUTPUT or :IO."
  (declare (type (unsigned-byte 31) descriptor) (type (member :input :output :io) direction) (type string name))
  (let ((stream (allocate-descriptor-stream descriptor name)))
    (setf (descriptor-patient-p stream) t
          (descriptor-timeout stream) timeout)
    (configure-descriptor-stream stream (not (eq direction :output)) (not (eq direction :input))
                                 (socket-stream-format element-type external-format) external-format)))
