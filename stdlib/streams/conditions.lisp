;;;; Streams (chapter 21): the errors that funcl's streams add to the standard's.

(in-package "FUNCL-INTERNALS")

(define-condition unsuitable-stream (type-error stream-error)
  ((capability :initarg :capability :reader unsuitable-stream-capability))
  (:report (lambda (condition stream)
             (format stream "~S is not a stream for ~A."
                     (stream-error-stream condition) (unsuitable-stream-capability condition))))
  (:documentation "A stream was asked for a direction or a kind of element that it does not have."))

(defun external-format-name (stream)
  (values (parse-external-format (stream-external-format stream))))

(define-condition stream-decoding-error (stream-error)
  ((octets :initarg :octets :reader stream-decoding-error-octets))
  (:report (lambda (condition stream)
             (let ((source (stream-error-stream condition)))
               (format stream "The octets~{ #x~2,'0X~} in ~A are not valid ~A."
                       (stream-decoding-error-octets condition)
                       (descriptor-name source) (external-format-name source)))))
  (:documentation "A stream holds octets that are no character in its external format."))

(define-condition stream-encoding-error (stream-error)
  ((character :initarg :character :reader stream-encoding-error-character))
  (:report (lambda (condition stream)
             (let ((target (stream-error-stream condition)))
               (format stream "The character U+~4,'0X cannot be written to ~A in ~A."
                       (char-code (stream-encoding-error-character condition))
                       (descriptor-name target) (external-format-name target)))))
  (:documentation "A character is missing from the external format of the stream it is written to."))
