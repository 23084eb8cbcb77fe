;;;; The back end for SLIME and SLY: connections, streams and the process.

(:if-present)
(:instead-of-file "sbcl")

(defmacro define-if-known (name lambda-list &body body)
  "Like DEFIMPLEMENTATION, for an interface that only some versions have. NAME may be a list of its names."
  `(progn ,@(loop for spelling in (if (listp name) name (list name))
                  for symbol = (find-symbol (symbol-name spelling) '#:backend)
                  when (member symbol backend::*interface-functions*)
                    collect `(defimplementation ,symbol ,lambda-list ,@body))))

(defimplementation gray-package-name () "FUNCL-GRAY")

(defimplementation preferred-communication-style () :spawn)

(defimplementation create-socket (host port &key backlog)
  (sockets:socket-listen host port :backlog (or backlog 5)))

(defimplementation local-port (socket)
  (nth-value 1 (sockets:socket-local-address socket)))

(defimplementation close-socket (socket)
  (sockets:socket-close socket))

(defimplementation accept-connection (socket &key external-format buffering timeout)
  (declare (ignore timeout))
  (let ((stream (sockets:socket-accept socket :element-type (if external-format 'character '(unsigned-byte 8))
                                              :external-format (or external-format :default))))
    (setf (sockets:socket-option stream :no-delay) t)
    (internals::apply-buffering (internals::underlying-stream stream :output)
                                (case buffering ((nil) :none) (:line :line) (t :full)))
    stream))

(defimplementation set-stream-timeout (stream timeout)
  (setf (funcl:stream-timeout stream) timeout))

(defimplementation socket-fd (stream)
  (funcl:stream-descriptor stream))

(defimplementation make-fd-stream (descriptor external-format)
  (funcl:make-descriptor-stream descriptor :direction :io :element-type 'character :external-format external-format))

(defimplementation dup (descriptor)
  (funcl-posix:dup descriptor))

(defimplementation wait-for-input (streams &optional timeout)
  (loop (when (check-interrupts)
          (return :interrupt))
        (let ((ready (sockets:wait-for-sockets streams :timeout (case timeout ((t) 0) ((nil) 1/5) (t timeout)))))
          (when (or ready timeout)
            (return ready)))))

(defimplementation find-external-format (coding-system)
  (let* ((dash (position #\- coding-system :from-end t))
         (ending (and dash (find (subseq coding-system dash) '("-unix" "-dos" "-mac") :test #'string=)))
         (name (subseq coding-system 0 (and ending dash)))
         (format (find-symbol (string-upcase (if (eql (search "iso-latin" name) 0) (subseq name 4) name)) :keyword)))
    (and format (ignore-errors (funcl:string-to-octets "" :external-format format))
         (if (equal ending "-dos") (list format :newline :crlf) format))))

(defimplementation string-to-utf8 (string)
  (funcl:string-to-octets string :external-format '(:utf-8 :replacement #\?)))

(defimplementation utf8-to-string (octets)
  (funcl:octets-to-string octets :external-format '(:utf-8 :replacement #\?)))

(defimplementation getpid () (funcl:process-id))

(defimplementation quit-lisp () (funcl:exit))

(defimplementation command-line-args () (cons (funcl:program-name) (funcl:arguments)))

(defimplementation call-with-user-break-handler (handler function)
  (let ((old (shiftf (funcl:signal-handler funcl-posix:sigint)
                     (lambda (signal)
                       (declare (ignore signal))
                       (threads:with-interrupts (funcall handler))))))
    (unwind-protect (funcall function)
      (setf (funcl:signal-handler funcl-posix:sigint) old))))

(defimplementation save-image (filename &optional restart-function)
  (funcl:save-image filename :entry restart-function))

(defimplementation filename-to-pathname (filename)
  (funcl:parse-native-namestring filename))

(defimplementation pathname-to-filename (pathname)
  (funcl:native-namestring (translate-logical-pathname pathname)))
