;;;; The interface of trivial-gray-streams: FUNCL-GRAY, with other lambda lists for sequences and positions.

(macrolet ((define-package (&rest own-names)
             `(defpackage "TRIVIAL-GRAY-STREAMS"
                (:use "COMMON-LISP" "FUNCL-GRAY")
                (:shadow ,@own-names)
                (:export ,@own-names
                         ,@(sort (loop for symbol being the external-symbols of "FUNCL-GRAY"
                                       for name = (symbol-name symbol)
                                       unless (member name (cons "STREAM-LINE-LENGTH" own-names) :test #'string=)
                                         collect name)
                                 #'string<)))))
  (define-package "STREAM-FILE-POSITION" "STREAM-READ-SEQUENCE" "STREAM-WRITE-SEQUENCE" "TRIVIAL-GRAY-STREAM-MIXIN"))

(in-package "TRIVIAL-GRAY-STREAMS")

(defclass trivial-gray-stream-mixin () ()
  (:documentation "A superclass that older programs name. It adds nothing."))

(defgeneric stream-read-sequence (stream sequence start end &key &allow-other-keys)
  (:documentation "Fill SEQUENCE from START to END, and return the index of the first element left alone.")
  (:method ((stream fundamental-stream) sequence start end &key)
    (funcl-internals::read-sequence-by-elements sequence stream start end)))

(defgeneric stream-write-sequence (stream sequence start end &key &allow-other-keys)
  (:documentation "Write SEQUENCE from START to END, and return it.")
  (:method ((stream fundamental-stream) sequence start end &key)
    (funcl-internals::write-sequence-by-elements sequence stream start end)
    sequence))

(defgeneric stream-file-position (stream)
  (:documentation "Return the position of STREAM, or NIL if it has none.")
  (:method (stream) nil))

(defgeneric (setf stream-file-position) (position stream)
  (:documentation "Move STREAM to POSITION, and return true if it can.")
  (:method (position stream) nil))

(defmethod funcl-gray:stream-read-sequence ((stream fundamental-input-stream) sequence &optional (start 0) end)
  (stream-read-sequence stream sequence start (or end (length sequence))))

(defmethod funcl-gray:stream-write-sequence ((stream fundamental-output-stream) sequence &optional (start 0) end)
  (stream-write-sequence stream sequence start (or end (length sequence))))

(defmethod funcl-gray:stream-file-position ((stream fundamental-stream) &optional position)
  (if position
      (setf (stream-file-position stream) position)
      (stream-file-position stream)))
