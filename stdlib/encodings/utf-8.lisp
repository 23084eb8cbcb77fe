;;;; Encodings: UTF-8, a run of text at a time. These loops check nothing, so their callers check the bounds.

(in-package "FUNCL-INTERNALS")

(deftype character-buffer () '(simple-array character (*)))
(deftype octet-buffer () '(simple-array (unsigned-byte 8) (*)))

(defun stream-race-error ()
  (error "A stream's buffer has changed during an operation. Two threads are using the stream without a lock."))

(define-inline check-buffer-room (buffer start count)
  "Threads that race on a stream can leave its indices and its buffers at odds. That must not damage the heap."
  (unless (and (>= count 0) (<= (+ (the index start) (the fixnum count)) (%vector-length buffer)))
    (stream-race-error)))

(defconstant +longest-utf-8+ 4 "The most octets that one character takes in UTF-8.")

(defconstant +replacement-code+ #xFFFD)

(define-inline surrogate-code-p (code)
  (<= #xD800 code #xDFFF))

(defun utf-8-length (string start end)
  "Return the number of octets that part of STRING takes in UTF-8."
  (declare (type string string) (type index start end))
  (loop for index from start below end
        for code = (char-code (char string index))
        sum (cond ((< code #x80) 1) ((< code #x800) 2) ((< code #x10000) 3) (t 4)) of-type index))

(define-inline copy-leading-ascii (to place from start end)
  "Copy the ASCII that starts a long run of octets or characters to the other kind. Return how much."
  (if (>= (- end start) +long-scan+)
      (%truly-the index (%copy-ascii to place from start end))
      0))

(defmacro put-utf-8 (code octets index)
  "Store the encoding of CODE at INDEX in OCTETS, and advance INDEX. All three are variables."
  (flet ((put (lead &rest shifts)
           `(progn (setf (aref ,octets ,index) ,lead)
                   (incf ,index)
                   ,@(loop for shift in shifts
                           collect `(setf (aref ,octets ,index) (logior #x80 (logand (ash ,code ,(- shift)) #x3F)))
                           collect `(incf ,index)))))
    `(cond ((< ,code #x80) ,(put code))
           ((< ,code #x800) ,(put `(logior #xC0 (ash ,code -6)) 0))
           ((< ,code #x10000) ,(put `(logior #xE0 (ash ,code -12)) 6 0))
           (t ,(put `(logior #xF0 (ash ,code -18)) 12 6 0)))))

(declaim (ftype (function * (values index index &optional)) encode-utf-8 decode-utf-8))

(defun encode-utf-8 (characters start end octets index surrogates)
  "Encode part of CHARACTERS at INDEX in OCTETS, where there must be room. Return the indices reached in both.
UTF-8 has no surrogates. SURROGATES says whether to :STOP at one or to :REPLACE it. :NATIVE replaces it too, unless it
stands for an octet of an argument or a file name, and then it becomes that octet again."
  (declare (optimize (safety 0))
           (type character-buffer characters) (type octet-buffer octets) (type index start end index))
  (let ((count (copy-leading-ascii octets index characters start end)))
    (incf start count)
    (incf index count))
  (%do-range (position start end (values end index))
    (let ((code (char-code (schar characters position))))
      (cond ((< code #x800) (put-utf-8 code octets index))
            ((and (<= #xDC80 code #xDCFF) (eq surrogates :native))
             (setf (aref octets index) (logand code #xFF))
             (incf index))
            (t (when (surrogate-code-p code)
                 (when (eq surrogates :stop)
                   (return (values position index)))
                 (setf code +replacement-code+))
               (put-utf-8 code octets index))))))

(define-inline decode-utf-8-sequence (octets index limit)
  "Decode the character at INDEX in OCTETS, whose first octet is not ASCII. Return what an encoding's decoder does."
  (declare (type octet-buffer octets) (type index index limit))
  (let ((lead (aref octets index)))
    (if (<= #xC2 lead #xF4)
        (let* ((length (cond ((< lead #xE0) 2) ((< lead #xF0) 3) (t 4)))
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
                finally (return (values code length))))
        (values :malformed 1))))

(defun decode-utf-8 (octets index limit characters place)
  "Decode OCTETS from INDEX to PLACE in CHARACTERS, until either is used up or the data is bad. Return the indices
reached in both."
  (declare (optimize (safety 0))
           (type octet-buffer octets) (type character-buffer characters) (type index index limit place))
  (let ((count (copy-leading-ascii characters place octets index limit)))
    (incf index count)
    (incf place count))
  (loop while (and (< index limit) (< place (length characters)))
        do (let* ((lead (aref octets index))
                  (next (if (< (1+ index) limit) (logxor (aref octets (1+ index)) #x80) #xFF)))
             (multiple-value-bind (code length)
                 (cond ((< lead #x80) (values lead 1))
                       ((and (<= #xC2 lead #xDF) (< next #x40)) (values (logior (ash (logand lead #x1F) 6) next) 2))
                       (t (decode-utf-8-sequence octets index limit)))
               (unless (typep code 'fixnum)
                 (return))
               (setf (schar characters place) (code-char code))
               (incf index (the index length))
               (incf place))))
  (values index place))
