;;;; Encodings: text formats, which are what external formats mean, and converting a run of text in one.

(in-package "FUNCL-INTERNALS")

(defvar *default-external-format* :utf-8 "What the external format :DEFAULT means.")

(defconstant +longest-encoding+ 8 "The most octets that one character takes. That is a newline of CR and LF in UTF-32.")

(defconstant +longest-replacement+ 1024)

(defstruct (text-format (:constructor make-text-format (designator encoding &optional newline replacement mark))
                        (:copier nil) (:predicate nil))
  ;; What STREAM-EXTERNAL-FORMAT returns.
  (designator nil :type (or keyword cons) :read-only t)
  (encoding nil :type encoding :read-only t)
  ;; :ANY, which reads each of the other three, is for source files.
  (newline :lf :type (member :lf :cr :crlf :any) :read-only t)
  ;; What stands for bad data, or NIL if that is an error.
  (replacement nil :type (or null character-buffer) :read-only t)
  ;; If the text starts with a byte order mark, the encodings of which that chooses one.
  (mark '() :type list :read-only t))

(defvar *lenient-utf-8*
  (make-text-format (list :utf-8 :replacement (code-char +replacement-code+))
                    *utf-8* :lf (make-string 1 :initial-element (code-char +replacement-code+)))
  "The format of the standard streams and of C's strings.")

(defun vary-text-format (text-format &key (encoding (text-format-encoding text-format))
                                       (newline (text-format-newline text-format)))
  (make-text-format (text-format-designator text-format) encoding newline (text-format-replacement text-format)
                    (text-format-mark text-format)))

(define-inline plain-utf-8-p (text-format)
  (and (eq (text-format-encoding text-format) *utf-8*) (eq (text-format-newline text-format) :lf)))

(define-inline text-format-unit-size (text-format)
  (encoding-unit-size (text-format-encoding text-format)))

(defun text-format-name (text-format)
  (let ((designator (text-format-designator text-format)))
    (if (consp designator) (first designator) designator)))

;;; Parsing

(defun external-format-parts (external-format)
  "Return the name and the options of EXTERNAL-FORMAT, with :DEFAULT spelled out."
  (flet ((parts (designator)
           (if (consp designator) designator (list designator))))
    (let ((parts (parts external-format)))
      (when (eq (first parts) :default)
        (destructuring-bind (name &rest options) (parts *default-external-format*)
          (setf parts (cons (if (eq name :default) :utf-8 name) (append (rest parts) options)))))
      (values (first parts) (rest parts)))))

(defun replacement-string (replacement encoding)
  (let ((string (typecase replacement
                  (character (string replacement))
                  (string replacement)
                  ((or (unsigned-byte 8) vector)
                   (let ((octets (coerce (if (vectorp replacement) replacement (list replacement)) 'octet-buffer)))
                     (decode-octets (make-text-format (encoding-name encoding) encoding) octets 0 (length octets)))))))
    (unless (and string (<= (length string) +longest-replacement+))
      (error "The :REPLACEMENT of an external format is ~S; expected a character, an octet, or at most ~D of either."
             replacement +longest-replacement+))
    (replace (make-string (length string)) string)))

(defun parse-external-format (external-format)
  "Return the text format that EXTERNAL-FORMAT stands for."
  (multiple-value-bind (name options) (external-format-parts external-format)
    (destructuring-bind (&key (newline :lf newline-p) replacement) options
      (let ((encoding (or (and (symbolp name) (find-encoding name))
                          (error "The external format ~S is unknown; expected one of (FUNCL:EXTERNAL-FORMATS), ~
                                  such as :UTF-8, :LATIN-1 or :CP1252." name))))
        (unless (member newline '(:lf :cr :crlf))
          (error "The :NEWLINE of an external format is ~S; expected :LF, :CR or :CRLF." newline))
        (make-text-format (if (or newline-p replacement)
                              `(,(encoding-name encoding) ,@(and newline-p (list :newline newline))
                                ,@(and replacement (list :replacement replacement)))
                              (encoding-name encoding))
                          encoding newline (and replacement (replacement-string replacement encoding))
                          (encoding-byte-orders encoding))))))

;;; Decoding

(defun obey-byte-order-mark (text-format octets index limit)
  "Return the format that the text at INDEX in OCTETS is in, and the length of its byte order mark, if it has one."
  (dolist (encoding (text-format-mark text-format) (values text-format 0))
    (when (and (< index limit) (eql (decode-unit encoding octets index limit) +byte-order-mark+))
      (return (values (vary-text-format text-format :encoding encoding) (encoding-unit-size encoding))))))

(defun decode-return (text-format octets next limit final-p)
  "Return what DECODE-CHARACTER does for the return that ends at NEXT."
  (declare (type index next limit))
  (let* ((encoding (text-format-encoding text-format))
         (newline (text-format-newline text-format))
         (size (encoding-unit-size encoding)))
    (cond ((eq newline :cr) (values 10 size))
          ((and (> (+ next size) limit) (not final-p)) (values :incomplete size))
          ((eql (decode-unit encoding octets next limit) 10) (values 10 (* 2 size)))
          (t (values (if (eq newline :any) 10 13) size)))))

(define-inline decode-character (text-format octets index limit final-p)
  "Return what the decoder of an encoding does, with the newlines of TEXT-FORMAT. FINAL-P says that nothing follows."
  (declare (type octet-buffer octets) (type index index))
  (let ((encoding (text-format-encoding text-format)))
    (multiple-value-bind (code length) (if (and (< (aref octets index) #x80) (= (encoding-unit-size encoding) 1))
                                           (values (aref octets index) 1)
                                           (funcall (encoding-decoder encoding) encoding octets index limit))
      (if (and (eql code 13) (not (eq (text-format-newline text-format) :lf)))
          (decode-return text-format octets (+ index (the index length)) limit final-p)
          (values code length)))))

(defun undecodable-length (text-format octets index limit final-p)
  "Return how many octets at INDEX are no character, or NIL if they are one or more input may make them one."
  (when (< index limit)
    (multiple-value-bind (code length) (decode-character text-format octets index limit final-p)
      (and (or (eq code :malformed) (and final-p (eq code :incomplete))) length))))

(defun decode-plain-units (encoding octets index limit characters place)
  "Decode the leading characters that are each one unit of one or two octets, and that unit their code.
Return how many, and the size of a unit."
  (declare (type encoding encoding) (type octet-buffer octets) (type character-buffer characters)
           (type index index limit place))
  (let* ((size (encoding-unit-size encoding))
         (count (max 0 (min (floor (- limit index) size) (- (length characters) place))))
         (bound (min (encoding-code-limit encoding) #xD800))
         (high (if (encoding-big-endian-p encoding) 0 1)))
    (macrolet ((decode (code)
                 `(%do-range (done 0 count count)
                    (let ((code ,code))
                      (when (>= code bound)
                        (return done))
                      (setf (schar characters (+ place done)) (code-char code))))))
      (values (cond ((= size 2) (decode (logior (ash (aref octets (+ index done done high)) 8)
                                                (aref octets (+ index done done (- 1 high))))))
                    ((and (= size 1) (<= bound 256)) (decode (aref octets (+ index done))))
                    (t 0))
              size))))

(declaim (ftype (function * (values index index &optional)) decode-characters encode-characters))

(defun decode-characters (text-format octets index limit characters place final-p &optional widths)
  "Decode OCTETS from INDEX to PLACE in CHARACTERS, until either is used up or the data is bad. Return the indices
reached in both. Unless the format is plain UTF-8, WIDTHS gets the number of octets of each character."
  (declare (type text-format text-format) (type octet-buffer octets) (type character-buffer characters)
           (type index index limit place) (type (or null octet-buffer) widths))
  (check-buffer-room octets index (- limit index))
  (check-buffer-room characters place 0)
  (when (plain-utf-8-p text-format)
    (return-from decode-characters (decode-utf-8 octets index limit characters place)))
  (when (and (= (text-format-unit-size text-format) 1) (eq (text-format-newline text-format) :lf))
    (let ((count (copy-leading-ascii characters place octets index limit)))
      (when widths
        (fill widths 1 :start place :end (+ place count)))
      (incf index count)
      (incf place count)))
  (when (eq (text-format-newline text-format) :lf)
    (multiple-value-bind (count size) (decode-plain-units (text-format-encoding text-format) octets index limit
                                                          characters place)
      (declare (type index count) (type (integer 1 4) size))
      (when widths
        (fill widths size :start place :end (+ place count)))
      (incf index (* count size))
      (incf place count)))
  (loop while (and (< index limit) (< place (length characters)))
        do (multiple-value-bind (code length) (decode-character text-format octets index limit final-p)
             (unless (typep code 'fixnum)
               (return))
             (setf (schar characters place) (code-char code))
             (when widths
               (setf (aref widths place) length))
             (incf index (the index length))
             (incf place)))
  (values index place))

(defun count-line-ends (text-format octets start end)
  "Return how many lines end in part of OCTETS. A unit starts at START, and the last one may go on past END."
  (declare (type octet-buffer octets) (type index start end))
  (let* ((encoding (text-format-encoding text-format))
         (size (encoding-unit-size encoding))
         (code (if (eq (text-format-newline text-format) :cr) 13 10)))
    (check-buffer-room octets 0 end)
    (if (and (= size 1) (< start end))
        (%count-octet code octets start end)
        (loop for index from start below (min end (- (length octets) size -1)) by size
              count (= (load-unit encoding octets index) code)))))

;;; Encoding

(defun encode-character (text-format char octets index)
  "Do what the encoder of an encoding does, with the newlines of TEXT-FORMAT."
  (let ((encoding (text-format-encoding text-format)))
    (flet ((put (code index)
             (funcall (encoding-encoder encoding) encoding code octets index)))
      (declare (inline put))
      (case (and (char= char #\Newline) (text-format-newline text-format))
        (:cr (put 13 index))
        (:crlf (put 10 (put 13 index)))
        (t (put (char-code char) index))))))

(defun encode-characters (text-format string start end octets index)
  "Encode part of the simple STRING at INDEX in OCTETS, until the format lacks a character or OCTETS has no room for the
longest one. Return the indices reached in both."
  (declare (type text-format text-format) (type simple-string string) (type octet-buffer octets)
           (type index start end index))
  (check-buffer-room string start (- end start))
  (check-buffer-room octets index 0)
  (let ((narrow-p (= (text-format-unit-size text-format) 1))
        (last-index (- (length octets) +longest-encoding+)))
    (when (and narrow-p (eq (text-format-newline text-format) :lf) (typep string 'character-buffer))
      (let ((count (copy-leading-ascii octets index string start end)))
        (incf start count)
        (incf index count))
      (when (plain-utf-8-p text-format)
        (loop for stop = (min end (+ start (floor (- (length octets) index) +longest-utf-8+)))
              while (< start stop)
              do (setf (values start index) (encode-utf-8 string start stop octets index :stop))
              while (= start stop))))
    (loop while (and (< start end) (<= index last-index))
          do (let ((char (schar string start)))
               (cond ((and narrow-p (< (char-code char) #x80) (char/= char #\Newline))
                      (setf (aref octets index) (char-code char))
                      (incf index))
                     (t (setf index (or (encode-character text-format char octets index) (return)))))
               (incf start)))
    (values start index)))

(defun encoded-length (text-format string &optional (replacement (text-format-replacement text-format)))
  "Return the number of octets that STRING takes in TEXT-FORMAT, or NIL if that cannot hold it."
  (if (plain-utf-8-p text-format)
      (utf-8-length string 0 (length string))
      (loop with scratch = (%make-vector +octet-kind+ +longest-encoding+)
            for index below (length (the string string))
            sum (or (encode-character text-format (char string index) scratch 0)
                    (and replacement (encoded-length text-format replacement nil))
                    (return nil))
              of-type index)))
