;;;; Sequences (chapter 17): length, elements, copying, filling and reversing.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t) (values index &optional)) %sequence-length length))
(defun %sequence-length (sequence)
  (cond ((listp sequence)
         (do ((tail sequence (%cdr tail))
              (count 0 (%truly-the index (+ count 1))))
             ((atom tail) (if tail (%type-error tail 'list) count))))
        ((typep sequence 'storage-vector) (%vector-length sequence))
        (t (%active-length (the sequence sequence)))))

(define-inline length (sequence)
  "Return the number of elements in SEQUENCE, up to its fill pointer if it has one."
  (if (typep sequence 'storage-vector)
      (%vector-length sequence)
      (%sequence-length sequence)))

;;; Elements

(declaim (ftype (function (t t) nil) %sequence-index-error))
(defun %sequence-index-error (sequence index)
  (let ((length (length sequence)))
    (error 'simple-type-error
           :datum index :expected-type `(integer 0 (,length))
           :format-control "~S is not a valid index for a sequence of length ~D."
           :format-arguments (list index length))))

(define-inline %list-cell (list index)
  (let ((cell (and (typep index 'index) (nthcdr index list))))
    (if (consp cell) cell (%sequence-index-error list index))))

(define-inline %active-index (vector index)
  (if (and (typep index 'index)
           (< index (if (typep (the sequence vector) 'storage-vector) (%vector-length vector) (%active-length vector))))
      index
      (%sequence-index-error vector index)))

(defun %elt (sequence index)
  (if (listp sequence)
      (%car (%list-cell sequence index))
      (aref sequence (%active-index sequence index))))

(defun (setf %elt) (value sequence index)
  (if (listp sequence)
      (setf (%car (%list-cell sequence index)) value)
      (setf (aref sequence (%active-index sequence index)) value)))

(define-inline elt (sequence index)
  "Return element INDEX of SEQUENCE."
  (cond ((%known-typep sequence 'storage-vector) (%checked-ref sequence index))
        ((typep sequence 'simple-vector) (%checked-ref sequence index))
        (t (%elt sequence index))))

(define-inline (setf elt) (value sequence index)
  (cond ((%known-typep sequence 'storage-vector) (setf (%checked-ref sequence index) value))
        ((typep sequence 'simple-vector) (setf (%checked-ref sequence index) value))
        (t (setf (%elt sequence index) value))))

;;; Copying

(declaim (ftype (function (t t &optional t) (values sequence &optional)) subseq))
(defun subseq (sequence start &optional end)
  "Return a new sequence like SEQUENCE of its elements from START below END."
  (if (listp sequence)
      (%with-list-builder (add)
        (%do-list-range (cell sequence start end)
          (add (%car cell))))
      (%with-vector-data ((data sequence) (from start) (to end))
        (%subvector data from to))))

(defun (setf subseq) (new-subsequence sequence start &optional end)
  (replace sequence new-subsequence :start1 start :end1 end)
  new-subsequence)

(defun copy-seq (sequence)
  "Return a new sequence like SEQUENCE with the same elements."
  (if (typep sequence 'storage-vector)
      (%subvector sequence 0 (%vector-length sequence))
      (subseq sequence 0)))

(define-inline %copy-sequence (sequence)
  "Do what COPY-SEQ does. The copy of a declared vector is known to have its element type."
  (if (%known-typep sequence '(and storage-vector (not simple-bit-vector)))
      (let* ((count (%vector-length sequence))
             (result (%make-vector (%vector-kind sequence) count)))
        (if (< count +short-loop+)
            (%copy-singly result 0 sequence 0 count)
            (%vector-copy result 0 sequence 0 count))
        result)
      (locally (declare (notinline copy-seq))
        (copy-seq sequence))))

(define-source-transform copy-seq (sequence)
  `(%copy-sequence ,sequence))

(defun %fill (sequence item start end)
  (if (listp sequence)
      (%do-list-range (cell sequence start end)
        (setf (%car cell) item))
      (%with-vector-data ((data sequence) (from start) (to end))
        (%fill-storage data item from to)))
  sequence)

(define-inline fill (sequence item &key (start 0) end)
  "Store ITEM in each element of SEQUENCE from START below END, and return SEQUENCE."
  (if (%known-typep sequence 'storage-vector)
      (let ((end (%vector-end sequence start end)))
        (if (< (- end (%truly-the index start)) +short-loop+)
            (%do-range (index start end)
              (setf (%vector-ref sequence index) item))
            (%fill-storage sequence item start end)))
      (%fill sequence item start end))
  sequence)

(defun %store-elements (sequence start end source from to)
  "Store the elements of the simple vector SOURCE from FROM below TO in SEQUENCE, as far as its bounds allow."
  (declare (type storage-vector source) (type index from to))
  (if (listp sequence)
      (%do-list-range (cell sequence start end)
        (cond ((< from to)
               (setf (%car cell) (%vector-ref source from))
               (incf from))
              ((null end) (return))))
      (%with-vector-data ((data sequence) (start start) (end end))
        (%copy-storage data start source from (min (- end start) (- to from)))))
  sequence)

(define-inline %range-fits-p (vector start end)
  (and (typep start 'index) (typep end 'index) (<= start end (%vector-length vector))))

(defun %replace-from-list (target source start1 end1 start2)
  "Do the work of REPLACE for the rest of the list SOURCE, which is not TARGET."
  (let ((tail (%list-start source start2 nil)))
    (if (listp target)
        (%do-list-range (cell target start1 end1)
          (cond ((not (endp tail)) (setf (%car cell) (pop tail)))
                ((null end1) (return))))
        (%with-vector-data ((data target) (start start1) (end end1))
          (%dispatch-vector (data simple-vector)
            (%do-range (index start end)
              (when (endp tail)
                (return))
              (setf (%vector-ref data index) (pop tail))))))
    target))

(defun %replace (target source start1 end1 start2 end2)
  (when (and (typep target 'storage-vector) (typep source 'storage-vector)
             (= (%vector-kind target) (%vector-kind source)))
    (let ((end1 (or end1 (%vector-length target)))
          (end2 (or end2 (%vector-length source))))
      (when (and (%range-fits-p target start1 end1) (%range-fits-p source start2 end2))
        (%vector-copy target start1 source start2 (min (- end1 start1) (- end2 start2)))
        (return-from %replace target))))
  (if (and (listp source) (null end2) (not (eq source target)))
      (%replace-from-list target source start1 end1 start2)
      (%with-elements ((elements source) (from start2) (to end2))
        (%store-elements target start1 end1 elements from to))))

(define-inline replace (sequence-1 sequence-2 &key (start1 0) end1 (start2 0) end2)
  "Copy a range of SEQUENCE-2 over a range of SEQUENCE-1, as far as the shorter goes. Return SEQUENCE-1."
  (if (and (%known-typep sequence-1 'storage-vector) (%known-typep sequence-2 'storage-vector))
      (let ((count (min (- (%vector-end sequence-1 start1 end1) (%truly-the index start1))
                        (- (%vector-end sequence-2 start2 end2) (%truly-the index start2)))))
        (cond ((and (< count +short-loop+) (not (eq sequence-1 sequence-2)))
               (%copy-singly sequence-1 start1 sequence-2 start2 count))
              ((= (%vector-kind sequence-1) (%vector-kind sequence-2))
               (%vector-copy sequence-1 start1 sequence-2 start2 count))
              (t (%copy-storage sequence-1 start1 sequence-2 start2 count))))
      (%replace sequence-1 sequence-2 start1 end1 start2 end2))
  sequence-1)

;;; Reversing

(defun reverse (sequence)
  "Return a new sequence like SEQUENCE with its elements in the opposite order."
  (if (listp sequence)
      (do ((tail sequence (%cdr tail))
           (result '() (cons (%car tail) result)))
          ((atom tail) (if tail (%type-error tail 'list) result)))
      (%with-vector-data ((data sequence) (start 0) (end nil))
        (%reversed-subvector data start end))))

(defun nreverse (sequence)
  "Like REVERSE, but reuse the storage of SEQUENCE."
  (if (listp sequence)
      (do ((tail sequence)
           (result '()))
          ((atom tail) (if tail (%type-error tail 'list) result))
        (let ((cell tail))
          (setq tail (%cdr cell))
          (setf (%cdr cell) result)
          (setq result cell)))
      (%with-vector-data ((data sequence) (start 0) (end nil))
        (%reverse-storage data start end)
        sequence)))
