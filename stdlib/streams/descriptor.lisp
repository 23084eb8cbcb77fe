;;;; Streams (chapter 21): buffered streams on file descriptors.
;;;;
;;;; A stream is either reading or writing, and settles its buffers when it changes from one to the other. Each step
;;;; of a transfer is recorded by stores that have no poll between them, so an interrupt that unwinds finds it whole.

(in-package "FUNCL-INTERNALS")

(defconstant +octet-buffer-size+ 16384)
(defconstant +window-size+ 2048)

;;; Linux error numbers. A system-call primitive returns one negated.
(defconstant +no-such-file+ 2)
(defconstant +interrupted+ 4)
(defconstant +would-block+ 11)
(defconstant +file-exists+ 17)
(defconstant +not-a-directory+ 20)
(defconstant +is-a-directory+ 21)
(defconstant +broken-pipe+ 32)
(defconstant +timed-out+ 110)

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

(defstruct (descriptor-stream (:include system-stream (control-function #'descriptor-control))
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
  ;; The kind of vector whose elements are laid out as its bytes are, if there is one.
  (byte-kind nil :type (or null vector-kind))
  ;; NIL for a standard stream, so that a program which only writes to those needs no format.
  (given-format nil :type (or null text-format))
  ;; True if a byte order mark may have to be read or written before the next character.
  (mark-pending-p nil :type boolean)
  (line-buffered-p nil :type boolean)
  ;; True if it sends bytes as soon as it gets them.
  (unbuffered-p nil :type boolean)
  (state nil :type (member nil :reading :writing))
  ;; Reading takes the octets from INDEX to LIMIT. Writing has put those below INDEX, and sent those below LIMIT.
  (octets (%make-vector +octet-kind+ 0) :type octet-buffer)
  (octet-index 0 :type index)
  (octet-limit 0 :type index)
  ;; The number of octets behind each character of the input window, or NIL if those are its UTF-8.
  (widths nil :type (or null octet-buffer))
  ;; So many octets lie behind the input window from that index on.
  (measured-index 0 :type index)
  (measured-octets 0 :type index)
  ;; Input that was read ahead, while a stream that cannot seek back to it is writing.
  (held-octets nil :type (or null octet-buffer))
  (seekable :unknown :type (member :unknown t nil))
  ;; So many lines end in so many octets of the input. If it cannot seek, those are all that have left the buffer.
  (counted-lines 0 :type index)
  (counted-octets 0 :type index)
  ;; True when LISTEN met an end of file, which a terminal reports only once.
  (pending-end-p nil :type boolean)
  ;; True for a stream of the process whose reader has gone. Its output is dropped.
  (abandoned-p nil :type boolean)
  ;; True once another program has been given its input to read.
  (lent-p nil :type boolean)
  ;; True if it waits where a non-blocking descriptor refuses to. For a socket that refusal means a timeout.
  (patient-p nil :type boolean)
  ;; The seconds that one read may wait, or NIL.
  (timeout nil :type (or null (real 0)))
  ;; What signals a failed transfer, if not a SIMPLE-STREAM-ERROR. It takes the action and the error number.
  (failure-function nil :type (or null function))
  ;; What takes the place of %OS-READ or %OS-WRITE, if anything. It takes the stream for their descriptor.
  (transfer-function nil :type (or null function))
  ;; What its output operations hold, if threads share it. Its output limit then stays 0.
  (lock nil :type (or null lock))
  (tally (make-column-tally) :type column-tally))

(define-inline descriptor-text-format (stream)
  (or (descriptor-given-format stream) (the text-format *lenient-utf-8*)))

(defmacro with-descriptor-lock ((stream) &body body)
  `(let ((guard (descriptor-lock ,stream)))
     (flet ((operate () ,@body))
       (if guard
           (with-recursive-lock (guard) (operate))
           (operate)))))

(defun enable-descriptor-transfers (stream input-p output-p element-type)
  "Set what STREAM transfers, with text in UTF-8. ELEMENT-TYPE is CHARACTER, a byte type of whole octets, or :DEFAULT
for both characters and octets."
  (setf (descriptor-input-p stream) input-p
        (descriptor-output-p stream) output-p)
  (if (consp element-type)
      (setf (descriptor-element-type stream) element-type
            (descriptor-signed-p stream) (eq (first element-type) 'signed-byte)
            (descriptor-byte-size stream) (ash (second element-type) -3)
            (descriptor-byte-kind stream) (%standard-element-type-kind element-type))
      (progn (setf (descriptor-byte-size stream) (and (eq element-type :default) 1)
                   (descriptor-byte-kind stream) (and (eq element-type :default) +octet-kind+))
             (when input-p
               (setf (%stream-read-char-function stream) #'descriptor-read-char))
             (when output-p
               (setf (%stream-write-char-function stream) #'descriptor-write-char
                     (%stream-write-string-function stream) #'descriptor-write-string)))))

(defun configure-descriptor-stream (stream input-p output-p element-type external-format)
  "Do ENABLE-DESCRIPTOR-TRANSFERS, with text in EXTERNAL-FORMAT. Return STREAM."
  (let ((text-format (parse-external-format external-format)))
    (enable-descriptor-transfers stream input-p output-p element-type)
    (setf (descriptor-given-format stream) text-format
          (descriptor-mark-pending-p stream) (and (text-format-mark text-format) t))
    (when (and output-p (atom element-type) (not (plain-utf-8-p text-format)))
      (setf (%stream-write-char-function stream) #'write-encoded-char
            (%stream-write-string-function stream) #'write-encoded-string))
    stream))

(defun descriptor-live-p (stream)
  (and (%stream-open-p stream) (eql (descriptor-generation stream) *process-generation*)))

(defun live-descriptor (stream)
  (cond ((descriptor-live-p stream) (descriptor-number stream))
        ((%stream-open-p stream)
         (error 'simple-stream-error
                :stream stream :format-arguments (list stream)
                :format-control "~S was opened by the process that built this program. Open it when the program runs."))
        (t (closed-stream-error stream))))

(defun descriptor-seekable-p (stream)
  (when (eq (descriptor-seekable stream) :unknown)
    (setf (descriptor-seekable stream) (>= (%os-seek (live-descriptor stream) 0 1) 0)))
  (descriptor-seekable stream))

(defun signal-stream-failure (stream name action number)
  (error (cond ((= number +broken-pipe+) 'broken-pipe)
               ((or (= number +timed-out+) (= number +would-block+)) 'io-timeout)
               (t 'simple-stream-error))
         :stream stream :format-control "Cannot ~A ~A: ~A."
         :format-arguments (list action name (%os-error-message number))))

(defun descriptor-error (stream action result)
  (when (descriptor-failure-function stream)
    (funcall (descriptor-failure-function stream) action (- result)))
  (signal-stream-failure stream (descriptor-name stream) action (- result)))

(defun wait-milliseconds (deadline)
  "Return the argument of poll(2) for a wait that ends at DEADLINE."
  (let ((microseconds (%wait-length deadline)))
    (if microseconds (min (ceiling microseconds 1000) #x7FFFFFFF) -1)))

(defun await-descriptor (descriptor writing-p timeout)
  "Wait until a transfer on DESCRIPTOR would return at once. Return false if TIMEOUT seconds pass first."
  (declare (type fixnum descriptor))
  (loop with deadline = (%deadline timeout)
        for result = (%os-await descriptor writing-p 0)
          then (%os-await descriptor writing-p (wait-milliseconds deadline))
        unless (member result (list 0 (- +interrupted+)))
          return t
        until (and deadline (>= (%os-clock 1) deadline))))

(defun reset-descriptor-buffers (stream state)
  "Forget what STREAM has buffered, and get it ready for STATE."
  (declare (type descriptor-stream stream))
  (when (and state (zerop (length (descriptor-octets stream))))
    (setf (descriptor-octets stream) (%make-vector +octet-kind+ +octet-buffer-size+)))
  (setf (descriptor-state stream) state
        (descriptor-octet-index stream) 0
        (descriptor-octet-limit stream) 0
        (descriptor-pending-end-p stream) nil
        (%stream-input-index stream) 0
        (%stream-input-limit stream) 0
        (%stream-output-index stream) 0
        (%stream-output-limit stream) 0
        (column-tally-index (descriptor-tally stream)) 0))

(define-inline copy-octets (to to-start from from-start count)
  (declare (type octet-buffer to from))
  (check-buffer-room to to-start count)
  (check-buffer-room from from-start count)
  (%vector-copy to to-start from from-start count))

(defun release-descriptor-buffers (stream)
  (reset-descriptor-buffers stream nil)
  (setf (descriptor-octets stream) (%make-vector +octet-kind+ 0)
        (%stream-input-window stream) (empty-character-buffer)
        (%stream-output-window stream) (empty-character-buffer)))

;;; Positions, closing and the other operations

(defun descriptor-octet-position (stream)
  "Return the offset in its file of the next octet of STREAM, or NIL if it has none."
  (when (eq (descriptor-state stream) :writing)
    (encode-output-window stream))
  (let ((offset (%os-seek (live-descriptor stream) 0 1)))
    (cond ((minusp offset) nil)
          ((eq (descriptor-state stream) :writing)
           (+ offset (- (descriptor-octet-index stream) (descriptor-octet-limit stream))))
          (t (- offset (unread-octet-count stream))))))

(defun descriptor-position (stream)
  (let ((offset (descriptor-octet-position stream)))
    (and offset (values (floor offset (or (descriptor-byte-size stream) 1))))))

(defun set-descriptor-position (stream position)
  (flush-descriptor-stream stream)
  (let ((offset (if (eq position :end) 0 (* position (or (descriptor-byte-size stream) 1)))))
    (when (typep offset 'fixnum)
      (let ((descriptor (live-descriptor stream)))
        (without-interrupts
          (when (>= (%os-seek descriptor offset (if (eq position :end) 2 0)) 0)
            (reset-descriptor-buffers stream nil)
            (setf (descriptor-mark-pending-p stream) (and (text-format-mark (descriptor-text-format stream)) t)
                  (descriptor-counted-octets stream) 0
                  (descriptor-counted-lines stream) 0)
            t))))))

(defun close-descriptor-stream (stream abort)
  "Close STREAM, even if its last output cannot be written. Of threads that race to do so, one closes the descriptor."
  (let ((result 0))
    (unwind-protect (when (and (not abort) (descriptor-live-p stream))
                      (flush-descriptor-stream stream))
      (let* ((*interrupts-enabled* nil)
             (open-p (atomic-exchange (%stream-open-p stream) nil)))
        (release-descriptor-buffers stream)
        (mark-stream-closed stream)
        (when (and open-p (eql (descriptor-generation stream) *process-generation*))
          (setf result (%os-close (descriptor-number stream)))))
      (%run-any-interrupts))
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
    (:external-format (if (descriptor-given-format stream)
                          (text-format-designator (descriptor-given-format stream))
                          (list :utf-8 :replacement (code-char +replacement-code+))))
    (:interactive-p (and (descriptor-live-p stream) (%terminal-p (descriptor-number stream))))
    (:listen (if (descriptor-input-p stream)
                 (descriptor-listen stream)
                 (refuse-stream-operation stream "input")))
    (:unread-char (live-descriptor stream) (nothing-to-unread-error stream))
    (:clear-input (discard-typed-input stream))
    (:position (descriptor-position stream))
    (:set-position (set-descriptor-position stream argument))
    (:file-string-length (descriptor-string-length stream argument))
    (:close (close-descriptor-stream stream argument))
    (t (default-stream-control stream operation argument))))
