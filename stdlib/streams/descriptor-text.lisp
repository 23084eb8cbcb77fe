;;;; Streams (chapter 21): the text on a file descriptor, in any external format.

(in-package "FUNCL-INTERNALS")

(defun read-octets-at (descriptor offset octets end)
  "Read from OFFSET in a file into OCTETS below END, and leave its position alone. Return what %OS-READ does."
  (without-interrupts
    (let ((position (%os-seek descriptor 0 1)))
      (%os-seek descriptor offset 0)
      (prog1 (loop for result = (%os-read descriptor octets 0 end)
                   while (= result (- +interrupted+))
                   finally (return result))
        (%os-seek descriptor position 0)))))

;;; Byte order marks

(defun adopt-byte-order-of-file (stream)
  "Give STREAM, which is past the start of its file, the byte order that the mark there gives."
  (let ((octets (%make-vector +octet-kind+ 4))
        (descriptor (live-descriptor stream)))
    (without-interrupts
      ;; A file that is open only for writing has to be opened again.
      (let* ((reader (if (descriptor-input-p stream) descriptor (open-descriptor (descriptor-link descriptor) 0)))
             (count (max 0 (read-octets-at reader 0 octets 4))))
        (unless (or (= reader descriptor) (minusp reader))
          (%os-close reader))
        (setf (descriptor-given-format stream) (obey-byte-order-mark (descriptor-text-format stream) octets 0 count)
              (descriptor-mark-pending-p stream) nil)))))

