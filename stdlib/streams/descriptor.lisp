;;;; Streams (chapter 21): buffered streams on file descriptors.
;;;;
;;;; Characters pass through a window and then an octet buffer; bytes use the octet buffer alone. A stream
;;;; is either reading or writing, and settles its buffers when it changes from one to the other.

(in-package "FUNCL-INTERNALS")

(defconstant +octet-buffer-size+ 16384)
(defconstant +window-size+ 1024)

;;; Linux error numbers. A system-call primitive returns one negated.
(defconstant +no-such-file+ 2)
(defconstant +interrupted+ 4)
(defconstant +would-block+ 11)
(defconstant +file-exists+ 17)
(defconstant +not-a-directory+ 20)
(defconstant +is-a-directory+ 21)
(defconstant +broken-pipe+ 32)

(defconstant +atomic-write-size+ 4096 "A pipe that is ready takes so many octets without waiting.")

(defconstant +ending-patience+ 2000
  "How many milliseconds a program that a signal is ending waits for the reader of its output.")

(defvar *ending-signal* nil "The number of the signal that the process is unwinding for, or NIL.")

(defvar *output-patience* nil
  "NIL, or the milliseconds after which output that waits for its reader throws :STALLED to OUTPUT-STALLED.")

(defvar *process-generation* 0
  "The number of times that this heap has started. A descriptor belongs to one of them.")

(defvar *stdin*)
(defvar *stdout*)
(defvar *stderr*)

