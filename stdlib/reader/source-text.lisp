;;;; The reader: positions in the file that is being compiled or loaded, and the errors that cite them.

(in-package "FUNCL-INTERNALS")

(defstruct (source-text (:constructor make-source-text
                            (name string &aux (stream (%make-string-input-stream string 0 (length string)))))
                        (:copier nil) (:predicate nil))
  "The whole text of a source file. A position is an index into it."
  (name "" :type string)
  (string "" :type simple-string)
  stream
  ;; Where the octets that are not valid in its external format are, from the reader's position on.
  (bad-positions '() :type list)
  (external-format :default)
  ;; Where the current top-level form starts.
  (form-position 0 :type index)
  ;; An (object start . end) for each list and symbol of that form. Asking for one moves them all into the table.
  (occurrences '() :type list)
  (occurrence-table nil :type (or null hash-table))
  ;; From the position of a list, or :END, to the function that reads it. That gets one which reads what is written.
  (editors nil :type (or null hash-table))
  ;; The position of the first character of each line, once someone has asked.
  (line-starts nil :type (or null simple-vector))
  (known-hash nil :type (or null fixnum))
  ;; From the key of each definition so far to its position.
  (definitions nil :type (or null hash-table)))

(declaim (type (or null source-text) *source-text*))
(defvar *source-text* nil "The file whose top-level forms are being read, if any.")

(define-inline stream-source-text (stream)
  "Return the source text that STREAM reads, or NIL."
  (let ((source *source-text*))
    (and source (eq stream (source-text-stream source)) source)))

(defun add-source-editor (source position editor)
  (declare (type (or index (eql :end)) position) (type function editor))
  (setf (gethash position (or (source-text-editors source) (setf (source-text-editors source) (make-hash-table))))
        editor))

(defun take-source-editor (source position)
  (let* ((table (source-text-editors source))
         (editor (and table (not *read-suppress*) (gethash position table))))
    (when editor
      (remhash position table))
    editor))

(defun last-character-position (source)
  (max 0 (1- (%string-input-position (source-text-stream source)))))

(defun source-line-starts (source)
  (or (source-text-line-starts source)
      (setf (source-text-line-starts source)
            (coerce (cons 0 (loop for char across (source-text-string source)
                                  for next from 1
                                  when (char= char #\Newline) collect next))
                    'simple-vector))))

(defun source-line (source position)
  "Return the number of the line of SOURCE that holds POSITION, counted from 1, and where that line starts."
  (declare (type index position))
  (let* ((starts (source-line-starts source))
         (low 0)
         (high (length starts)))
    (declare (simple-vector starts) (type index low high))
    (loop while (< (1+ low) high)
          do (let ((middle (ash (+ low high) -1)))
               (if (<= (the index (svref starts middle)) position)
                   (setf low middle)
                   (setf high middle))))
    (values (1+ low) (svref starts low))))

(defun note-occurrence (source object start)
  "Record that OBJECT has just been read from SOURCE, starting at START."
  (push (list* object start (%string-input-position (source-text-stream source)))
        (source-text-occurrences source)))

(defun source-occurrences (source object)
  "Return a (start . end) for each place of the current top-level form where OBJECT was read, in order."
  (let ((table (or (source-text-occurrence-table source)
                   (setf (source-text-occurrence-table source) (make-hash-table :test 'eq)))))
    (loop for (key . bounds) in (shiftf (source-text-occurrences source) '())
          do (push bounds (gethash key table)))
    (values (gethash object table))))

;;; Spans

(defstruct (span (:constructor make-span (source start &optional (end (1+ start)))) (:copier nil) (:predicate nil))
  "The part of a source file that a message is about."
  (source nil :type source-text)
  (start 0 :type index)
  (end 0 :type index))

(defun top-level-form-span (source)
  (make-span source (source-text-form-position source)))

(defun span-location (span)
  "Return \"file:line:column\", or NIL if SPAN is. Lines and columns count from 1."
  (when span
    (multiple-value-bind (line line-start) (source-line (span-source span) (span-start span))
      (format nil "~A:~D:~D" (source-text-name (span-source span)) line (1+ (- (span-start span) line-start))))))

;;; Errors

(define-condition located-syntax-error (simple-condition)
  ((span :initarg :span :initform nil :reader syntax-error-span))
  (:report (lambda (condition stream)
             (format stream "~@[~A: ~]~A" (span-location (syntax-error-span condition))
                     (syntax-error-message condition)))))

(define-condition invalid-syntax (located-syntax-error simple-reader-error) ())
(define-condition invalid-package-syntax (invalid-syntax package-error) ())
(define-condition unfinished-object (located-syntax-error end-of-file) ())

(defun syntax-error-message (condition)
  (let ((*print-readably* nil)
        (*print-circle* t))
    (apply #'format nil (simple-condition-format-control condition)
           (simple-condition-format-arguments condition))))

(defun make-syntax-error (type stream control arguments &rest initargs)
  (let ((source (stream-source-text stream)))
    (apply #'make-condition type
           :stream stream :format-control control :format-arguments arguments
           :span (and source (if (eq type 'unfinished-object)
                                 (top-level-form-span source)
                                 (make-span source (last-character-position source))))
           initargs)))

(declaim (ftype (function (t t &rest t) nil) %reader-error)
         (ftype (function (t t) nil) reader-end-of-file))

(defun %reader-error (stream control &rest arguments)
  (error (make-syntax-error 'invalid-syntax stream control arguments)))

(defun reader-end-of-file (stream expected)
  "Signal that STREAM ended inside an object, where the text that EXPECTED describes should be."
  (error (make-syntax-error 'unfinished-object stream
                            "The input ends inside ~:[an unclosed form~;this unclosed form~]; expected ~A."
                            (list (stream-source-text stream) expected))))
