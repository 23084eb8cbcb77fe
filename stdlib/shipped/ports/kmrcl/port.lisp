;;;; Streams on vectors of octets.

(:instead-of-file "byte-stream")

(in-package #:kmrcl)

(defclass byte-array-stream (funcl-gray:fundamental-binary-stream)
  ((octets :initarg :octets :type vector)))

(defmethod stream-element-type ((stream byte-array-stream))
  '(unsigned-byte 8))

(defclass byte-array-output-stream (byte-array-stream funcl-gray:fundamental-binary-output-stream) ())

(defun make-byte-array-output-stream ()
  "Return a stream that keeps the octets that are written to it."
  (make-instance 'byte-array-output-stream
                 :octets (make-array 64 :element-type '(unsigned-byte 8) :adjustable t :fill-pointer 0)))

(defmethod funcl-gray:stream-write-byte ((stream byte-array-output-stream) octet)
  (vector-push-extend octet (slot-value stream 'octets))
  octet)

(defmethod funcl-gray:stream-file-position ((stream byte-array-output-stream) &optional position)
  (and (null position) (length (slot-value stream 'octets))))

(defun dump-output-stream-data (stream)
  "Return the octets that STREAM has kept."
  (copy-seq (slot-value stream 'octets)))

(defun get-output-stream-data (stream)
  "Return the octets that STREAM has kept, and empty it."
  (prog1 (dump-output-stream-data stream)
    (setf (fill-pointer (slot-value stream 'octets)) 0)))

(defclass byte-array-input-stream (byte-array-stream funcl-gray:fundamental-binary-input-stream)
  ((index :initarg :index :type fixnum)
   (end :initarg :end :type fixnum)))

(defun make-byte-array-input-stream (octets &optional (start 0) (end (length octets)))
  "Return a stream that reads that part of the vector OCTETS."
  (make-instance 'byte-array-input-stream :octets octets :index start :end end))

(defmethod funcl-gray:stream-read-byte ((stream byte-array-input-stream))
  (with-slots (octets index end) stream
    (if (< index end) (aref octets (shiftf index (1+ index))) :eof)))

(defmethod funcl-gray:stream-file-position ((stream byte-array-input-stream) &optional position)
  (with-slots (index end) stream
    (if position (setf index (case position (:start 0) (:end end) (t position))) index)))
