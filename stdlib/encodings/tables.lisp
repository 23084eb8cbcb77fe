;;;; Encodings: those that look their characters up. The tables are made when the library is compiled, so a program
;;;; has them as data, and only if it can name an encoding.
;;;;
;;;; A table is a vector of 16-bit numbers that holds rows. The first row is for the first octet of a character, and
;;;; each other is for the octet after some prefix. The table starts with the position of each row. A row is its first
;;;; octet, its number of entries, and the entries. An entry is a code, +NO-CHARACTER+, or +FIRST-ROW+ plus the number
;;;; of the row for the next octet.

(in-package "FUNCL-INTERNALS")

(deftype code-table () '(simple-array (unsigned-byte 16) (*)))

(defconstant +no-character+ #xFFFF)
(defconstant +first-row+ #xD800 "No table has a surrogate, so those can stand for rows.")

(defstruct (table-encoding (:include encoding (decoder #'decode-by-table) (encoder #'encode-by-table))
                           (:copier nil) (:predicate nil))
  (table (error "This encoding needs a table.") :type code-table :read-only t)
  ;; A (code . sequence) for each character that is written as another is. A sequence is octets as one integer.
  (borrowed '() :type list :read-only t)
  ;; The first octets of sequences that are only read, because others have the same characters.
  (duplicate-leads '() :type list :read-only t)
  ;; The sequence for each code, or 0. It is made on first use.
  (sequences nil :type (or null (simple-array (unsigned-byte 32) (*)))))

(define-inline table-entry (table row octet)
  (declare (type code-table table))
  (let* ((start (aref table row))
         (position (- octet (aref table start))))
    (if (< -1 position (aref table (1+ start)))
        (aref table (+ start 2 position))
        +no-character+)))

(define-decoder decode-by-table (encoding octets index limit)
  (let ((table (table-encoding-table encoding))
        (row 0))
    (declare (type index row))
    (loop for count of-type index from 1 to (- limit index)
          do (let* ((octet (aref octets (+ index count -1)))
                    (entry (if (and (= count 1) (< octet #x80)) octet (table-entry table row octet))))
               ;; ASCII that ends a bad sequence is left to be read, so that damage cannot hide a delimiter.
               (cond ((= entry +no-character+) (return (values :malformed (if (< octet #x80) (1- count) count))))
                     ((surrogate-code-p entry) (setf row (- entry +first-row+)))
                     (t (return (values entry count)))))
          finally (return (values :incomplete (- limit index))))))

(defun invert-table (encoding)
  "Return the sequence for each code. Of several, it is the lowest."
  (let ((table (table-encoding-table encoding))
        (sequences (make-array #x10000 :element-type '(unsigned-byte 32) :initial-element 0)))
    (labels ((visit (row prefix)
               (loop for octet from 255 downto 0
                     for entry = (table-entry table row octet)
                     for sequence = (+ (* prefix 256) octet)
                     do (cond ((or (= entry +no-character+) (member prefix (table-encoding-duplicate-leads encoding))))
                              ((surrogate-code-p entry) (visit (- entry +first-row+) sequence))
                              (t (setf (aref sequences entry) sequence))))))
      (visit 0 0))
    (loop for (code . sequence) in (table-encoding-borrowed encoding)
          do (setf (aref sequences code) sequence))
    (subseq sequences 0 (1+ (position 0 sequences :test #'/= :from-end t)))))

(define-encoder encode-by-table (encoding code octets index)
  (let* ((sequences (or (table-encoding-sequences encoding)
                        (setf (table-encoding-sequences encoding) (invert-table encoding))))
         (sequence (cond ((< code #x80) code) ((< code (length sequences)) (aref sequences code)) (t 0))))
    (declare (type (simple-array (unsigned-byte 32) (*)) sequences))
    (flet ((put (shift)
             (setf (aref octets index) (logand #xFF (ash sequence (- shift))))
             (incf index)))
      (declare (inline put))
      (when (or (plusp sequence) (zerop code))
        (when (> sequence #xFFFF) (put 16))
        (when (> sequence #xFF) (put 8))
        (put 0)))))

;;; Making a table

(defun sequence-in-ranges-p (sequence ranges)
  "Each of RANGES is a sequence, or a list of the first and the last."
  (some (lambda (range) (if (consp range) (<= (first range) sequence (second range)) (= sequence range))) ranges))

(defun build-code-table (source &key prefixes changes holes controls private-use-p)
  "Return a table of what %CHARACTER-IN-ENCODING finds in the encoding SOURCE. Another octet follows the ranges
PREFIXES. Browsers read more than the standards define, so each (sequence . code) of CHANGES overrides SOURCE, and
the ranges HOLES are no characters. The octets #x80 to #x9F are all control characters if CONTROLS is :ALL, and none is
if it is NIL. The private use area counts only if PRIVATE-USE-P."
  (let ((rows (make-array 1 :adjustable t :fill-pointer 0)))
    (labels ((code (sequence)
               (let ((code (%character-in-encoding source sequence)))
                 (cond ((cdr (assoc sequence changes)))
                       ((and (eq controls :all) (<= #x80 sequence #x9F)) sequence)
                       ((or (null code) (<= #x80 code #x9F) (sequence-in-ranges-p sequence holes)) +no-character+)
                       ((and (<= #xE000 code #xF8FF) (not private-use-p)) +no-character+)
                       (t code))))
             (add-row (prefix)
               (let* ((number (vector-push-extend nil rows))
                      (lowest (if (zerop prefix) #x80 #x40))
                      (entries (loop for octet from lowest to #xFF
                                     for sequence = (+ (* prefix 256) octet)
                                     collect (if (sequence-in-ranges-p sequence prefixes)
                                                 (+ +first-row+ (add-row sequence))
                                                 (code sequence))))
                      (start (or (position +no-character+ entries :test #'/=) 0))
                      (end (1+ (or (position +no-character+ entries :test #'/= :from-end t) -1))))
                 (setf (aref rows number) (list* (+ lowest start) (- end start) (subseq entries start end)))
                 number)))
      (add-row 0))
    (coerce (append (loop with position = (length rows)
                          for row across rows
                          collect position
                          do (incf position (length row)))
                    (loop for row across rows append row))
            'code-table)))

(defmacro table-encoding (name source &rest options &key borrowed duplicate-leads &allow-other-keys)
  "Return the encoding NAME. Nothing is evaluated, and the other OPTIONS are those of BUILD-CODE-TABLE."
  `(make-table-encoding :name ,name :borrowed ',borrowed :duplicate-leads ',duplicate-leads
                        :table ,(apply #'build-code-table source :allow-other-keys t options)))
