;;;; Streams (chapter 21): the standard functions that read, write and position any stream.

(in-package "FUNCL-INTERNALS")

(declaim (%slow-path handle-end-of-file))
(defun handle-end-of-file (stream eof-error-p eof-value)
  (if eof-error-p
      (error 'end-of-file :stream stream)
      eof-value))

;;; Character input

(defun read-char-generally (designator eof-error-p eof-value)
  "Do what READ-CHAR does, once the window of a built-in stream has been found empty."
  (if (typep designator 'built-in-stream)
      (or (funcall (%stream-read-char-function designator) designator)
          (handle-end-of-file designator eof-error-p eof-value))
      (let ((stream (%input-stream designator)))
        (or (%read-char stream) (handle-end-of-file stream eof-error-p eof-value)))))

(define-inline read-char (&optional input-stream (eof-error-p t) eof-value recursive-p)
  "Return the next character of INPUT-STREAM."
  (declare (ignore recursive-p))
  (let ((stream (or input-stream *standard-input*)))
    (if-in-window (window index) (stream %stream-input-window %stream-input-index %stream-input-limit)
      (progn (setf (%stream-input-index stream) (%truly-the index (1+ index)))
             (%vector-ref window index))
      (values (read-char-generally input-stream eof-error-p eof-value)))))

(define-inline unread-char (character &optional input-stream)
  "Put CHARACTER, which was the last one read, back on INPUT-STREAM."
  (declare (type character character))
  (%unread-char character (%input-stream input-stream)))

(defun peek-char (&optional peek-type input-stream (eof-error-p t) eof-value recursive-p)
  "Return the next character of INPUT-STREAM and leave it unread. First skip whitespace if PEEK-TYPE is T,
or everything up to PEEK-TYPE if it is a character."
  (declare (type (or boolean character) peek-type) (ignore recursive-p))
  (let ((stream (%input-stream input-stream)))
    (loop (let ((char (%peek-char stream)))
            (cond ((null char) (return (handle-end-of-file stream eof-error-p eof-value)))
                  ((if (eq peek-type t) (%whitespace-p char) (and peek-type (char/= char peek-type)))
                   (%read-char stream))
                  (t (return char)))))))

(define-source-transform peek-char (&whole form &optional peek-type input-stream (eof-error-p t) eof-value)
  (if peek-type
      form
      `((lambda (input-stream eof-error-p eof-value)
          (let ((stream (%input-stream input-stream)))
            (or (%peek-char stream) (handle-end-of-file stream eof-error-p eof-value))))
        ,input-stream ,eof-error-p ,eof-value)))

(define-inline input-status (stream)
  "Return what the operation :LISTEN does."
  (if-in-window (window index) (stream %stream-input-window %stream-input-index %stream-input-limit)
    t
    (%stream-control stream :listen)))

(defun read-char-no-hang (&optional input-stream (eof-error-p t) eof-value recursive-p)
  "Return the next character of INPUT-STREAM, or NIL if that would mean waiting."
  (declare (ignore recursive-p))
  (let* ((stream (%input-stream input-stream))
         (source (underlying-stream stream :input))
         (result (if (typep source 'built-in-stream)
                     (let ((status (input-status source)))
                       (if (eq status t) (or (%read-char source) :eof) status))
                     (stream-read-char-no-hang source))))
    (if (eq result :eof)
        (handle-end-of-file stream eof-error-p eof-value)
        result)))

(defun listen (&optional input-stream)
  "Return true if input can be read from INPUT-STREAM at once."
  (eq (input-status (%input-stream input-stream)) t))

(defun clear-input (&optional input-stream)
  "Discard whatever has been typed ahead on INPUT-STREAM."
  (%stream-control (%input-stream input-stream) :clear-input)
  nil)

(defun read-built-in-line (stream)
  "Return the next line of STREAM, and whether the end of the file ended it."
  (declare (type built-in-stream stream))
  (let ((earlier nil))
    (loop (let* ((window (%stream-input-window stream))
                 (start (%stream-input-index stream))
                 (limit (min (%stream-input-limit stream) (length window)))
                 (end (if (< start limit) (or (%vector-position #\Newline window start limit nil) limit) start)))
            (when (and (< end limit) (null earlier))
              (setf (%stream-input-index stream) (1+ end))
              (return (values (copy-window-part window start end) nil)))
            (unless earlier
              (setf earlier (%make-string-output-stream)))
            (%write-string window earlier start end)
            (setf (%stream-input-index stream) end)
            (let ((char (%read-char stream)))
              (if (or (null char) (char= char #\Newline))
                  (return (values (%take-output-string earlier) (null char)))
                  (%write-char char earlier)))))))

(defun read-line (&optional input-stream (eof-error-p t) eof-value recursive-p)
  "Return the next line of INPUT-STREAM without its newline, and true if it had none."
  (declare (ignore recursive-p))
  (let* ((stream (%input-stream input-stream))
         (source (underlying-stream stream :input)))
    (multiple-value-bind (line missing-newline-p)
        (if (typep source 'built-in-stream) (read-built-in-line source) (stream-read-line source))
      (if (and missing-newline-p (zerop (length line)))
          (values (handle-end-of-file stream eof-error-p eof-value) t)
          (values line missing-newline-p)))))

;;; Character output

(defun write-char-generally (character designator)
  "Do what WRITE-CHAR does, once the window of a built-in stream has been found full."
  (if (typep designator 'built-in-stream)
      (funcall (%stream-write-char-function designator) designator character)
      (%write-char character (%output-stream designator)))
  character)

(defun write-char-to (character stream)
  (declare (type character character))
  (if-in-window (window index) (stream %stream-output-window %stream-output-index %stream-output-limit)
    (progn (setf (%vector-ref window index) character
                 (%stream-output-index stream) (%truly-the index (1+ index)))
           character)
    (write-char-generally character stream)))

(declaim (ftype (function (t t) (values character &optional)) write-char-to))
(define-inline write-char (character &optional output-stream)
  "Write CHARACTER to OUTPUT-STREAM, and return it."
  (write-char-to character (or output-stream *standard-output*)))

(defun write-string-part (string stream start end)
  (declare (type string string))
  (if (and (simple-string-p string) (eql start 0) (null end))
      (%write-string string stream 0 (length string))
      (%with-array-data ((data string) (data-start start) (data-end end))
        (when (< data-start data-end)
          (%write-string data stream data-start data-end))))
  string)

(defun write-string (string &optional output-stream &key (start 0) end)
  "Write the characters of STRING between START and END to OUTPUT-STREAM, and return STRING."
  (write-string-part string (%output-stream output-stream) start end))

(defun write-line (string &optional output-stream &key (start 0) end)
  "Write the characters of STRING between START and END, then a newline. Return STRING."
  (let ((stream (%output-stream output-stream)))
    (write-string-part string stream start end)
    (%write-char #\Newline stream)
    string))

(defun terpri (&optional output-stream)
  "Write a newline to OUTPUT-STREAM."
  (let ((stream (underlying-stream (%output-stream output-stream) :output)))
    (if (typep stream 'built-in-stream)
        (%write-char #\Newline stream)
        (stream-terpri stream))
    nil))

(defun fresh-line (&optional output-stream)
  "Write a newline unless OUTPUT-STREAM is known to be at the start of a line. Return true if it did."
  (let ((stream (underlying-stream (%output-stream output-stream) :output)))
    (cond ((not (typep stream 'built-in-stream)) (values (stream-fresh-line stream)))
          ((eql (%stream-column stream) 0) nil)
          (t (%write-char #\Newline stream) t))))

(defun finish-output (&optional output-stream)
  "Send what OUTPUT-STREAM has buffered to its destination, and wait until it is accepted."
  (%stream-control (%output-stream output-stream) :finish-output)
  nil)

(defun force-output (&optional output-stream)
  "Send what OUTPUT-STREAM has buffered to its destination."
  (%stream-control (%output-stream output-stream) :force-output)
  nil)

(defun clear-output (&optional output-stream)
  "Ask OUTPUT-STREAM to abandon output that is under way."
  (%stream-control (%output-stream output-stream) :clear-output)
  nil)

;;; Bytes

(defun read-byte-past-buffer (stream eof-error-p eof-value)
  (or (if (typep stream 'descriptor-stream)
          (descriptor-read-byte stream)
          (%stream-control stream :read-byte))
      (handle-end-of-file stream eof-error-p eof-value)))

(defun read-byte (stream &optional (eof-error-p t) eof-value)
  "Return the next byte of STREAM."
  (if-octet-buffered (octet stream) octet (read-byte-past-buffer stream eof-error-p eof-value)))

(defun write-byte-past-buffer (byte stream)
  (declare (type integer byte))
  (if (and (typep stream 'descriptor-stream) (not (descriptor-lock stream)))
      (descriptor-write-byte stream byte)
      (%stream-control stream :write-byte byte))
  byte)

(defun write-byte (byte stream)
  "Write BYTE to STREAM, and return it."
  (if (buffer-octet byte stream) byte (write-byte-past-buffer byte stream)))

;;; Sequences

(define-inline transfer-end (sequence start end)
  "Check the bounds of a transfer to or from SEQUENCE, and return its end."
  (declare (type sequence sequence) (type (integer 0) start) (type (or null (integer 0)) end))
  (%vector-end sequence start end))

(define-inline holds-bytes-of-p (sequence stream)
  "Return true if SEQUENCE is a vector whose elements are laid out as the bytes of STREAM are."
  (and (typep stream 'descriptor-stream) (vectorp sequence)
       (eq (%array-element-kind sequence) (descriptor-byte-kind stream))))

(defun reads-characters-p (stream sequence)
  "Return true if filling SEQUENCE from STREAM calls for characters, false if for bytes."
  (cond ((stringp sequence) t)
        ((typep sequence '(or list (vector t)))
         (let ((element-type (%stream-control stream :element-type)))
           (or (eq element-type 'character) (values (subtypep element-type 'character)))))))

(defun read-sequence-by-elements (sequence stream start end)
  (declare (type index start end))
  (let ((characters-p (reads-characters-p stream sequence))
        (tail (and (listp sequence) (nthcdr start sequence))))
    (loop for index from start below end
          do (let ((element (if characters-p (%read-char stream) (read-byte stream nil))))
               (cond ((null element) (return index))
                     (tail (setf (car tail) element
                                 tail (cdr tail)))
                     (t (setf (aref sequence index) element))))
          finally (return end))))

(defun read-character-vector (stream string start end)
  (declare (type built-in-stream stream) (type character-buffer string) (type index start end))
  (loop while (< start end)
        do (let* ((index (%stream-input-index stream))
                  (window (%stream-input-window stream))
                  (count (min (- end start) (- (min (%stream-input-limit stream) (length window)) index))))
             (cond ((plusp count)
                    (copy-into-window string start window index (+ index count))
                    (incf (%stream-input-index stream) count)
                    (incf start count))
                   ((and (> (- end start) +window-size+) (typep stream 'descriptor-stream)
                         (< start (setf start (decode-past-window stream string start (1- end))))))
                   (t (setf (schar string start) (or (%read-char stream) (return)))
                      (incf start)))))
  start)

(defun read-sequence (sequence stream &key (start 0) end)
  "Fill SEQUENCE between START and END from STREAM. Return the index of the first element left alone."
  (let ((end (transfer-end sequence start end))
        (stream (underlying-stream stream :input)))
    (flet ((read-vector (reader)
             (%with-array-data ((data sequence) (data-start start) (data-end end))
               (+ start (- (funcall reader stream data data-start data-end) data-start)))))
      (cond ((not (typep stream 'built-in-stream)) (values (stream-read-sequence stream sequence start end)))
            ((typep sequence '(vector character)) (read-vector #'read-character-vector))
            ((and (holds-bytes-of-p sequence stream) (descriptor-input-p stream))
             (read-vector (if (typep sequence '(vector (unsigned-byte 8))) #'read-octet-vector #'read-wide-vector)))
            (t (read-sequence-by-elements sequence stream start end))))))

(defun write-sequence-by-elements (sequence stream start end)
  (declare (type index start end))
  (if (stringp sequence)
      (write-string-part sequence stream start end)
      (loop with tail = (and (listp sequence) (nthcdr start sequence))
            for index from start below end
            do (let ((element (if tail (pop tail) (aref sequence index))))
                 (if (characterp element)
                     (%write-char element stream)
                     (write-byte element stream))))))

(defun write-sequence (sequence stream &key (start 0) end)
  "Write the elements of SEQUENCE between START and END to STREAM, and return SEQUENCE."
  (let ((end (transfer-end sequence start end))
        (stream (underlying-stream stream :output)))
    (cond ((not (typep stream 'built-in-stream)) (stream-write-sequence stream sequence start end))
          ((and (holds-bytes-of-p sequence stream) (descriptor-output-p stream))
           (%with-array-data ((data sequence) (data-start start) (data-end end))
             (if (typep data 'octet-buffer)
                 (write-octet-vector stream data data-start data-end)
                 (write-wide-vector stream data data-start data-end))))
          (t (write-sequence-by-elements sequence stream start end)))
    sequence))

;;; Positions and formats

(defun file-position (stream &optional (position nil position-p))
  "Return the position of STREAM, or NIL if it has none. Given POSITION, go there and return true if it can."
  (values (if position-p
              (%stream-control stream :set-position
                               (if (eq position :start) 0 (the (or (integer 0) (member :start :end)) position)))
              (%stream-control stream :position))))

(defun file-length (stream)
  "Return the number of elements in the file of STREAM."
  (values (%stream-control stream :file-length)))

(defun file-string-length (stream object)
  "Return how far writing OBJECT, a string or a character, would move the position of STREAM."
  (declare (type (or string character) object))
  (values (%stream-control stream :file-string-length (string object))))

(defun stream-external-format (stream)
  "Return the external format of STREAM."
  (values (%stream-control stream :external-format)))

;;; Questions

(defun ask-yes-or-no (yes no control arguments)
  (loop (fresh-line *query-io*)
        (when control
          (format *query-io* "~? " control arguments))
        (format *query-io* "(~A or ~A) " yes no)
        (finish-output *query-io*)
        (let ((answer (string-trim '(#\Space #\Tab #\Return) (read-line *query-io*))))
          (cond ((or (string-equal answer yes) (string-equal answer "yes")) (return t))
                ((or (string-equal answer no) (string-equal answer "no")) (return nil))
                (t (format *query-io* "~&Please answer ~A or ~A.~%" yes no))))))

(defun y-or-n-p (&optional control &rest arguments)
  "Ask a question on *QUERY-IO* until the answer is y or n. Return true for y."
  (ask-yes-or-no "y" "n" control arguments))

(defun yes-or-no-p (&optional control &rest arguments)
  "Ask a question on *QUERY-IO* until the answer is yes or no, in full. Return true for yes."
  (ask-yes-or-no "yes" "no" control arguments))
