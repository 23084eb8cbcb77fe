;;;; Streams (chapter 21): writing to a file descriptor. UTF-8 passes through the output window and then the octet
;;;; buffer. Bytes use the octet buffer alone.

(in-package "FUNCL-INTERNALS")

(define-inline process-stream-p (stream)
  (or (eq stream *stdout*) (eq stream *stderr*) (eq stream *stdin*)))

(defun send-octets-within (milliseconds descriptor octets start end)
  "Return how many of the octets went, a negated error number, or NIL if the time passed first."
  (let ((ready (%os-await descriptor t milliseconds)))
    (cond ((plusp ready) (%os-write descriptor octets start (min end (+ start +atomic-write-size+))))
          ((minusp ready) ready))))

(define-inline send-some-octets (stream descriptor octets start end)
  "Return how many of the octets went, or a negated error number."
  (check-buffer-room octets start (- end start))
  (cond ((descriptor-abandoned-p stream) (- end start))
        (*output-patience* (or (send-octets-within *output-patience* descriptor octets start end)
                               (throw 'output-stalled :stalled)))
        ((and *ending-signal* (process-stream-p stream))
         (or (send-octets-within +ending-patience+ descriptor octets start end) (- +broken-pipe+)))
        ((descriptor-transfer-function stream) (funcall (descriptor-transfer-function stream) stream octets start end))
        (t (%os-write descriptor octets start end))))

(defun transfer-retryable-p (stream result writing-p)
  "Return true if a transfer that failed with RESULT should be tried again. Whoever shares a descriptor
may have made it non-blocking, and then this waits."
  (or (= result (- +interrupted+))
      (and (= result (- +would-block+)) (descriptor-patient-p stream)
           (await-descriptor (descriptor-number stream) writing-p (descriptor-timeout stream)))))

(defun handle-write-failure (stream result)
  "Return only if the write is to be tried again."
  (cond ((transfer-retryable-p stream result t))
        ((and (= result (- +broken-pipe+)) (process-stream-p stream))
         (setf (descriptor-abandoned-p stream) t)
         (end-for-closed-pipe))
        ;; The buffer is emptied, so that a failure is reported once and not again by CLOSE.
        (t (reset-descriptor-buffers stream :writing)
           (descriptor-error stream "write to" result))))

(defun send-octets (stream octets start end)
  (declare (type descriptor-stream stream) (type index start end))
  (loop while (< start end)
        do (let ((result (send-some-octets stream (live-descriptor stream) octets start end)))
             (if (minusp result) (handle-write-failure stream result) (incf start result)))))

(defun drain-octets (stream)
  "Send the buffer. The stream records each step, so an interrupt that unwinds loses nothing."
  (declare (type descriptor-stream stream))
  (loop (let ((descriptor (live-descriptor stream))
              (start (descriptor-octet-limit stream))
              (end (descriptor-octet-index stream)))
          (when (= start end)
            (return (setf (descriptor-octet-index stream) 0
                          (descriptor-octet-limit stream) 0)))
          (let ((result (send-some-octets stream descriptor (descriptor-octets stream) start end)))
            (declare (fixnum result))
            (if (minusp result)
                (handle-write-failure stream result)
                (setf (descriptor-octet-limit stream) (+ start result)))))))

(defun encode-output-window (stream)
  "Move the characters of the output window to the octet buffer."
  (declare (type descriptor-stream stream))
  (keep-room-for-window stream)
  (let ((tally (descriptor-tally stream))
        (*interrupts-enabled* nil))
    (tally-column tally stream)
    (let ((window (%stream-output-window stream))
          (count (shiftf (%stream-output-index stream) 0))
          (octets (descriptor-octets stream))
          (index (descriptor-octet-index stream)))
      (check-buffer-room window 0 count)
      (check-buffer-room octets index (* count +longest-utf-8+))
      (setf (column-tally-index tally) 0
            (descriptor-octet-index stream)
            (nth-value 1 (encode-utf-8 window 0 count octets index (if (process-stream-p stream) :native :replace))))))
  (%run-any-interrupts))

(defun keep-room-for-window (stream)
  (when (> (descriptor-octet-index stream) (- +octet-buffer-size+ (* +window-size+ +longest-utf-8+)))
    (drain-octets stream)))

(defun flush-descriptor-stream (stream)
  (with-descriptor-lock (stream)
    (when (eq (descriptor-state stream) :writing)
      (encode-output-window stream)
      (drain-octets stream))))

(defun begin-writing (stream)
  (declare (type descriptor-stream stream))
  (unless (eq (descriptor-state stream) :writing)
    (let ((descriptor (live-descriptor stream))
          (*interrupts-enabled* nil))
      (when (eq (descriptor-state stream) :reading)
        (stop-reading stream descriptor))
      (reset-descriptor-buffers stream :writing))
    (%run-any-interrupts)))

(defun prepare-output-window (stream)
  "Leave room in the output window. Return true if writers may use it freely, which they may not when each
character needs a look."
  (declare (type descriptor-stream stream))
  (begin-writing stream)
  (cond ((zerop (length (%stream-output-window stream)))
         (setf (%stream-output-window stream) (make-string +window-size+)))
        ((>= (%stream-output-index stream) +window-size+)
         (encode-output-window stream)))
  (unless (descriptor-line-buffered-p stream)
    (setf (%stream-output-limit stream) (if (descriptor-lock stream) 0 +window-size+))))

(defun descriptor-write-char (stream char)
  (declare (type descriptor-stream stream))
  (prepare-output-window stream)
  (setf (schar (%stream-output-window stream) (%stream-output-index stream)) char)
  (incf (%stream-output-index stream))
  (when (and (char= char #\Newline) (descriptor-line-buffered-p stream))
    (flush-descriptor-stream stream)))

(defun descriptor-write-string (stream string start end)
  (declare (type descriptor-stream stream) (type index start end))
  (loop while (< start end)
        do (unless (prepare-output-window stream)
             (return (write-string-by-characters stream string start end)))
           (let* ((index (%stream-output-index stream))
                  (count (min (- end start) (- +window-size+ index)))
                  ;; An interrupt may write to the stream too.
                  (*interrupts-enabled* nil))
             (copy-into-window (%stream-output-window stream) index string start (+ start count))
             (incf (%stream-output-index stream) count)
             (incf start count))
           (%run-any-interrupts)))

(define-inline begin-writing-octets (stream)
  (unless (eq (descriptor-state stream) :writing)
    (begin-writing stream))
  (when (plusp (%stream-output-index stream))
    (encode-output-window stream)))

(define-inline make-room-for-octets (stream count)
  "Return the index in the buffer of STREAM at which COUNT octets can go."
  (declare (type descriptor-stream stream))
  (begin-writing-octets stream)
  (when (> (+ (descriptor-octet-index stream) count) +octet-buffer-size+)
    (drain-octets stream))
  (descriptor-octet-index stream))

(defun write-octet-vector (stream octets start end)
  (declare (type descriptor-stream stream) (type index start end))
  (with-descriptor-lock (stream)
    (begin-writing-octets stream)
    (let ((index (descriptor-octet-index stream))
          (count (- end start)))
      (cond ((<= (+ index count) +octet-buffer-size+)
             (copy-octets (descriptor-octets stream) index octets start count)
             (incf (descriptor-octet-index stream) count))
            (t (drain-octets stream)
               (send-octets stream octets start end))))
    (when (descriptor-unbuffered-p stream)
      (drain-octets stream))))

(defun write-wide-vector (stream vector start end)
  "Like WRITE-OCTET-VECTOR, for a simple VECTOR of the byte kind of STREAM."
  (declare (type descriptor-stream stream) (type index start end))
  (with-descriptor-lock (stream)
    (let ((size (the (integer 1 8) (descriptor-byte-size stream))))
      (loop while (< start end)
            do (let* ((index (make-room-for-octets stream size))
                      (count (min (- end start) (floor (- +octet-buffer-size+ index) size))))
                 (%copy-bytes (descriptor-octets stream) index vector (* start size) (the index (* count size)))
                 (setf (descriptor-octet-index stream) (+ index (* count size)))
                 (incf start count))))
    (when (descriptor-unbuffered-p stream)
      (drain-octets stream))))

(defun descriptor-write-byte (stream byte)
  "Write BYTE, with its least significant octet first."
  (declare (type descriptor-stream stream))
  (let ((size (descriptor-byte-size stream))
        (signed-p (descriptor-signed-p stream)))
    (macrolet ((put ()
                 `(progn (unless (and (integerp byte)
                                      (if signed-p
                                          (< (integer-length byte) (* 8 size))
                                          (and (>= byte 0) (<= (integer-length byte) (* 8 size)))))
                           (%type-error byte (list (if signed-p 'signed-byte 'unsigned-byte) (* 8 size))))
                         (let ((index (make-room-for-octets stream size))
                               (rest byte))
                           (dotimes (position size)
                             (setf (aref (descriptor-octets stream) (+ index position)) (logand rest #xFF)
                                   rest (ash rest -8)))
                           (setf (descriptor-octet-index stream) (+ index size))))))
      (cond ((not (and size (descriptor-output-p stream))) (refuse-stream-operation stream "binary output"))
            ((typep byte 'fixnum) (put))
            (t (put))))
    (when (descriptor-unbuffered-p stream)
      (drain-octets stream))))

(define-inline buffer-octet (octet stream)
  "Put OCTET in the buffer of STREAM and return true, if it is one and nothing more needs doing."
  (when (and (typep stream 'descriptor-stream) (eq (descriptor-byte-kind stream) +octet-kind+)
             (typep octet '(unsigned-byte 8))
             (eq (descriptor-state stream) :writing) (zerop (%stream-output-index stream))
             (not (or (descriptor-lock stream) (descriptor-unbuffered-p stream))))
    (let ((octets (descriptor-octets stream))
          (index (descriptor-octet-index stream)))
      (when (< index (length octets))
        (setf (%vector-ref octets index) octet
              (descriptor-octet-index stream) (%truly-the index (1+ index)))
        t))))
