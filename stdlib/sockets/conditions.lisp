;;;; Sockets: their conditions.

(in-package "FUNCL-INTERNALS")

;;; Linux error numbers
(defconstant +try-again+ 11)
(defconstant +connection-aborted+ 103)
(defconstant +connection-refused+ 111)
(defconstant +in-progress+ 115)

(define-condition socket-error (error)
  ((action :initarg :action :reader socket-error-action)
   (number :initarg :number :reader socket-error-number))
  (:report (lambda (condition stream)
             (format stream "Cannot ~A: ~A."
                     (socket-error-action condition) (%os-error-message (socket-error-number condition)))))
  (:documentation "An operation on a socket has failed with an error number."))

(define-condition connection-refused (socket-error) ()
  (:documentation "Nothing listens at the address."))

(define-condition socket-timeout (socket-error) ()
  (:documentation "An operation on a socket did not finish in the time allowed."))

(define-condition socket-stream-error (socket-error stream-error) ())
(define-condition socket-stream-refusal (connection-refused stream-error) ())
(define-condition socket-stream-timeout (socket-timeout stream-error) ())

(define-condition host-not-found (error)
  ((name :initarg :name :reader host-not-found-name)
   (cause :initarg :cause :reader host-not-found-cause)
   ;; What the C library's resolver has returned, if it was asked.
   (status :initarg :status :initform nil :type (or null integer) :reader host-not-found-status))
  (:report (lambda (condition stream)
             (format stream "Cannot find the host ~S: ~A."
                     (host-not-found-name condition) (host-not-found-cause condition))))
  (:documentation "The name of a host cannot be resolved."))

(defun signal-socket-error (number action subject &optional stream)
  "Signal that ACTION on SUBJECT, both strings, failed with an error number. STREAM is what the program used."
  (let ((number (if (= number +try-again+) +timed-out+ number)))
    (apply #'error
           (cond ((= number +timed-out+) (if stream 'socket-stream-timeout 'socket-timeout))
                 ((= number +connection-refused+) (if stream 'socket-stream-refusal 'connection-refused))
                 (t (if stream 'socket-stream-error 'socket-error)))
           :number number :action (concatenate 'string action " " subject) (and stream (list :stream stream)))))
