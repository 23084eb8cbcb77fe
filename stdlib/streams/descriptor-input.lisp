;;;; Streams (chapter 21): reading octets and bytes from a file descriptor.

(in-package "FUNCL-INTERNALS")

(defun begin-reading (stream)
  (declare (type descriptor-stream stream))
  (unless (eq (descriptor-state stream) :reading)
    (live-descriptor stream)
    (flush-descriptor-stream stream)
    (without-interrupts
      (reset-descriptor-buffers stream :reading)
      (let ((held (shiftf (descriptor-held-octets stream) nil)))
        (when held
          (copy-octets (descriptor-octets stream) 0 held 0 (length held))
          (setf (descriptor-octet-limit stream) (length held)))))))

(defun stop-reading (stream descriptor)
  "Give back what STREAM has read ahead, or else hold it for later. The caller puts interrupts off, and resets STREAM."
  (let ((count (unread-octet-count stream))
        (limit (descriptor-octet-limit stream)))
    (cond ((>= (%os-seek descriptor (- count) 1) 0)
           ;; Writing may change the lines.
           (setf (descriptor-counted-octets stream) 0
                 (descriptor-counted-lines stream) 0))
          ((plusp count)
           (let ((held (%make-vector +octet-kind+ count)))
             (copy-octets held 0 (descriptor-octets stream) (- limit count) count)
             (setf (descriptor-held-octets stream) held))))))

(defun receive-octets (stream octets start end)
  "Read into part of OCTETS. Return the number of octets, which is 0 at the end of the file."
  (check-buffer-room octets start (- end start))
  (when (eq stream *stdin*)
    (flush-descriptor-stream *stdout*)
    (flush-descriptor-stream *stderr*))
  (if (shiftf (descriptor-pending-end-p stream) nil)
      0
      (loop (let* ((descriptor (live-descriptor stream))
                   (transfer (descriptor-transfer-function stream))
                   (timeout (descriptor-timeout stream))
                   (result (cond (transfer (funcall transfer stream octets start end))
                                 ((and (or timeout *deadline-keeper*) (not (await-descriptor descriptor nil timeout)))
                                  (- +timed-out+))
                                 (t (%os-read descriptor octets start end)))))
              (cond ((>= result 0) (return result))
                    ((not (transfer-retryable-p stream result nil)) (descriptor-error stream "read from" result)))))))

