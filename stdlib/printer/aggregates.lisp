;;;; The printer (chapter 22): lists, arrays and structures.

(in-package "FUNCL-INTERNALS")

(defun output-plain-list (list stream)
  "Print the cons LIST with single spaces and no line breaks."
  (if (print-level-reached-p)
      (%write-char #\# stream)
      (with-deeper-print-level
        (%write-char #\( stream)
        (let ((abbreviating (or *print-length* *print-circle* (plusp *template-depth*)))
              (count 0))
          (declare (type index count))
          (loop (when (and (or abbreviating (atom list)) (output-list-ending list count stream))
                  (return))
                (output-object (pop list) stream)
                (incf count)
                (when (null list)
                  (return))
                (%write-char #\Space stream)))
        (%write-char #\) stream))))

(defun output-list (list stream)
  (cond ((template-syntax-p list) (output-template-syntax list stream))
        (*print-pretty* (output-separated-list list stream :fill))
        (t (output-plain-list list stream))))

(defun output-group (prefix function stream)
  "Write PREFIX, what FUNCTION writes to the stream that it receives, and a closing parenthesis.
This counts as a level, and is a logical block when printing is pretty."
  (declare (type function function))
  (cond (*print-pretty* (call-with-logical-block function stream nil prefix nil ")"))
        ((print-level-reached-p) (%write-char #\# stream))
        (t (%write-string prefix stream)
           (with-deeper-print-level (funcall function stream))
           (%write-char #\) stream))))

(defmacro do-printed-items ((index count newline-kind stream) &body body)
  "Run BODY for each INDEX below COUNT, with separators between, as far as *PRINT-LENGTH* allows."
  `(dotimes (,index ,count)
     (when (plusp ,index)
       (output-separator ,newline-kind ,stream))
     (when (print-length-reached-p ,index)
       (%write-string "..." ,stream)
       (return))
     ,@body))

;;; Arrays

(defun output-bit-vector (vector stream)
  (%write-string "#*" stream)
  (dotimes (index (length vector))
    (%write-char (if (zerop (aref vector index)) #\0 #\1) stream)))

(defun output-subarray (array dimensions start prefix stream)
  "Print the part of ARRAY that has these last DIMENSIONS and begins at the row-major index START."
  (declare (type index start))
  (let* ((inner (rest dimensions))
         (stride (if inner (reduce #'* inner) 1)))
    (output-group prefix
                  (lambda (stream)
                    (do-printed-items (index (first dimensions) (if inner :linear :fill) stream)
                      (if inner
                          (output-subarray array inner (+ start (* index stride)) "(" stream)
                          (output-object (row-major-aref array (+ start index)) stream))))
                  stream)))

(defun printed-dimensions (array)
  (if (vectorp array)
      (list (length array))
      (array-dimensions array)))

(defun output-array-elements (array stream)
  (case (array-rank array)
    (0 (cond ((print-level-reached-p) (%write-char #\# stream))
             (t (%write-string "#0A" stream)
                (with-deeper-print-level (output-object (aref array) stream)))))
    (1 (output-subarray array (printed-dimensions array) 0 "#(" stream))
    (t (output-subarray array (array-dimensions array) 0
                        (concatenate 'string "#" (%integer-to-string (array-rank array) 10) "A(")
                        stream))))

(defun array-syntax-suffices-p (array)
  "True if #( or #A conveys the element type and the dimensions of ARRAY."
  (and (eq (array-element-type array) t)
       (every #'zerop (member 0 (array-dimensions array)))))

(defun array-contents-list (array dimensions start)
  "The part of ARRAY with these last DIMENSIONS, from the row-major index START, as nested lists."
  (if (null dimensions)
      (row-major-aref array start)
      (loop with stride = (reduce #'* (rest dimensions))
            for index from 0 below (first dimensions)
            collect (array-contents-list array (rest dimensions) (+ start (* index stride))))))

(defun output-described-array (array stream)
  "Print ARRAY with its dimensions and its element type: as #. and a form, or else as #A with no rank."
  (let* ((dimensions (printed-dimensions array))
         (type (array-element-type array))
         (contents (and type (array-contents-list array dimensions 0))))
    (cond (*read-eval*
           (output-evaluated-form
            array `(make-array ',dimensions :element-type ',type ,@(and type `(:initial-contents ',contents))) stream))
          (t (%write-string "#A" stream)
             (output-label-object (list* dimensions type contents) stream)))))

(defun output-array (array stream)
  "Print an array that is not a string."
  (cond ((and *print-readably* (not (bit-vector-p array)) (not (array-syntax-suffices-p array)))
         (output-described-array array stream))
        ((or (not (or *print-array* *print-readably*)) (null (array-element-type array)) (displaced-too-far-p array))
         (print-unreadable-object (array stream :type t :identity t)))
        ((bit-vector-p array) (output-bit-vector array stream))
        (t (output-array-elements array stream))))

;;; Structures

(defun output-structure-name (description stream)
  (let ((*print-escape* t))
    (output-symbol (structure-description-name description) stream)))

(defun output-structure-slots (instance description slots stream)
  (output-structure-name description stream)
  (%write-char #\Space stream)
  (let ((pretty (active-pretty-stream stream)))
    (when pretty
      (enqueue-layout-event pretty :block 1)
      (enqueue-newline pretty :miser)
      (enqueue-layout-event pretty :current 0)))
  (do-printed-items (index (length slots) :linear stream)
    (let ((slot (pop slots)))
      (%write-char #\: stream)
      (output-readable-name (symbol-name (slot-description-name slot)) stream)
      (output-separator :miser stream)
      (output-object (%structure-slot-value instance slot) stream))))

(defun output-structure (instance stream)
  "Print INSTANCE in the #S syntax."
  (let* ((description (%layout-descriptor (%instance-layout instance)))
         (slots (structure-description-slots description)))
    (cond (slots
           (output-group "#S(" (lambda (stream) (output-structure-slots instance description slots stream)) stream))
          (t (%write-string "#S(" stream)
             (output-structure-name description stream)
             (%write-char #\) stream)))))

(defun output-random-state (state stream)
  "Print what decides the numbers of STATE, and not where its seed came from."
  (output-group "#S(" (lambda (stream)
                        (let* ((description (%layout-descriptor (%instance-layout state)))
                               (slots (butlast (structure-description-slots description))))
                          (output-structure-slots state description slots stream)))
                stream))

;;; Hash tables

(defun hash-table-entries (table)
  (loop for key being the hash-keys of table using (hash-value value)
        collect (cons key value)))

(defun %fill-hash-table (table entries)
  "Enter the association list ENTRIES in TABLE, and return that."
  (loop for (key . value) in entries
        do (setf (gethash key table) value))
  table)

(defun empty-hash-table-form (table)
  "Return a form that makes an empty hash table like TABLE."
  (append (list 'make-hash-table :test (list 'quote (hash-table-test table)))
          (and (hash-table-weakness table) (list :weakness (hash-table-weakness table)))
          (and (hash-table-synchronized-p table) (list :synchronized t))))

(defun output-hash-table-readably (table stream)
  "The keys and the values take part in the labelling of the whole output. The form around them shares nothing."
  (%write-string "#." stream)
  (output-object (list '%fill-hash-table (empty-hash-table-form table) (list 'quote (hash-table-entries table)))
                 stream))

(defun output-hash-table (table stream)
  (if (and *print-readably* *read-eval*)
      (output-hash-table-readably table stream)
      (print-unreadable-object (table stream :type t :identity t)
        (%write-string ":TEST " stream)
        (output-label-object (hash-table-test table) stream)
        (%write-string " :COUNT " stream)
        (output-digits (hash-table-count table) 10 stream))))
