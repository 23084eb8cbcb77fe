;;;; Streams (chapter 21): the external formats UTF-8, Latin-1 and ASCII.

(in-package "FUNCL-INTERNALS")

(deftype encoding () '(member :utf-8 :latin-1 :ascii))

(defconstant +longest-encoding+ 4
  "The most octets that one character takes.")

(defconstant +replacement-code+ #xFFFD)

(defun find-encoding (name)
  (case name
    ((:default :utf-8 :utf8) :utf-8)
    ((:latin-1 :latin1 :iso-8859-1 :iso8859-1) :latin-1)
    ((:ascii :us-ascii) :ascii)))

(defun parse-external-format (external-format)
  "Return the encoding that EXTERNAL-FORMAT names, and the character that stands for bad data, if any."
  (destructuring-bind (name &key replacement) (if (consp external-format) external-format (list external-format))
    (values (or (find-encoding name)
                (error "The external format ~S is unknown; expected :UTF-8, :LATIN-1 or :ASCII." name))
            (and replacement (character replacement)))))

(define-inline encoding-code-limit (encoding)
  (case encoding
    (:latin-1 256)
    (:ascii 128)
    (t char-code-limit)))

(defun encoded-length (encoding string start end)
  "Return the number of octets that part of STRING takes in ENCODING."
  (declare (type string string) (type index start end))
  (if (eq encoding :utf-8)
      (loop for index from start below end
            for code = (char-code (char string index))
            sum (cond ((< code #x80) 1) ((< code #x800) 2) ((< code #x10000) 3) (t 4)) of-type index)
      (- end start)))

(define-inline copy-leading-ascii (to place from start end)
  "Copy some of the ASCII that starts a long run of octets or characters to the other kind. Return how much."
  (if (>= (- end start) +long-scan+)
      (%truly-the index (%copy-ascii to place from start end))
      0))

(defun encode-characters (encoding characters start end octets index &optional native-p)
  "Encode part of CHARACTERS at INDEX in OCTETS, and return the index after it. There must be room, and
ENCODING must have the characters. UTF-8 has no surrogates, so they become the replacement character.
With NATIVE-P, one that stands for an octet of an argument or a file name becomes that octet again."
  (declare (optimize (safety 0))
           (type character-buffer characters) (type octet-buffer octets) (type index start end index))
  (macrolet ((put (&rest values)
               `(progn ,@(mapcan (lambda (value) (list `(setf (aref octets index) ,value) '(incf index)))
                                 values)))
             (continuation (shift)
               `(logior #x80 (logand (ash code ,(- shift)) #x3F))))
    (let ((count (copy-leading-ascii octets index characters start end)))
      (incf start count)
      (incf index count))
    (loop for position of-type index from start below end
          do (let ((code (char-code (schar characters position))))
               (cond ((or (< code #x80) (not (eq encoding :utf-8))) (put code))
                     ((< code #x800) (put (logior #xC0 (ash code -6)) (continuation 0)))
                     ((and native-p (<= #xDC80 code #xDCFF)) (put (logand code #xFF)))
                     ((<= #xD800 code #xDFFF) (put #xEF #xBF #xBD))
                     ((< code #x10000) (put (logior #xE0 (ash code -12)) (continuation 6) (continuation 0)))
                     (t (put (logior #xF0 (ash code -18))
                             (continuation 12) (continuation 6) (continuation 0))))))
    index))

(defun decode-sequence (encoding octets index limit)
  "Decode the character at INDEX in OCTETS, whose first octet is not ASCII. Return its code, or :MALFORMED,
or :INCOMPLETE if LIMIT cuts it short; and the number of octets concerned."
  (declare (type octet-buffer octets) (type index index limit))
  (let ((lead (aref octets index)))
    (cond ((eq encoding :latin-1) (values lead 1))
          ((or (eq encoding :ascii) (not (<= #xC2 lead #xF4))) (values :malformed 1))
          (t (let* ((length (cond ((< lead #xE0) 2) ((< lead #xF0) 3) (t 4)))
                    (code (logand lead (ash #x7F (- length))))
                    ;; The second octet's range rules out overlong forms, surrogates and codes too large.
                    (low (case lead (#xE0 #xA0) (#xF0 #x90) (t #x80)))
                    (high (case lead (#xED #x9F) (#xF4 #x8F) (t #xBF))))
               (declare (type (unsigned-byte 21) code))
               (loop for count from 1 below length
                     do (when (>= (+ index count) limit)
                          (return (values :incomplete count)))
                        (let ((octet (aref octets (+ index count))))
                          (unless (<= low octet high)
                            (return (values :malformed count)))
                          (setf code (logior (ash code 6) (logand octet #x3F))
                                low #x80
                                high #xBF))
                     finally (return (values code length))))))))

(declaim (ftype (function * (values index &optional)) copy-ascii-run))
(defun copy-ascii-run (octets start end characters place)
  "Copy OCTETS from START to CHARACTERS at PLACE, as far as END or one that is not ASCII. Return where that is."
  (declare (optimize (safety 0))
           (type octet-buffer octets) (type character-buffer characters) (type index start end place))
  (let ((shift (- place start)))
    (%do-range (index start end end)
      (let ((octet (aref octets index)))
        (when (>= octet #x80)
          (return index))
        (setf (schar characters (+ index shift)) (code-char octet))))))

(defun decode-characters (encoding octets index limit characters)
  "Decode OCTETS from INDEX into CHARACTERS, until either is used up or the data is bad. Return the number
of characters and the index of the first octet left."
  (declare (optimize (safety 0))
           (type octet-buffer octets) (type character-buffer characters) (type index index limit))
  (let ((count (copy-leading-ascii characters 0 octets index limit)))
    (declare (type index count))
    (incf index count)
    (loop while (and (< index limit) (< count (length characters)))
          do (if (< (aref octets index) #x80)
                 (let ((end (copy-ascii-run octets index (min limit (+ index (- (length characters) count)))
                                            characters count)))
                   (setf count (+ count (- end index))
                         index end))
                 (multiple-value-bind (code length) (decode-sequence encoding octets index limit)
                   (unless (typep code 'fixnum)
                     (return))
                   (setf (schar characters count) (code-char code)
                         index (+ index (the index length)))
                   (incf count))))
    (values count index)))
