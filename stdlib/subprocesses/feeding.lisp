;;;; Other programs: giving one a Lisp stream as its input.
;;;;
;;;; Where it can, the program gets the stream's own descriptor. Otherwise a thread FEEDS it through a pipe, so that it
;;;; starts before that input has ended.

(in-package "FUNCL-INTERNALS")

(defun lend-input (stream)
  "Return true if the descriptor of STREAM now leads to just what has not been read from STREAM, or is a terminal."
  (declare (type descriptor-stream stream))
  (share-descriptor-stream stream)
  (begin-reading stream)
  (setf (descriptor-lent-p stream) t)
  (let ((descriptor (live-descriptor stream)))
    (cond ((descriptor-seekable-p stream)
           (without-interrupts
             (stop-reading stream descriptor)
             (reset-descriptor-buffers stream nil))
           t)
          ((%terminal-p descriptor))
          (t (and (zerop (unread-octet-count stream)) (not (backlog-p stream)))))))

(defun backlog-p (stream)
  (and (typep stream 'pipe-stream) (with-process-lock ((pipe-process stream)) (pipe-backlog stream)) t))

(defun await-source (source feed)
  "Wait until SOURCE can be read, and return true; or until nothing reads the descriptor FEED."
  (or (backlog-p source)
      (loop for results = (poll-requests (list (cons feed 0) (cons (live-descriptor source) +poll-input+)) -1)
            when (consp results)
              return (zerop (first results)))))

(defun offer-octets (source feed)
  "Put some of what SOURCE has buffered into the empty pipe FEED, and wait until that is empty again. Pass over only
those that were read from it. Return false if its reader has gone."
  (without-interrupts
    (let* ((index (descriptor-octet-index source))
           (octets (descriptor-octets source))
           (end (min (descriptor-octet-limit source) (+ index +atomic-write-size+)))
           (count (progn (check-buffer-room octets index (- end index))
                         (%os-write feed octets index end))))
      (if (minusp count)
          (= count (- +interrupted+))
          (unwind-protect (with-local-interrupts
                            (loop until (plusp (%os-await feed t -1)))
                            (zerop (octets-in-pipe feed)))
            (incf (descriptor-octet-index source) (- count (octets-in-pipe feed))))))))

(defun relay-octets (source feed)
  "Give the pipe FEED the input of the descriptor stream SOURCE. What the program does not read stays in SOURCE."
  (let ((descriptor (live-descriptor feed))
        (set-pipe-size 1031))
    ;; A pipe of one page has room only when it is empty.
    (system-call :fcntl descriptor set-pipe-size +atomic-write-size+)
    (begin-reading-octets source)
    (loop while (and (or (< (descriptor-octet-index source) (descriptor-octet-limit source))
                         (and (await-source source descriptor) (refill-octets source)))
                     (offer-octets source descriptor)))))

(defun character-stream-p (stream)
  (values (subtypep (stream-element-type stream) 'character)))

(defun copy-stream-contents (from to)
  (let* ((text-p (and (character-stream-p from) (character-stream-p to)))
         (buffer (make-array 4096 :element-type (if text-p 'character '(unsigned-byte 8)))))
    (loop for count = (read-sequence buffer from)
          while (plusp count)
          do (write-sequence buffer to :end count)
             (when (typep to 'descriptor-stream)
               (flush-descriptor-stream to)))))

(defun relay-lines (source feed)
  "Each line goes as soon as it is whole, since reading the next may wait."
  (loop for char = (%read-char source)
        while char
        do (%write-char char feed)
           (when (char= char #\Newline)
             (flush-descriptor-stream feed))
        finally (flush-descriptor-stream feed)))

(defun feed-process (process)
  "Give PROCESS its source, and then the end of its input. It need not read all of that."
  (let ((source (process-source process))
        (feed (process-feed process)))
    (setf (descriptor-failure-function feed) (lambda (action number)
                                               (declare (ignore action))
                                               (when (= number +broken-pipe+)
                                                 (return-from feed-process))))
    (unwind-protect (handler-case (cond ((typep source 'descriptor-stream) (relay-octets source feed))
                                        ((character-stream-p source) (relay-lines source feed))
                                        (t (copy-stream-contents source feed)))
                      (error (condition) (setf (process-failure process) condition)))
      (close-descriptor-stream feed t))))

(defun connect-input-stream (process stream)
  "Return the descriptor stream from which PROCESS is to read what STREAM has."
  (let ((source (underlying-stream (check-input-stream stream) :input)))
    (cond ((and (typep source 'descriptor-stream) (lend-input source)) source)
          ((typep source 'string-stream)
           (let ((file (without-interrupts
                         (let ((descriptor (retrying-open (%os-memory-file))))
                           (if (minusp descriptor) descriptor (make-process-stream process descriptor nil t))))))
             (copy-stream-contents source (check-process-result process "make a file for" file))
             (file-position file 0)
             file))
          ((not (open-stream-p source)) (closed-stream-error source))
          (t (setf (process-source process) source)
             (make-pipe process nil (lambda (pipe) (setf (process-feed process) pipe)))))))
