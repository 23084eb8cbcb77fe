;;;; file-drop FOLDER CERTIFICATE KEY [PORT] listens on the loopback address, and prints its port.
;;;;
;;;;   curl -F file=@photo.jpg https://localhost:PORT/upload
;;;;   curl https://localhost:PORT/files/photo.jpg

(defpackage #:file-drop
  (:use #:common-lisp)
  (:export #:main))

(in-package #:file-drop)

(defvar *folder*)

(defun plain-name-p (name)
  (and (plusp (length name))
       (char/= (char name 0) #\.)
       (every (lambda (char) (or (alphanumericp char) (find char "._-"))) name)))

(hunchentoot:define-easy-handler (upload :uri "/upload" :default-request-type :post) (file)
  (destructuring-bind (&optional temporary name type) (and (consp file) file)
    (declare (ignore type))
    (unless (plain-name-p name)
      (setf (hunchentoot:return-code*) hunchentoot:+http-bad-request+)
      (hunchentoot:abort-request-handler))
    (let ((stored (merge-pathnames name *folder*)))
      (uiop:copy-file temporary stored)
      (setf (hunchentoot:content-type*) "application/json")
      (with-output-to-string (json)
        (yason:encode-plist (list "name" name "size" (with-open-file (in stored) (file-length in))) json)))))

(defun main ()
  (destructuring-bind (folder certificate key &optional (port "0")) (uiop:command-line-arguments)
    (setf *folder* (truename (ensure-directories-exist (uiop:ensure-directory-pathname folder))))
    (push (hunchentoot:create-folder-dispatcher-and-handler "/files/" *folder*) hunchentoot:*dispatch-table*)
    (let ((acceptor (hunchentoot:start (make-instance 'hunchentoot:easy-ssl-acceptor
                                                      :address "127.0.0.1" :port (parse-integer port)
                                                      :ssl-certificate-file certificate :ssl-privatekey-file key
                                                      :document-root nil :error-template-directory nil))))
      (format t "~D~%" (hunchentoot:acceptor-port acceptor))
      (finish-output)
      (loop (sleep 60)))))
