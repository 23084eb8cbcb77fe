;;;; A web server with a thread for each connection. It listens on the loopback address, at the port that is its
;;;; argument or else at any free one.
;;;;
;;;;   funclc --exe examples/http-server/http-server.lisp --entry http-server:main -o http-server
;;;;   ./http-server 8080 &
;;;;   curl http://127.0.0.1:8080/hello/world

(defpackage #:http-server
  (:use #:common-lisp #:funcl-sockets #:funcl-threads)
  (:export #:main))

(in-package #:http-server)

(defconstant +longest-line+ 8192)
(defconstant +most-headers+ 100)
(defconstant +patience+ 30 "How many seconds a client may keep a connection waiting.")

(defvar *requests* 0 "How many requests have come, on all connections.")

(define-condition bad-request (error) ())

;;; Requests

(defun read-http-line (stream)
  "Return the next line without its ending. Unlike READ-LINE, it takes only so much from a stranger."
  (string-right-trim '(#\Return)
                     (with-output-to-string (line)
                       (loop for length from 0
                             for char = (read-char stream)
                             until (char= char #\Newline)
                             do (if (< length +longest-line+) (write-char char line) (error 'bad-request))))))

(defun split-at (separator text)
  (let ((position (or (position separator text) (error 'bad-request))))
    (values (subseq text 0 position) (string-left-trim " " (subseq text (1+ position))))))

(defun read-headers (stream)
  (loop for count from 0
        for line = (read-http-line stream)
        until (string= line "")
        when (= count +most-headers+)
          do (error 'bad-request)
        collect (multiple-value-call #'cons (split-at #\: line))))

(defun read-request (stream)
  "Return the method and the path of the next request, and whether another can follow it."
  (multiple-value-bind (method rest) (split-at #\Space (read-http-line stream))
    (multiple-value-bind (path version) (split-at #\Space rest)
      (let ((headers (read-headers stream)))
        (flet ((header (name) (cdr (assoc name headers :test #'string-equal))))
          (values method
                  path
                  ;; A request's body is never read, so nothing can follow one.
                  (and (string= version "HTTP/1.1")
                       (not (equalp (header "Connection") "close"))
                       (not (or (header "Content-Length") (header "Transfer-Encoding"))))))))))

;;; Responses

(defun respond (method path)
  "Return the status and the text of the response."
  (let ((count (atomic-incf *requests*)))
    (cond ((string/= method "GET") (values "501 Not Implemented" "This server knows only GET."))
          ((string= path "/count") (values "200 OK" (format nil "This is request ~D." count)))
          ((eql 0 (search "/hello/" path)) (values "200 OK" (format nil "Hello, ~A!" (subseq path 7))))
          (t (values "404 Not Found" "Try /hello/world or /count.")))))

(defun write-response (stream status text keep-alive-p)
  (flet ((line (control &rest arguments)
           (format stream "~?~C~%" control arguments #\Return)))
    (line "HTTP/1.1 ~A" status)
    (line "Content-Type: text/plain; charset=iso-8859-1")
    (line "Content-Length: ~D" (1+ (length text)))
    (line "Connection: ~:[close~;keep-alive~]" keep-alive-p)
    (line ""))
  (write-line text stream)
  (force-output stream))

;;; Connections

(defun serve-requests (stream)
  (handler-case (loop (multiple-value-bind (method path keep-alive-p) (read-request stream)
                        (multiple-value-call #'write-response stream (respond method path) keep-alive-p)
                        (unless keep-alive-p
                          (return))))
    (bad-request ()
      (write-response stream "400 Bad Request" "That is not HTTP." nil))))

(defun serve-connection (connection)
  ;; The end of input, a timeout and a broken connection are all stream errors.
  (handler-case (with-open-stream (stream connection)
                  (serve-requests stream))
    (stream-error () nil)))

(defun main ()
  (let ((listener (socket-listen "127.0.0.1" (parse-integer (or (first (funcl:arguments)) "0")))))
    (format t "Listening on 127.0.0.1:~D~%" (nth-value 1 (socket-local-address listener)))
    (finish-output)
    (loop (handler-case (let ((connection (socket-accept listener :external-format :latin-1 :timeout +patience+)))
                          (make-thread #'serve-connection :arguments (list connection)))
            ;; Descriptors that have run out come back as other connections end.
            (socket-error (condition)
              (format *error-output* "~A~%" condition)
              (sleep 0.1))))))
