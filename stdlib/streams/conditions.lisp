;;;; Streams (chapter 21): the errors that funcl's streams add to the standard's.

(in-package "FUNCL-INTERNALS")

(define-condition unsuitable-stream (type-error stream-error)
  ((capability :initarg :capability :reader unsuitable-stream-capability))
  (:report (lambda (condition stream)
             (format stream "~S is not a stream for ~A."
                     (stream-error-stream condition) (unsuitable-stream-capability condition))))
  (:documentation "A stream was asked for a direction or a kind of element that it does not have."))

(define-condition stream-decoding-error (decoding-error stream-error) ())
(define-condition stream-encoding-error (encoding-error stream-error) ())
