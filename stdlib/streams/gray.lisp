;;;; Streams (chapter 21): the Gray protocol, through which programs define their own stream classes, and
;;;; the standard functions that it makes generic.

(in-package "FUNCL-INTERNALS")

(defclass fundamental-stream (standard-object stream)
  ((%open-p :initform t))
  (:documentation "The base class of the streams that a program defines."))
(defclass fundamental-input-stream (fundamental-stream) ())
(defclass fundamental-output-stream (fundamental-stream) ())
(defclass fundamental-character-stream (fundamental-stream) ())
(defclass fundamental-binary-stream (fundamental-stream) ())
(defclass fundamental-character-input-stream (fundamental-input-stream fundamental-character-stream) ())
(defclass fundamental-character-output-stream (fundamental-output-stream fundamental-character-stream) ())
(defclass fundamental-binary-input-stream (fundamental-input-stream fundamental-binary-stream) ())
(defclass fundamental-binary-output-stream (fundamental-output-stream fundamental-binary-stream) ())

;;; The standard's functions

(defun ask-built-in-stream (stream operation &optional argument)
  "Do OPERATION for a generic function that has no more specific method for STREAM."
  (if (typep stream 'built-in-stream)
      (values (%stream-control stream operation argument))
      (progn (check-stream stream) nil)))

(defgeneric close (stream &key abort)
  (:documentation "End the use of STREAM. If ABORT is true, undo what opening it did, as far as possible.")
  (:method (stream &key abort)
    (ask-built-in-stream stream :close abort)
    t)
  (:method ((stream fundamental-stream) &key abort)
    (declare (ignore abort))
    (setf (slot-value stream '%open-p) nil)
    t))

(defgeneric open-stream-p (stream)
  (:documentation "Return true if STREAM has not been closed.")
  (:method (stream)
    (typecase stream
      (descriptor-stream (descriptor-live-p stream))
      (built-in-stream (%stream-open-p stream))
      (t (check-stream stream) t)))
  (:method ((stream fundamental-stream))
    (slot-value stream '%open-p)))

(defgeneric input-stream-p (stream)
  (:documentation "Return true if STREAM can be read.")
  (:method (stream) (ask-built-in-stream stream :input-p))
  (:method ((stream fundamental-input-stream)) t))

(defgeneric output-stream-p (stream)
  (:documentation "Return true if STREAM can be written.")
  (:method (stream) (ask-built-in-stream stream :output-p))
  (:method ((stream fundamental-output-stream)) t))

(defgeneric interactive-stream-p (stream)
  (:documentation "Return true if STREAM leads to a terminal.")
  (:method (stream) (ask-built-in-stream stream :interactive-p)))

(defgeneric stream-element-type (stream)
  (:documentation "Return the type of the elements of STREAM.")
  (:method (stream) (ask-built-in-stream stream :element-type))
  (:method ((stream fundamental-binary-stream)) 'integer)
  (:method ((stream fundamental-character-stream)) 'character))

;;; Input

(defgeneric stream-read-char (stream)
  (:documentation "Return the next character of STREAM, or :EOF. A character input stream must define this."))

(defgeneric stream-unread-char (stream character)
  (:documentation "Put CHARACTER back on STREAM. A character input stream must define this."))

(defgeneric stream-read-char-no-hang (stream)
  (:documentation "Return the next character of STREAM, or :EOF, or NIL if that would mean waiting.")
  (:method ((stream fundamental-character-input-stream))
    (stream-read-char stream)))

(defgeneric stream-peek-char (stream)
  (:documentation "Return the next character of STREAM and leave it unread, or return :EOF.")
  (:method ((stream fundamental-character-input-stream))
    (let ((char (stream-read-char stream)))
      (unless (eq char :eof)
        (stream-unread-char stream char))
      char)))

(defgeneric stream-listen (stream)
  (:documentation "Return true if input can be read from STREAM at once.")
  (:method ((stream fundamental-character-input-stream))
    (let ((char (stream-read-char-no-hang stream)))
      (when (characterp char)
        (stream-unread-char stream char)
        t))))

(defgeneric stream-read-line (stream)
  (:documentation "Return the next line of STREAM, and true if the end of the file ended it.")
  (:method ((stream fundamental-character-input-stream))
    (loop with line = (%make-string-output-stream)
          for char = (stream-read-char stream)
          until (or (eq char :eof) (eql char #\Newline))
          do (%write-char char line)
          finally (return (values (%take-output-string line) (eq char :eof))))))

(defgeneric stream-clear-input (stream)
  (:documentation "Discard the buffered input of STREAM.")
  (:method ((stream fundamental-stream)) nil))

(defgeneric stream-read-byte (stream)
  (:documentation "Return the next byte of STREAM, or :EOF. A binary input stream must define this."))

(defgeneric stream-read-sequence (stream sequence &optional start end)
  (:documentation "Fill part of SEQUENCE from STREAM, and return the index of the first element left alone.")
  (:method ((stream fundamental-stream) sequence &optional (start 0) end)
    (read-sequence-by-elements sequence stream start (transfer-end sequence start end))))

;;; Output

(defgeneric stream-write-char (stream character)
  (:documentation "Write CHARACTER to STREAM. A character output stream must define this."))

(defgeneric stream-line-column (stream)
  (:documentation "Return the column of the next character written to STREAM, or NIL if it is unknown.")
  (:method ((stream fundamental-stream)) nil))

(defgeneric stream-line-length (stream)
  (:documentation "Return the width of the lines of STREAM, or NIL if it is unknown.")
  (:method ((stream stream)) nil))

(defgeneric stream-start-line-p (stream)
  (:documentation "Return true if STREAM is known to be at the start of a line.")
  (:method ((stream fundamental-character-output-stream))
    (eql (stream-line-column stream) 0)))

(defgeneric stream-write-string (stream string &optional start end)
  (:documentation "Write part of STRING to STREAM, and return STRING.")
  (:method ((stream fundamental-stream) string &optional (start 0) end)
    (loop for index from start below (or end (length string))
          do (stream-write-char stream (char string index)))
    string))

(defgeneric stream-terpri (stream)
  (:documentation "Write a newline to STREAM.")
  (:method ((stream fundamental-character-output-stream))
    (stream-write-char stream #\Newline)
    nil))

(defgeneric stream-fresh-line (stream)
  (:documentation "Write a newline unless STREAM is at the start of a line. Return true if it did.")
  (:method ((stream fundamental-character-output-stream))
    (unless (stream-start-line-p stream)
      (stream-terpri stream)
      t)))

(defgeneric stream-advance-to-column (stream column)
  (:documentation "Write spaces to STREAM until it reaches COLUMN. Return false if its column is unknown.")
  (:method ((stream fundamental-character-output-stream) column)
    (let ((current (stream-line-column stream)))
      (when current
        (loop repeat (- column current)
              do (stream-write-char stream #\Space))
        t))))

(defgeneric stream-finish-output (stream)
  (:documentation "Send the buffered output of STREAM, and wait until it is accepted.")
  (:method ((stream fundamental-stream)) nil))

(defgeneric stream-force-output (stream)
  (:documentation "Send the buffered output of STREAM.")
  (:method ((stream fundamental-stream)) nil))

(defgeneric stream-clear-output (stream)
  (:documentation "Discard the buffered output of STREAM.")
  (:method ((stream fundamental-stream)) nil))

(defgeneric stream-write-byte (stream integer)
  (:documentation "Write the byte INTEGER to STREAM. A binary output stream must define this."))

(defgeneric stream-write-sequence (stream sequence &optional start end)
  (:documentation "Write part of SEQUENCE to STREAM, and return SEQUENCE.")
  (:method ((stream fundamental-stream) sequence &optional (start 0) end)
    (write-sequence-by-elements sequence stream start (transfer-end sequence start end))
    sequence))

(defgeneric stream-file-position (stream &optional position)
  (:documentation "Return the position of STREAM or NIL. Given POSITION, go there and return true if it can.")
  (:method ((stream stream) &optional position)
    (declare (ignore position))
    nil))

(defun gray-stream-control (stream operation argument)
  "Do one of the operations of DEFAULT-STREAM-CONTROL on a stream that a program defined."
  (flet ((unless-end (result)
           (if (eq result :eof) nil result)))
    (ecase operation
      (:input-p (and (input-stream-p stream) t))
      (:output-p (and (output-stream-p stream) t))
      (:interactive-p (interactive-stream-p stream))
      (:element-type (stream-element-type stream))
      (:external-format :default)
      (:unread-char (stream-unread-char stream argument))
      (:peek-char (unless-end (stream-peek-char stream)))
      (:listen (and (stream-listen stream) t))
      (:read-byte (unless-end (stream-read-byte stream)))
      (:write-byte (stream-write-byte stream argument))
      (:column (stream-line-column stream))
      (:line-length (stream-line-length stream))
      (:position (stream-file-position stream))
      (:set-position (stream-file-position stream argument))
      (:file-length (%type-error stream 'file-stream))
      (:file-string-length nil)
      (:clear-input (stream-clear-input stream))
      (:clear-output (stream-clear-output stream))
      (:force-output (stream-force-output stream))
      (:finish-output (stream-finish-output stream))
      (:close (close stream :abort argument)))))

(defun %print-stream (object stream)
  "Print the built-in stream OBJECT to STREAM."
  (print-unreadable-object (object stream :type t :identity t)
    (typecase object
      (descriptor-stream (prin1 (descriptor-name object) stream))
      (synonym-stream (prin1 (%synonym-symbol object) stream)))))