(defun counts-passing-input-p (stream)
  "Return true if STREAM may have to say where bad text is, and cannot read its input again to find out."
  (and (eq (descriptor-element-type stream) 'character)
       (not (text-format-replacement (descriptor-text-format stream)))
       (not (descriptor-seekable-p stream))))

(defun buffered-line-ends (stream end)
  "Return how many lines end below END in the buffer of STREAM, which counts its passing input."
  (let ((text-format (descriptor-text-format stream)))
    (count-line-ends text-format (descriptor-octets stream)
                     (mod (- (descriptor-counted-octets stream)) (text-format-unit-size text-format)) end)))

(defun refill-octets (stream)
  "Read more octets after those not yet used. Return false at the end of the file."
  (declare (type descriptor-stream stream))
  (let* ((octets (descriptor-octets stream))
         ;; The octets of the last character stay, because it may be put back.
         (dropped (max 0 (- (descriptor-octet-index stream) +longest-encoding+)))
         (kept (- (descriptor-octet-limit stream) dropped))
         (lines (and (plusp dropped) (counts-passing-input-p stream) (buffered-line-ends stream dropped))))
    (declare (type (or null index) lines))
    (copy-octets octets 0 octets dropped kept)
    (decf (descriptor-octet-index stream) dropped)
    (setf (descriptor-octet-limit stream) kept)
    (when lines
      (incf (descriptor-counted-lines stream) lines)
      (incf (descriptor-counted-octets stream) dropped))
    (let ((count (receive-octets stream octets kept +octet-buffer-size+)))
      (declare (type index count))
      (incf (descriptor-octet-limit stream) count)
      (plusp count))))

(defun window-octet-count (stream)
  "Return the number of octets behind the unread characters of the input window. It goes on from the last answer."
  (declare (type descriptor-stream stream))
  (let ((index (%stream-input-index stream))
        (limit (%stream-input-limit stream))
        (measured (descriptor-measured-index stream))
        (octets (descriptor-measured-octets stream))
        (widths (descriptor-widths stream)))
    (flet ((octets-between (start end)
             (if widths
                 (loop for place from start below end sum (aref widths place) of-type index)
                 (utf-8-length (%stream-input-window stream) start end))))
      (if (< index limit)
          (let ((count (cond ((< index measured) (+ octets (octets-between index measured)))
                             ((and (null widths) (= octets (- limit measured))) (- limit index))
                             (t (- octets (octets-between measured index))))))
            (declare (type index count))
            (setf (descriptor-measured-index stream) index
                  (descriptor-measured-octets stream) count))
          0))))

(defun unread-octet-count (stream)
  (+ (window-octet-count stream) (- (descriptor-octet-limit stream) (descriptor-octet-index stream))))

(defun input-buffered-p (stream &optional final-p)
  "Return true if the next element of STREAM can be read with no system call. FINAL-P says that its input has ended."
  (or (< (%stream-input-index stream) (%stream-input-limit stream))
      (if (eq (descriptor-element-type stream) 'character)
          (character-buffered-p stream final-p)
          (<= (+ (descriptor-octet-index stream) (descriptor-byte-size stream)) (descriptor-octet-limit stream)))))

(defun descriptor-listen (stream &optional (ready-p #'%os-input-ready-p))
  "READY-P takes the descriptor, and says whether a transfer would return at once."
  (begin-reading stream)
  (loop (cond ((input-buffered-p stream) (return))
              ((descriptor-pending-end-p stream) (return))
              ((not (funcall ready-p (live-descriptor stream))) (return-from descriptor-listen nil))
              ((not (refill-octets stream))
               (setf (descriptor-pending-end-p stream) (%terminal-p (descriptor-number stream)))
               (return))))
  (or (input-buffered-p stream t) :eof))

(defun give-back-window (stream)
  "Turn the characters that were decoded ahead back into octets."
  (decf (descriptor-octet-index stream) (window-octet-count stream))
  (setf (%stream-input-index stream) 0
        (%stream-input-limit stream) 0))

(define-inline begin-reading-octets (stream)
  (unless (eq (descriptor-state stream) :reading)
    (begin-reading stream))
  (when (plusp (%stream-input-limit stream))
    (give-back-window stream)))

(define-inline read-octet (stream)
  (declare (type descriptor-stream stream))
  (begin-reading-octets stream)
  (when (or (< (descriptor-octet-index stream) (descriptor-octet-limit stream)) (refill-octets stream))
    (prog1 (aref (descriptor-octets stream) (descriptor-octet-index stream))
      (incf (descriptor-octet-index stream)))))

(defun read-octet-vector (stream octets start end)
  "Fill part of OCTETS as far as STREAM lasts, and return the index of the first element left alone."
  (declare (type descriptor-stream stream) (type index start end))
  (begin-reading-octets stream)
  (loop while (< start end)
        do (let* ((index (descriptor-octet-index stream))
                  (buffered (min (- end start) (- (descriptor-octet-limit stream) index))))
             (cond ((plusp buffered)
                    (copy-octets octets start (descriptor-octets stream) index buffered)
                    (incf (descriptor-octet-index stream) buffered)
                    (incf start buffered))
                   ((< (- end start) +octet-buffer-size+)
                    (unless (refill-octets stream) (return)))
                   (t (let ((count (receive-octets stream octets start end)))
                        (when (counts-passing-input-p stream)
                          (incf (descriptor-counted-octets stream) count))
                        (if (zerop count) (return) (incf start count)))))))
  start)

(defun read-wide-byte (stream size)
  "Read a byte of SIZE octets, the least significant first. Return NIL if the file ends before it does."
  (declare (type descriptor-stream stream) (type index size))
  (begin-reading-octets stream)
  (loop while (> (+ (descriptor-octet-index stream) size) (descriptor-octet-limit stream))
        do (unless (refill-octets stream)
             (return-from read-wide-byte nil)))
  (let* ((index (descriptor-octet-index stream))
         (octets (descriptor-octets stream))
         (top (aref octets (+ index size -1)))
         (byte (if (and (descriptor-signed-p stream) (>= top 128)) (- top 256) top)))
    (loop for position from (+ index size -2) downto index
          do (setf byte (+ (* byte 256) (aref octets position))))
    (setf (descriptor-octet-index stream) (+ index size))
    byte))

(defun read-wide-vector (stream vector start end)
  "Like READ-OCTET-VECTOR, for a simple VECTOR of the byte kind of STREAM."
  (declare (type descriptor-stream stream) (type index start end))
  (begin-reading-octets stream)
  (let ((size (the (integer 1 8) (descriptor-byte-size stream))))
    (loop while (< start end)
          do (let* ((index (descriptor-octet-index stream))
                    (count (min (- end start) (floor (- (descriptor-octet-limit stream) index) size))))
               (cond ((plusp count)
                      (%copy-bytes vector (* start size) (descriptor-octets stream) index (* count size))
                      (setf (descriptor-octet-index stream) (+ index (* count size)))
                      (incf start count))
                     ((not (refill-octets stream)) (return))))))
  start)

(defmacro if-octet-buffered ((octet stream) then else)
  "Evaluate THEN with the next OCTET of the variable STREAM, if that is what it reads and it has one at hand."
  `(block buffered
     (when (and (typep ,stream 'descriptor-stream) (eq (descriptor-byte-kind ,stream) +octet-kind+)
                (eq (descriptor-state ,stream) :reading) (zerop (%stream-input-limit ,stream)))
       (let ((octets (descriptor-octets ,stream))
             (index (descriptor-octet-index ,stream)))
         (when (and (< index (descriptor-octet-limit ,stream)) (< index (length octets)))
           (setf (descriptor-octet-index ,stream) (%truly-the index (1+ index)))
           (let ((,octet (%vector-ref octets index)))
             (return-from buffered ,then)))))
     ,else))

(defun descriptor-read-byte (stream)
  (declare (type descriptor-stream stream))
  (let ((size (descriptor-byte-size stream)))
    (unless (and size (descriptor-input-p stream))
      (refuse-stream-operation stream "binary input"))
    (if (and (= size 1) (not (descriptor-signed-p stream)))
        (read-octet stream)
        (read-wide-byte stream size))))