(defstruct (descriptor-stream (:include built-in-stream (control-function #'descriptor-control))
                              (:conc-name descriptor-) (:copier nil) (:predicate nil)
                              (:constructor allocate-descriptor-stream (number name)))
  (number -1 :type fixnum)
  (name "" :type string)
  (generation *process-generation* :type fixnum)
  (input-p nil :type boolean)
  (output-p nil :type boolean)
  (element-type 'character)
  ;; The octets in a byte, or NIL for a stream that has only characters.
  (byte-size nil :type (or null index))
  (signed-p nil :type boolean)
  (encoding :utf-8 :type encoding)
  (replacement nil :type (or null character))
  (line-buffered-p nil :type boolean)
  (state nil :type (member nil :reading :writing))
  ;; Reading takes the octets from INDEX to LIMIT. Writing has put those below INDEX, and sent those below LIMIT.
  (octets (%make-vector 6 0) :type octet-buffer)
  (octet-index 0 :type index)
  (octet-limit 0 :type index)
  ;; When the input window holds a stand-in for malformed octets, their number.
  (malformed-length nil :type (or null index))
  ;; True when LISTEN met an end of file, which a terminal reports only once.
  (pending-end-p nil :type boolean)
  ;; True for a stream of the process whose reader has gone. Its output is dropped.
  (abandoned-p nil :type boolean)
  ;; What signals a failed transfer, if not a SIMPLE-STREAM-ERROR. It takes the action and the error number.
  (failure-function nil :type (or null function))
  ;; What its output operations hold, if threads share it. Its output limit then stays 0.
  (lock nil :type (or null lock))
  (tally (make-column-tally) :type column-tally))

(defmacro with-descriptor-lock ((stream) &body body)
  `(let ((guard (descriptor-lock ,stream)))
     (flet ((operate () ,@body))
       (if guard
           (with-recursive-lock (guard) (operate))
           (operate)))))

(defun configure-descriptor-stream (stream input-p output-p element-type external-format)
  "Set what STREAM transfers. ELEMENT-TYPE is CHARACTER, a byte type of whole octets, or :DEFAULT for both
characters and octets."
  (setf (descriptor-input-p stream) input-p
        (descriptor-output-p stream) output-p
        (values (descriptor-encoding stream) (descriptor-replacement stream))
        (parse-external-format external-format))
  (if (consp element-type)
      (setf (descriptor-element-type stream) element-type
            (descriptor-signed-p stream) (eq (first element-type) 'signed-byte)
            (descriptor-byte-size stream) (ash (second element-type) -3))
      (progn (setf (descriptor-byte-size stream) (and (eq element-type :default) 1))
             (when input-p
               (setf (%stream-read-char-function stream) #'descriptor-read-char))
             (when output-p
               (setf (%stream-write-char-function stream) #'descriptor-write-char
                     (%stream-write-string-function stream) #'descriptor-write-string))))
  stream)

(defun descriptor-live-p (stream)
  (and (%stream-open-p stream) (eql (descriptor-generation stream) *process-generation*)))

(defun live-descriptor (stream)
  (if (descriptor-live-p stream)
      (descriptor-number stream)
      (closed-stream-error stream)))

(defun descriptor-error (stream action result)
  (when (descriptor-failure-function stream)
    (funcall (descriptor-failure-function stream) action (- result)))
  (error 'simple-stream-error
         :stream stream :format-control "Cannot ~A ~A: ~A."
         :format-arguments (list action (descriptor-name stream) (%os-error-message (- result)))))

(defun reset-descriptor-buffers (stream state)
  "Forget what STREAM has buffered, and get it ready for STATE."
  (declare (type descriptor-stream stream))
  (when (and state (zerop (length (descriptor-octets stream))))
    (setf (descriptor-octets stream) (%make-vector 6 +octet-buffer-size+)))
  (setf (descriptor-state stream) state
        (descriptor-octet-index stream) 0
        (descriptor-octet-limit stream) 0
        (descriptor-pending-end-p stream) nil
        (%stream-input-index stream) 0
        (%stream-input-limit stream) 0
        (%stream-output-index stream) 0
        (%stream-output-limit stream) 0
        (column-tally-index (descriptor-tally stream)) 0))

(defun copy-octets (to to-start from from-start count)
  (declare (type octet-buffer to from))
  (check-buffer-room to to-start count)
  (check-buffer-room from from-start count)
  (%vector-copy to to-start from from-start count))

(defun release-descriptor-buffers (stream)
  (reset-descriptor-buffers stream nil)
  (setf (descriptor-octets stream) (%make-vector 6 0)
        (%stream-input-window stream) (empty-character-buffer)
        (%stream-output-window stream) (empty-character-buffer)))

;;; Output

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
        (t (%os-write descriptor octets start end))))

(defun transfer-retryable-p (stream result writing-p)
  "Return true if a transfer that failed with RESULT should be tried again. Whoever shares a stream of the
process may have made it non-blocking, and then this waits."
  (or (= result (- +interrupted+))
      (and (= result (- +would-block+)) (process-stream-p stream)
           (%os-await (descriptor-number stream) writing-p -1))))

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
      (check-buffer-room octets index (* count +longest-encoding+))
      (setf (column-tally-index tally) 0
            (descriptor-octet-index stream)
            (encode-characters (descriptor-encoding stream) window 0 count octets index (process-stream-p stream)))))
  (%run-any-interrupts))

(defun keep-room-for-window (stream)
  (when (> (descriptor-octet-index stream) (- +octet-buffer-size+ (* +window-size+ +longest-encoding+)))
    (drain-octets stream)))

(defun flush-descriptor-stream (stream)
  (with-descriptor-lock (stream)
    (when (eq (descriptor-state stream) :writing)
      (encode-output-window stream)
      (drain-octets stream))))

(defun begin-writing (stream)
  (declare (type descriptor-stream stream))
  (unless (eq (descriptor-state stream) :writing)
    (let ((descriptor (live-descriptor stream)))
      (when (eq (descriptor-state stream) :reading)
        (%os-seek descriptor (- (unread-octet-count stream)) 1))
      (reset-descriptor-buffers stream :writing))))

(defun prepare-output-window (stream)
  "Leave room in the output window. Return true if writers may use it freely, which they may not when each
character needs a look."
  (declare (type descriptor-stream stream))
  (begin-writing stream)
  (cond ((zerop (length (%stream-output-window stream)))
         (setf (%stream-output-window stream) (make-string +window-size+)))
        ((= (%stream-output-index stream) +window-size+)
         (encode-output-window stream)))
  (when (and (eq (descriptor-encoding stream) :utf-8) (not (descriptor-line-buffered-p stream)))
    (setf (%stream-output-limit stream) (if (descriptor-lock stream) 0 +window-size+))))

(defun encodable-character (stream char)
  "Return CHAR, or what to write in its place if the encoding of STREAM lacks it."
  (let ((limit (encoding-code-limit (descriptor-encoding stream)))
        (replacement (descriptor-replacement stream)))
    (cond ((< (char-code char) limit) char)
          ((and replacement (< (char-code replacement) limit)) replacement)
          (t (encodable-character
              stream
              (restart-case (error 'stream-encoding-error :stream stream :character char)
                (use-value (other) :report "Write another character instead." other)))))))

(defun descriptor-write-char (stream char)
  (declare (type descriptor-stream stream))
  (let ((char (encodable-character stream char)))
    (prepare-output-window stream)
    (setf (schar (%stream-output-window stream) (%stream-output-index stream)) char)
    (incf (%stream-output-index stream))
    (when (and (char= char #\Newline) (descriptor-line-buffered-p stream))
      (flush-descriptor-stream stream))))

(defun descriptor-write-string (stream string start end)
  (declare (type descriptor-stream stream) (type index start end))
  (loop while (< start end)
        do (unless (prepare-output-window stream)
             (return (write-string-by-characters stream string start end)))
           (let* ((index (%stream-output-index stream))
                  (count (min (- end start) (- +window-size+ index))))
             (copy-into-window (%stream-output-window stream) index string start (+ start count))
             (incf (%stream-output-index stream) count)
             (incf start count))))

(define-inline begin-writing-octets (stream)
  (unless (eq (descriptor-state stream) :writing)
    (begin-writing stream))
  (when (plusp (%stream-output-index stream))
    (encode-output-window stream)))

(define-inline write-octet (stream octet)
  (declare (type descriptor-stream stream))
  (begin-writing-octets stream)
  (when (= (descriptor-octet-index stream) +octet-buffer-size+)
    (drain-octets stream))
  (setf (aref (descriptor-octets stream) (descriptor-octet-index stream)) octet)
  (incf (descriptor-octet-index stream)))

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
               (send-octets stream octets start end))))))

(defun descriptor-write-byte (stream byte)
  "Write BYTE, with its least significant octet first."
  (declare (type descriptor-stream stream))
  (let ((size (descriptor-byte-size stream))
        (signed-p (descriptor-signed-p stream)))
    (cond ((not (and size (descriptor-output-p stream)))
           (refuse-stream-operation stream "binary output"))
          ((and (eql size 1) (not signed-p) (typep byte '(unsigned-byte 8)))
           (write-octet stream byte))
          ((and (integerp byte)
                (if signed-p
                    (< (integer-length byte) (* 8 size))
                    (and (>= byte 0) (<= (integer-length byte) (* 8 size)))))
           (dotimes (position size)
             (write-octet stream (ldb (byte 8 (* 8 position)) byte))))
          (t (%type-error byte (list (if signed-p 'signed-byte 'unsigned-byte) (* 8 size)))))))

;;; Input

(defun begin-reading (stream)
  (declare (type descriptor-stream stream))
  (unless (eq (descriptor-state stream) :reading)
    (live-descriptor stream)
    (flush-descriptor-stream stream)
    (reset-descriptor-buffers stream :reading)))

(defun receive-octets (stream octets start end)
  "Read into part of OCTETS. Return the number of octets, which is 0 at the end of the file."
  (check-buffer-room octets start (- end start))
  (when (eq stream *stdin*)
    (flush-descriptor-stream *stdout*)
    (flush-descriptor-stream *stderr*))
  (if (shiftf (descriptor-pending-end-p stream) nil)
      0
      (loop (let ((result (%os-read (live-descriptor stream) octets start end)))
              (cond ((>= result 0) (return result))
                    ((not (transfer-retryable-p stream result nil)) (descriptor-error stream "read from" result)))))))

(defun refill-octets (stream)
  "Read more octets after those not yet used. Return false at the end of the file."
  (declare (type descriptor-stream stream))
  (let* ((octets (descriptor-octets stream))
         ;; The octets of the last character stay, because it may be put back.
         (dropped (max 0 (- (descriptor-octet-index stream) +longest-encoding+)))
         (kept (- (descriptor-octet-limit stream) dropped)))
    (copy-octets octets 0 octets dropped kept)
    (decf (descriptor-octet-index stream) dropped)
    (setf (descriptor-octet-limit stream) kept)
    (let ((count (receive-octets stream octets kept +octet-buffer-size+)))
      (incf (descriptor-octet-limit stream) count)
      (plusp count))))

(defun window-octet-count (stream)
  "Return the number of octets behind the unread characters of the input window."
  (let ((index (%stream-input-index stream))
        (limit (%stream-input-limit stream)))
    (cond ((>= index limit) 0)
          ((descriptor-malformed-length stream))
          (t (encoded-length (descriptor-encoding stream) (%stream-input-window stream) index limit)))))

(defun unread-octet-count (stream)
  (+ (window-octet-count stream) (- (descriptor-octet-limit stream) (descriptor-octet-index stream))))

(defun skip-malformed-octets (stream length)
  "Pass over LENGTH octets that are no character. Return the character to read in their place, or NIL."
  (let* ((start (descriptor-octet-index stream))
         (octets (loop for index from start below (+ start length) collect (aref (descriptor-octets stream) index))))
    (incf (descriptor-octet-index stream) length)
    (or (descriptor-replacement stream)
        (restart-case (error 'stream-decoding-error :stream stream :octets octets)
          (continue () :report "Skip these octets." nil)
          (use-value (char) :report "Read a given character instead." char)))))

(defun descriptor-read-char (stream)
  (declare (type descriptor-stream stream))
  (begin-reading stream)
  (when (zerop (length (%stream-input-window stream)))
    (setf (%stream-input-window stream) (make-string +window-size+)))
  (let ((window (%stream-input-window stream))
        (encoding (descriptor-encoding stream))
        (octets (descriptor-octets stream)))
    (flet ((take-first (count malformed-length)
             (setf (descriptor-malformed-length stream) malformed-length
                   (%stream-input-index stream) 1
                   (%stream-input-limit stream) count)
             (return-from descriptor-read-char (schar window 0))))
      (loop (let ((limit (descriptor-octet-limit stream)))
              (check-buffer-room octets 0 limit)
              (multiple-value-bind (count index)
                  (decode-characters encoding octets (descriptor-octet-index stream) limit window)
                (setf (descriptor-octet-index stream) index)
                (cond ((plusp count) (take-first count nil))
                      ((= index limit) (unless (refill-octets stream) (return nil)))
                      (t (multiple-value-bind (problem length) (decode-sequence encoding octets index limit)
                           (unless (and (eq problem :incomplete) (refill-octets stream))
                             (let ((char (skip-malformed-octets stream length)))
                               (when char
                                 (setf (schar window 0) char)
                                 (take-first 1 length)))))))))))))

(defun input-buffered-p (stream)
  "Return true if the next element of STREAM can be read with no system call."
  (let ((index (descriptor-octet-index stream))
        (limit (descriptor-octet-limit stream))
        (octets (descriptor-octets stream)))
    (or (< (%stream-input-index stream) (%stream-input-limit stream))
        (if (eq (descriptor-element-type stream) 'character)
            (and (< index limit)
                 (or (< (aref octets index) #x80)
                     (not (eq (decode-sequence (descriptor-encoding stream) octets index limit) :incomplete))))
            (<= (+ index (descriptor-byte-size stream)) limit)))))

(defun descriptor-listen (stream)
  (begin-reading stream)
  (loop (cond ((input-buffered-p stream) (return t))
              ((descriptor-pending-end-p stream) (return :eof))
              ((not (%os-input-ready-p (live-descriptor stream))) (return nil))
              ((not (refill-octets stream))
               (setf (descriptor-pending-end-p stream) (%terminal-p (descriptor-number stream)))
               (return :eof)))))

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
                        (if (zerop count) (return) (incf start count)))))))
  start)

(defun read-wide-byte (stream size)
  "Read a byte of SIZE octets, the least significant first. Return NIL if the file ends before it does."
  (let ((byte (loop for position from 0 below size
                    sum (ash (or (read-octet stream) (return-from read-wide-byte nil)) (* 8 position)))))
    (if (and (descriptor-signed-p stream) (logbitp (1- (* 8 size)) byte))
        (- byte (ash 1 (* 8 size)))
        byte)))

(defun descriptor-read-byte (stream)
  (declare (type descriptor-stream stream))
  (let ((size (descriptor-byte-size stream)))
    (unless (and size (descriptor-input-p stream))
      (refuse-stream-operation stream "binary input"))
    (if (and (= size 1) (not (descriptor-signed-p stream)))
        (read-octet stream)
        (read-wide-byte stream size))))

;;; Positions, closing and the other operations

(defun descriptor-position (stream)
  (when (eq (descriptor-state stream) :writing)
    (encode-output-window stream))
  (let ((offset (%os-seek (live-descriptor stream) 0 1)))
    (unless (minusp offset)
      (values (floor (if (eq (descriptor-state stream) :writing)
                         (+ offset (- (descriptor-octet-index stream) (descriptor-octet-limit stream)))
                         (- offset (unread-octet-count stream)))
                     (or (descriptor-byte-size stream) 1))))))

(defun set-descriptor-position (stream position)
  (flush-descriptor-stream stream)
  (let ((offset (if (eq position :end) 0 (* position (or (descriptor-byte-size stream) 1)))))
    (when (and (typep offset 'fixnum)
               (>= (%os-seek (live-descriptor stream) offset (if (eq position :end) 2 0)) 0))
      (reset-descriptor-buffers stream nil)
      t)))

(defun close-descriptor-stream (stream abort)
  "Close STREAM, even if its last output cannot be written."
  (let ((live-p (descriptor-live-p stream))
        (result 0))
    (unwind-protect (when (and live-p (not abort))
                      (flush-descriptor-stream stream))
      (release-descriptor-buffers stream)
      (mark-stream-closed stream)
      (when live-p
        (setf result (%os-close (descriptor-number stream)))))
    (or abort (>= result 0) (descriptor-error stream "close" result))))

(defun discard-typed-input (stream)
  (when (and (descriptor-input-p stream) (%terminal-p (live-descriptor stream)))
    (loop do (reset-descriptor-buffers stream :reading)
          while (eq (descriptor-listen stream) t))))

(defun descriptor-control (stream operation argument)
  (declare (type descriptor-stream stream))
  (case operation
    (:read-byte (descriptor-read-byte stream))
    (:write-byte (descriptor-write-byte stream argument))
    (:column (tally-column (descriptor-tally stream) stream))
    ((:force-output :finish-output) (live-descriptor stream) (flush-descriptor-stream stream))
    (:input-p (descriptor-input-p stream))
    (:output-p (descriptor-output-p stream))
    (:element-type (descriptor-element-type stream))
    (:external-format (if (descriptor-replacement stream)
                          (list (descriptor-encoding stream) :replacement (descriptor-replacement stream))
                          (descriptor-encoding stream)))
    (:interactive-p (and (descriptor-live-p stream) (%terminal-p (descriptor-number stream))))
    (:listen (if (descriptor-input-p stream)
                 (descriptor-listen stream)
                 (refuse-stream-operation stream "input")))
    (:unread-char (live-descriptor stream) (nothing-to-unread-error stream))
    (:clear-input (discard-typed-input stream))
    (:position (descriptor-position stream))
    (:set-position (set-descriptor-position stream argument))
    (:file-string-length (encoded-length (descriptor-encoding stream) argument 0 (length argument)))
    (:close (close-descriptor-stream stream argument))
    (t (default-stream-control stream operation argument))))
