;;;; Streams (chapter 21): synonym, broadcast, two-way, echo and concatenated streams.

(in-package "FUNCL-INTERNALS")

(defun check-input-stream (object)
  (if (and (streamp object) (%stream-control object :input-p))
      object
      (%type-error object '(and stream (satisfies input-stream-p)))))

(defun check-output-stream (object)
  (if (and (streamp object) (%stream-control object :output-p))
      object
      (%type-error object '(and stream (satisfies output-stream-p)))))

;;; Synonym streams

(defstruct (synonym-stream (:include built-in-stream
                            (read-char-function #'synonym-read-char)
                            (write-char-function #'synonym-write-char)
                            (write-string-function #'synonym-write-string)
                            (control-function #'synonym-control))
                           (:conc-name %synonym-) (:copier nil) (:predicate nil)
                           (:constructor allocate-synonym-stream (symbol)))
  (symbol nil :type symbol))

(define-inline synonym-target (stream)
  (let ((target (symbol-value (%synonym-symbol stream))))
    (if (typep target 'built-in-stream) target (check-stream target))))

(defun synonym-read-char (stream)
  (%read-char (synonym-target stream)))

(defun synonym-write-char (stream char)
  (%write-char char (synonym-target stream)))

(defun synonym-write-string (stream string start end)
  (%write-string string (synonym-target stream) start end))

(defun forward-stream-control (target operation argument)
  "Do OPERATION on TARGET, on behalf of a stream that is built on it."
  (if (eq operation :unread-char)
      (%unread-char argument target)
      (%stream-control target operation argument)))

(defun synonym-control (stream operation argument)
  (if (and (not (eq operation :close))
           (or (%stream-open-p stream) (member operation '(:input-p :output-p :element-type))))
      (forward-stream-control (synonym-target stream) operation argument)
      (default-stream-control stream operation argument)))

(defun make-synonym-stream (symbol)
  "Return a stream that passes each operation to the stream that is then the value of SYMBOL."
  (declare (type symbol symbol))
  (allocate-synonym-stream symbol))

(defun synonym-stream-symbol (synonym-stream)
  "Return the symbol whose value SYNONYM-STREAM stands for."
  (%synonym-symbol synonym-stream))

;;; Broadcast streams

(defstruct (broadcast-stream (:include built-in-stream
                              (write-char-function #'broadcast-write-char)
                              (write-string-function #'broadcast-write-string)
                              (control-function #'broadcast-control))
                             (:conc-name %broadcast-) (:copier nil) (:predicate nil)
                             (:constructor allocate-broadcast-stream (streams)))
  (streams '() :type list))

(defun broadcast-write-char (stream char)
  (dolist (target (%broadcast-streams stream))
    (%write-char char target)))

(defun broadcast-write-string (stream string start end)
  (dolist (target (%broadcast-streams stream))
    (%write-string string target start end)))

(defun broadcast-control (stream operation argument)
  (let* ((targets (%broadcast-streams stream))
         (last (first (last targets))))
    (flet ((ask-last (default)
             (if last (%stream-control last operation argument) default)))
      (case (and (%stream-open-p stream) operation)
        ((:write-byte :clear-output :force-output :finish-output :set-position)
         (let ((result nil))
           (dolist (target targets result)
             (setf result (%stream-control target operation argument)))))
        ((:column :position :file-length) (ask-last 0))
        (:line-length (ask-last nil))
        (:element-type (ask-last t))
        (:external-format (ask-last :default))
        (:file-string-length (ask-last 1))
        (t (default-stream-control stream operation argument))))))

(defun make-broadcast-stream (&rest streams)
  "Return a stream that sends its output to each of STREAMS."
  (allocate-broadcast-stream (mapcar #'check-output-stream streams)))

(defun broadcast-stream-streams (broadcast-stream)
  "Return the streams that BROADCAST-STREAM writes to."
  (%broadcast-streams broadcast-stream))

;;; Two-way and echo streams

(defstruct (paired-stream (:include built-in-stream
                           (read-char-function #'paired-read-char)
                           (write-char-function #'paired-write-char)
                           (write-string-function #'paired-write-string)
                           (control-function #'paired-control))
                          (:conc-name paired-) (:constructor nil) (:copier nil) (:predicate nil))
  input
  output)

(defun paired-read-char (stream)
  (%read-char (paired-input stream)))

(defun paired-write-char (stream char)
  (%write-char char (paired-output stream)))

(defun paired-write-string (stream string start end)
  (%write-string string (paired-output stream) start end))

(defun paired-control (stream operation argument)
  (two-sided-control stream (paired-input stream) (paired-output stream) operation argument))

(defun two-sided-control (stream input output operation argument)
  "Do OPERATION for STREAM, which reads from the stream INPUT and writes to the stream OUTPUT."
  (case (and (%stream-open-p stream) operation)
    ((:unread-char :peek-char :listen :read-byte :clear-input :interactive-p :external-format)
     (forward-stream-control input operation argument))
    ((:write-byte :column :line-length :clear-output :force-output :finish-output :file-string-length)
     (%stream-control output operation argument))
    (:element-type (let ((input-type (%stream-control input :element-type))
                         (output-type (%stream-control output :element-type)))
                     (if (equal input-type output-type) input-type `(and ,input-type ,output-type))))
    (t (default-stream-control stream operation argument))))

(defstruct (duplex-stream (:include system-stream
                           (read-char-function #'duplex-read-char)
                           (write-char-function #'duplex-write-char)
                           (write-string-function #'duplex-write-string))
                          (:conc-name duplex-) (:constructor nil) (:copier nil) (:predicate nil))
  "Two descriptor streams on one descriptor, so that one thread can read while another writes."
  (input nil :type (or null built-in-stream))
  (output nil :type (or null built-in-stream)))

(defun duplex-read-char (stream)
  (%read-char (duplex-input stream)))

(defun duplex-write-char (stream char)
  (%write-char char (duplex-output stream)))

(defun duplex-write-string (stream string start end)
  (%write-string string (duplex-output stream) start end))

(defstruct (two-way-stream (:include paired-stream) (:conc-name %two-way-) (:copier nil) (:predicate nil)
                           (:constructor allocate-two-way-stream (input output))))

(defun make-two-way-stream (input-stream output-stream)
  "Return a stream that reads from INPUT-STREAM and writes to OUTPUT-STREAM."
  (allocate-two-way-stream (check-input-stream input-stream) (check-output-stream output-stream)))

(defun two-way-stream-input-stream (two-way-stream)
  "Return the stream that TWO-WAY-STREAM reads from."
  (%two-way-input (the two-way-stream two-way-stream)))

(defun two-way-stream-output-stream (two-way-stream)
  "Return the stream that TWO-WAY-STREAM writes to."
  (%two-way-output (the two-way-stream two-way-stream)))

(defstruct (echo-stream (:include paired-stream
                         (read-char-function #'echo-read-char)
                         (control-function #'echo-control))
                        (:conc-name %echo-) (:copier nil) (:predicate nil)
                        (:constructor allocate-echo-stream (input output)))
  ;; True when the next character was put back, and so has been echoed once.
  (echoed-p nil :type boolean))

(defun echo-read-char (stream)
  (let ((char (paired-read-char stream)))
    (unless (or (shiftf (%echo-echoed-p stream) nil) (null char))
      (paired-write-char stream char))
    char))

(defun echo-control (stream operation argument)
  (let ((result (paired-control stream operation argument)))
    (case operation
      (:unread-char (setf (%echo-echoed-p stream) t))
      (:read-byte (when result (paired-control stream :write-byte result))))
    result))

(defun make-echo-stream (input-stream output-stream)
  "Return a two-way stream that also copies to OUTPUT-STREAM whatever is read from INPUT-STREAM."
  (allocate-echo-stream (check-input-stream input-stream) (check-output-stream output-stream)))

(defun echo-stream-input-stream (echo-stream)
  "Return the stream that ECHO-STREAM reads from."
  (%echo-input (the echo-stream echo-stream)))

(defun echo-stream-output-stream (echo-stream)
  "Return the stream that ECHO-STREAM writes to."
  (%echo-output (the echo-stream echo-stream)))

;;; Concatenated streams

(defstruct (concatenated-stream (:include built-in-stream
                                 (read-char-function #'concatenated-read-char)
                                 (control-function #'concatenated-control))
                                (:conc-name %concatenated-) (:copier nil) (:predicate nil)
                                (:constructor allocate-concatenated-stream (streams)))
  (streams '() :type list))

(defun concatenated-read-char (stream)
  (loop while (%concatenated-streams stream)
        thereis (%read-char (first (%concatenated-streams stream)))
        do (pop (%concatenated-streams stream))))

(defun concatenated-control (stream operation argument)
  (let ((current (first (%concatenated-streams stream))))
    (flet ((ask-each (at-end)
             (loop while (%concatenated-streams stream)
                   do (let ((result (%stream-control (first (%concatenated-streams stream)) operation)))
                        (if (eq result at-end)
                            (pop (%concatenated-streams stream))
                            (return result)))
                   finally (return at-end))))
      (case (and (%stream-open-p stream) operation)
        ((:peek-char :read-byte) (ask-each nil))
        (:listen (ask-each :eof))
        ((:unread-char :clear-input :interactive-p :element-type :external-format)
         (if current
             (forward-stream-control current operation argument)
             (default-stream-control stream operation argument)))
        (t (default-stream-control stream operation argument))))))

(defun make-concatenated-stream (&rest input-streams)
  "Return a stream that reads each of INPUT-STREAMS to its end, in turn."
  (allocate-concatenated-stream (mapcar #'check-input-stream input-streams)))

(defun concatenated-stream-streams (concatenated-stream)
  "Return the streams that CONCATENATED-STREAM has yet to finish, the current one first."
  (%concatenated-streams concatenated-stream))

(defun skip-passing-streams (stream direction)
  (loop (cond ((not (and (typep stream 'built-in-stream) (%stream-open-p stream)))
               (return (check-stream stream)))
              ((typep stream 'synonym-stream) (setf stream (synonym-target stream)))
              ((and (typep stream 'paired-stream) (not (typep stream 'echo-stream)))
               (setf stream (if (eq direction :input) (paired-input stream) (paired-output stream))))
              ((typep stream 'duplex-stream)
               (setf stream (if (eq direction :input) (duplex-input stream) (duplex-output stream))))
              (t (return stream)))))

(define-inline underlying-stream (stream direction)
  "Return the stream that does the :INPUT or :OUTPUT of STREAM, skipping those that only pass it on."
  (if (or (typep stream 'descriptor-stream) (typep stream 'string-stream))
      stream
      (skip-passing-streams stream direction)))
