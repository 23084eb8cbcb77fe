;;;; Streams (chapter 21): the structure behind every built-in stream, and the dispatch of each basic
;;;; operation to it or to the Gray protocol.
;;;;
;;;; A stream may offer two windows of characters. Reading takes the next character of the input window
;;;; and writing stores into the output window, with no call. The function slots run only when a window
;;;; is used up, and always for a stream that has none.

(in-package "FUNCL-INTERNALS")

(defvar *standard-input*)
(defvar *standard-output*)
(defvar *error-output*)
(defvar *trace-output*)
(defvar *terminal-io*)
(defvar *query-io*)
(defvar *debug-io*)

(defmacro empty-character-buffer ()
  (%make-vector +character-kind+ 0))

(defstruct (built-in-stream (:conc-name %stream-) (:constructor nil) (:copier nil) (:predicate nil))
  (input-window (empty-character-buffer) :type character-buffer)
  (input-index 0 :type index)
  (input-limit 0 :type index)
  (output-window (empty-character-buffer) :type character-buffer)
  (output-index 0 :type index)
  (output-limit 0 :type index)
  ;; (stream) => the next character, or NIL at the end.
  (read-char-function #'refuse-character-input :type function)
  ;; (stream character)
  (write-char-function #'refuse-character-output :type function)
  ;; (stream simple-string start end), with valid bounds.
  (write-string-function #'write-string-by-characters :type function)
  ;; (stream operation argument), for the rest: see DEFAULT-STREAM-CONTROL.
  (control-function #'default-stream-control :type function)
  (open-p t :type boolean))

(defstruct (system-stream (:include built-in-stream) (:constructor nil) (:copier nil) (:predicate nil))
  "A stream on a descriptor of the system: a file, a pipe, a socket or a standard stream.")

(defun default-stream-control (stream operation argument)
  "Do OPERATION for a stream with no behaviour of its own. A control function ends by calling this."
  (declare (type built-in-stream stream))
  (ecase operation
    (:input-p (not (eq (%stream-read-char-function stream) #'refuse-character-input)))
    (:output-p (not (eq (%stream-write-char-function stream) #'refuse-character-output)))
    (:element-type 'character)
    (:external-format :default)
    ;; ARGUMENT is the character.
    (:unread-char (refuse-stream-operation stream "character input"))
    ;; The next character or NIL, left in place.
    (:peek-char (peek-by-reading stream))
    ;; True if input is ready, :EOF at the end, NIL if reading would wait.
    (:listen (refuse-stream-operation stream "input"))
    ;; The next byte, or NIL at the end.
    (:read-byte (refuse-stream-operation stream "binary input"))
    ;; ARGUMENT is the byte.
    (:write-byte (refuse-stream-operation stream "binary output"))
    (:file-length (error 'type-error :datum stream :expected-type 'file-stream))
    ;; ARGUMENT is a string.
    (:file-string-length (length argument))
    ;; ARGUMENT is true to abort.
    (:close (mark-stream-closed stream))
    ;; The ARGUMENT of :SET-POSITION is an integer or :END.
    ((:column :line-length :interactive-p :position :set-position
      :clear-input :clear-output :force-output :finish-output)
     nil)))

(defun peek-by-reading (stream)
  (let ((char (%read-char stream)))
    (when char
      (%unread-char char stream))
    char))

;;; Streams that cannot do what is asked

(defun closed-stream-error (stream)
  (error 'simple-stream-error :stream stream :format-control "~S is closed."
                              :format-arguments (list stream)))

(defun refuse-stream-operation (stream capability)
  (if (%stream-open-p stream)
      (error 'unsuitable-stream :datum stream :expected-type `(not (eql ,stream))
                                :stream stream :capability capability)
      (closed-stream-error stream)))

(defun refuse-character-input (stream)
  (refuse-stream-operation stream "character input"))

(defun refuse-character-output (stream char)
  (declare (ignore char))
  (refuse-stream-operation stream "character output"))

(defun mark-stream-closed (stream)
  "Empty the windows of STREAM, and make it refuse the transfers that it used to accept."
  (declare (type built-in-stream stream))
  (setf (%stream-open-p stream) nil
        (%stream-input-index stream) 0
        (%stream-input-limit stream) 0
        (%stream-output-limit stream) 0
        (%stream-write-string-function stream) #'write-string-by-characters)
  (unless (eq (%stream-read-char-function stream) #'refuse-character-input)
    (setf (%stream-read-char-function stream) #'closed-stream-error))
  (unless (eq (%stream-write-char-function stream) #'refuse-character-output)
    (setf (%stream-write-char-function stream) #'write-char-to-closed-stream))
  t)

(defun write-char-to-closed-stream (stream char)
  (declare (ignore char))
  (closed-stream-error stream))

;;; Designators

(defun streamp (object)
  "Return true if OBJECT is a stream."
  (or (typep object 'built-in-stream)
      (and (typep object '%instance) (%library-class-typep object 'stream))))

(defun check-stream (object)
  (if (streamp object)
      object
      (%type-error object 'stream)))

(declaim (%slow-path resolve-stream-designator))
(defun resolve-stream-designator (designator default)
  (cond ((null designator) (check-stream default))
        ((eq designator t) (check-stream *terminal-io*))
        ((streamp designator) designator)
        (t (%type-error designator '(or stream boolean)))))

(define-inline %output-stream (designator)
  "Return the stream that an output stream designator denotes."
  (let ((stream (or designator *standard-output*)))
    (if (typep stream 'built-in-stream)
        stream
        (resolve-stream-designator designator *standard-output*))))

(define-inline %input-stream (designator)
  "Return the stream that an input stream designator denotes."
  (let ((stream (or designator *standard-input*)))
    (if (typep stream 'built-in-stream)
        stream
        (resolve-stream-designator designator *standard-input*))))

;;; The basic operations. Each takes a stream of any kind, not a designator.

(defun %stream-control (stream operation &optional argument)
  "Do one of the operations that DEFAULT-STREAM-CONTROL lists."
  (if (typep stream 'built-in-stream)
      (funcall (%stream-control-function stream) stream operation argument)
      (gray-stream-control (check-stream stream) operation argument)))

(defun read-char-past-window (stream)
  (if (typep stream 'built-in-stream)
      (funcall (%stream-read-char-function stream) stream)
      (let ((char (stream-read-char stream)))
        (if (eq char :eof) nil (the character char)))))

(defmacro if-in-window ((window index) (stream window-reader index-reader limit-reader) then else)
  "Evaluate THEN if STREAM has a next place in a window, with that bound to WINDOW and INDEX."
  `(block in-window
     (when (typep ,stream 'built-in-stream)
       (let ((,window (,window-reader ,stream))
             (,index (,index-reader ,stream)))
         (when (and (< ,index (,limit-reader ,stream)) (< ,index (%vector-length ,window)))
           (return-from in-window ,then))))
     ,else))

(define-inline %read-char (stream)
  "Return the next character of STREAM, or NIL at its end."
  (if-in-window (window index) (stream %stream-input-window %stream-input-index %stream-input-limit)
    (progn (setf (%stream-input-index stream) (%truly-the index (1+ index)))
           (%vector-ref window index))
    (%truly-the (or character null) (read-char-past-window stream))))

(define-inline %unread-char (char stream)
  "Put back CHAR, the character that was last read from STREAM."
  (if (and (typep stream 'built-in-stream) (> (%stream-input-index stream) 0))
      (decf (%stream-input-index stream))
      (%stream-control stream :unread-char char))
  nil)

(defun peek-char-past-window (stream)
  (%stream-control stream :peek-char))

(define-inline %peek-char (stream)
  "Return the next character of STREAM and leave it there, or return NIL at the end."
  (if-in-window (window index) (stream %stream-input-window %stream-input-index %stream-input-limit)
    (%vector-ref window index)
    (the (or character null) (values (peek-char-past-window stream)))))

(defun write-char-past-window (char stream)
  (if (typep stream 'built-in-stream)
      (funcall (%stream-write-char-function stream) stream char)
      (stream-write-char stream char)))

(define-inline %write-char (char stream)
  "Write CHAR to STREAM."
  (declare (type character char))
  (if-in-window (window index) (stream %stream-output-window %stream-output-index %stream-output-limit)
    (setf (%vector-ref window index) char
          (%stream-output-index stream) (%truly-the index (1+ index)))
    (write-char-past-window char stream))
  char)

(define-inline %copy-into-window (window index string start end)
  "Copy part of the simple STRING to INDEX in WINDOW. The bounds are valid."
  (declare (optimize (safety 0)) (type character-buffer window) (type index index start end))
  (check-buffer-room window index (- end start))
  (macrolet ((copy-each (type)
               `(do ((from start (1+ from))
                     (to index (1+ to)))
                    ((>= from end))
                  (declare (type index from to))
                  (setf (%vector-ref window to) (%vector-ref (the ,type string) from)))))
    (typecase string
      (character-buffer (if (>= (- end start) +short-copy+)
                            (%vector-copy window index string start (- end start))
                            (copy-each character-buffer)))
      (simple-base-string (if (> (- end start) +long-scan+)
                              (%copy-ascii window index string start end)
                              (copy-each simple-base-string)))
      ;; A vector of element type NIL is a string too, but has no element to read.
      (t (when (< start end)
           (%general-vector-ref string start))))))

(defun copy-into-window (window index string start end)
  (%copy-into-window window index string start end))

(defun %write-string (string stream &optional (start 0) (end (length string)))
  "Write part of the simple STRING to STREAM. The bounds are valid."
  (declare (type simple-string string) (type index start end))
  (if (typep stream 'built-in-stream)
      (let* ((index (%stream-output-index stream))
             (next (+ index (- end start))))
        (cond ((< next (%stream-output-limit stream))
               (%copy-into-window (%stream-output-window stream) index string start end)
               (setf (%stream-output-index stream) next))
              (t (funcall (%stream-write-string-function stream) stream string start end))))
      (stream-write-string stream string start end))
  string)

(defun write-string-by-characters (stream string start end)
  (declare (type simple-string string) (type index start end))
  (loop for index from start below end
        do (%write-char (schar string index) stream)))

(defun %stream-column (stream)
  "Return the column of the next character written to STREAM, or NIL if it is unknown."
  (values (%stream-control stream :column)))

(defun %stream-line-length (stream)
  "Return the width of the lines of STREAM, or NIL if it is unknown."
  (values (%stream-control stream :line-length)))

;;; Columns of a stream with an output window, counted only when someone asks

(defstruct (column-tally (:constructor make-column-tally ()) (:copier nil) (:predicate nil))
  (index 0 :type index)
  (column 0 :type index))

(define-inline column-after (string start end column)
  "Return the column that writing part of the simple STRING leads to from COLUMN."
  (declare (type index start end column))
  (check-buffer-room string 0 end)
  (let ((newline (and (< start end) (%storage-position #\Newline string start end t))))
    (if newline (- end newline 1) (+ column (max 0 (- end start))))))

(defun tally-column (tally stream)
  "Bring TALLY up to the output index of STREAM, and return the column there."
  (declare (type column-tally tally) (type built-in-stream stream))
  (let* ((end (%stream-output-index stream))
         (column (column-after (%stream-output-window stream) (column-tally-index tally) end
                               (column-tally-column tally))))
    (setf (column-tally-index tally) end
          (column-tally-column tally) column)))