(defun mark-comes-next-p (stream)
  "Return true if STREAM is where its byte order mark belongs. Elsewhere, it learns its byte order now."
  (and (descriptor-mark-pending-p stream)
       (or (member (descriptor-octet-position stream) '(0 nil))
           (progn (adopt-byte-order-of-file stream) nil))))

(defun settle-byte-order (stream final-p)
  "Pass any byte order mark that STREAM is to read next. Return false if that takes more input."
  (let ((text-format (descriptor-text-format stream))
        (index (descriptor-octet-index stream))
        (limit (descriptor-octet-limit stream)))
    (cond ((not (mark-comes-next-p stream)))
          ((< (- limit index) (text-format-unit-size text-format)) final-p)
          (t (multiple-value-bind (text-format length)
                 (obey-byte-order-mark text-format (descriptor-octets stream) index limit)
               (declare (type index length))
               (setf (descriptor-given-format stream) text-format
                     (descriptor-octet-index stream) (+ index length)
                     (descriptor-mark-pending-p stream) nil)
               t)))))

(define-inline byte-order-settled-p (stream final-p)
  (or (not (descriptor-mark-pending-p stream)) (settle-byte-order stream final-p)))

;;; Input

(defun count-lines-of-file (stream offset)
  "Return how many lines end below OFFSET in the file of STREAM. The count goes on from the last one."
  (let ((octets (%make-vector +octet-kind+ +octet-buffer-size+)))
    (loop (let* ((start (descriptor-counted-octets stream))
                 (count (read-octets-at (live-descriptor stream) start octets
                                        (max 0 (min (- offset start) +octet-buffer-size+)))))
            (when (<= count 0)
              (return (descriptor-counted-lines stream)))
            (let ((lines (count-line-ends (descriptor-text-format stream) octets 0 count)))
              (incf (descriptor-counted-lines stream) lines)
              (incf (descriptor-counted-octets stream) count))))))

(defun locate-next-octet (stream)
  "Return the line and the offset of the next octet that STREAM reads."
  (let ((offset (descriptor-octet-position stream))
        (index (descriptor-octet-index stream)))
    (if offset
        (values (1+ (count-lines-of-file stream offset)) offset)
        (values (+ 1 (descriptor-counted-lines stream) (buffered-line-ends stream index))
                (+ (descriptor-counted-octets stream) index)))))

(defun signal-undecodable-octets (stream length)
  "Pass over LENGTH octets that are no character, and signal that. Return the string to read in their place."
  (let ((octets (octet-list (descriptor-octets stream) (descriptor-octet-index stream) length)))
    (multiple-value-bind (line offset) (locate-next-octet stream)
      (incf (descriptor-octet-index stream) length)
      (signal-for-stand-in 'stream-decoding-error (descriptor-text-format stream)
                           :stream stream :source (descriptor-name stream) :octets octets :line line :offset offset))))

(defun input-window-for (stream count)
  "Return the input window of STREAM, which is used up, with room for COUNT characters or for all that one may have."
  (declare (type descriptor-stream stream) (type fixnum count))
  (when (< (length (%stream-input-window stream)) (min count +window-size+))
    (let ((window (make-string (if (<= count 128) 128 +window-size+))))
      (setf (%stream-input-index stream) 0
            (%stream-input-limit stream) 0
            (%stream-input-window stream) window)))
  (%stream-input-window stream))

(defun read-stand-in (stream length)
  "Pass over LENGTH octets that are no character. Return the first character that stands for them, if any does."
  (declare (type descriptor-stream stream) (type index length))
  (let* ((replacement (text-format-replacement (descriptor-text-format stream)))
         (text (or replacement (signal-undecodable-octets stream length)))
         (count (length (the character-buffer text)))
         (widths (or (descriptor-widths stream) (%make-vector +octet-kind+ +window-size+))))
    (replace (input-window-for stream count) text)
    (fill widths 0 :end count)
    (setf (aref widths 0) length)
    (when replacement
      (incf (descriptor-octet-index stream) length))
    (setf (descriptor-widths stream) widths
          (descriptor-measured-index stream) 0
          (descriptor-measured-octets stream) length
          (%stream-input-index stream) (min count 1)
          (%stream-input-limit stream) count)
    (and (plusp count) (schar text 0))))

(defun decode-input-window (stream final-p)
  "Fill the input window of STREAM from its buffer. Return the first character, or NIL if the buffer starts with none."
  (declare (type descriptor-stream stream))
  (let* ((text-format (descriptor-text-format stream))
         (start (descriptor-octet-index stream))
         (window (input-window-for stream (- (descriptor-octet-limit stream) start)))
         (widths (and (not (plain-utf-8-p text-format))
                      (or (descriptor-widths stream) (%make-vector +octet-kind+ +window-size+)))))
    (multiple-value-bind (index count)
        (decode-characters text-format (descriptor-octets stream) start (descriptor-octet-limit stream)
                           window 0 final-p widths)
      (when (plusp count)
        (setf (descriptor-measured-octets stream) (- index start)
              (descriptor-measured-index stream) 0
              (descriptor-octet-index stream) index
              (descriptor-widths stream) widths
              (%stream-input-index stream) 1
              (%stream-input-limit stream) count)
        (schar window 0)))))

(defun buffered-undecodable-length (stream final-p)
  (undecodable-length (descriptor-text-format stream) (descriptor-octets stream)
                      (descriptor-octet-index stream) (descriptor-octet-limit stream) final-p))

(defun descriptor-read-char (stream)
  (declare (type descriptor-stream stream))
  (unless (eq (descriptor-state stream) :reading)
    (begin-reading stream))
  (let ((final-p nil))
    (loop (let* ((settled-p (byte-order-settled-p stream final-p))
                 (char (and settled-p (decode-input-window stream final-p)))
                 (bad-length (and settled-p (not char) (buffered-undecodable-length stream final-p))))
            (cond (char (return char))
                  (bad-length (let ((char (read-stand-in stream bad-length)))
                                (when char
                                  (return char))))
                  (final-p (return nil))
                  (t (setf final-p (not (refill-octets stream)))))))))

(defun decode-past-window (stream string start end)
  "Decode what STREAM has buffered straight to part of STRING, when its window is used up. Return the index reached."
  (declare (type descriptor-stream stream) (type index start end))
  (if (and (eq (descriptor-state stream) :reading) (not (descriptor-mark-pending-p stream))
           (eq (%stream-read-char-function stream) #'descriptor-read-char))
      (let ((index (descriptor-octet-index stream)))
        ;; No character takes less than an octet, so these fit.
        (multiple-value-bind (index place)
            (decode-characters (descriptor-text-format stream) (descriptor-octets stream) index
                               (min (descriptor-octet-limit stream) (+ index (- end start))) string start nil)
          (when (> place start)
            (setf (descriptor-octet-index stream) index
                  (%stream-input-index stream) 0
                  (%stream-input-limit stream) 0))
          place))
      start))

(defun character-buffered-p (stream final-p)
  "Return true if the octet buffer of STREAM holds a whole character, or what cannot become one."
  (when (and (eq (descriptor-state stream) :reading) (byte-order-settled-p stream final-p))
    (let ((index (descriptor-octet-index stream))
          (limit (descriptor-octet-limit stream)))
      (and (< index limit)
           (or final-p
               (not (eq (decode-character (descriptor-text-format stream) (descriptor-octets stream) index limit nil)
                        :incomplete)))))))

;;; Output in a format other than plain UTF-8. Each character is encoded as it is written, which is when to signal
;;; that the format lacks it.

(defun write-byte-order-mark (stream)
  (when (mark-comes-next-p stream)
    (let ((index (make-room-for-octets stream +longest-encoding+)))
      (setf (descriptor-octet-index stream) (encode-character (descriptor-text-format stream)
                                                              (code-char +byte-order-mark+)
                                                              (descriptor-octets stream) index)
            (descriptor-mark-pending-p stream) nil))))

(define-inline make-room-for-character (stream)
  (when (descriptor-mark-pending-p stream)
    (write-byte-order-mark stream))
  (make-room-for-octets stream +longest-encoding+))

(defun write-stand-in (stream char)
  (let ((text (encodable-stand-in (descriptor-text-format stream) char 'stream-encoding-error
                                  :stream stream :target (descriptor-name stream))))
    (write-encoded-string stream text 0 (length text))))

(defun write-encoded-char (stream char)
  (declare (type descriptor-stream stream) (type character char))
  (let* ((index (make-room-for-character stream))
         (next (encode-character (descriptor-text-format stream) char (descriptor-octets stream) index))
         (tally (descriptor-tally stream)))
    (if next
        (setf (descriptor-octet-index stream) next
              (column-tally-column tally) (if (char= char #\Newline) 0 (1+ (column-tally-column tally))))
        (write-stand-in stream char))))

(defun write-encoded-string (stream string start end)
  (declare (type descriptor-stream stream) (type simple-string string) (type index start end))
  (loop while (< start end)
        do (let ((index (make-room-for-character stream))
                 (tally (descriptor-tally stream)))
             (multiple-value-bind (stop next)
                 (encode-characters (descriptor-text-format stream) string start end (descriptor-octets stream) index)
               (setf (column-tally-column tally) (column-after string start stop (column-tally-column tally))
                     (descriptor-octet-index stream) next)
               (cond ((< start stop) (setf start stop))
                     (t (write-encoded-char stream (schar string start))
                        (incf start)))))))

(defun descriptor-string-length (stream string)
  (let* ((text-format (descriptor-text-format stream))
         (length (encoded-length text-format string)))
    (if (and length (plusp length) (mark-comes-next-p stream))
        (+ length (text-format-unit-size text-format))
        length)))
