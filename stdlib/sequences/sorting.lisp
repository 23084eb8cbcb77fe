;;;; Sequences (chapter 17): sorting and merging. Every sort is stable, and all but the shortest lists are
;;;; sorted in a simple vector: by rank where the predicate allows it, and otherwise by merging.
;;;;
;;;; A key function is called once for each element: what is sorted is then pairs of key and element.

(in-package "FUNCL-INTERNALS")

(defmacro %with-ordering ((before-p predicate &optional paired-p) &body body)
  "Run BODY with the local macro BEFORE-P, which applies PREDICATE to two entries, or to their keys if they
are pairs. The predicates < and > are not called: BODY has a copy with them compiled in."
  (flet ((copy (test)
           `(macrolet ((,before-p (left right)
                         (list 'let (list (list 'left left) (list 'right right))
                               '(when ,paired-p
                                 (setq left (%car left) right (%car right)))
                               ',test)))
              ,@body)))
    `(let ((ascending-p (eq ,predicate #'<)))
       (if (or ascending-p (eq ,predicate #'>))
           ,(copy '(if ascending-p (< left right) (> left right)))
           ,(copy `(funcall ,predicate left right))))))

(defun %merge-runs (predicate paired-p result place left left-end right right-start right-end)
  "Merge LEFT below LEFT-END with a range of RIGHT, into RESULT from PLACE on. Ties go to LEFT.
RIGHT may be RESULT, with its range where the output ends."
  (declare (type function predicate) (type simple-vector result left right)
           (type index place left-end right-start right-end))
  (let ((left-start 0))
    (declare (type index left-start))
    (macrolet ((take (entry index)
                 `(setf (%vector-ref result place) ,entry
                        place (%truly-the index (+ place 1))
                        ,index (%truly-the index (+ ,index 1)))))
      (%with-ordering (before-p predicate paired-p)
        (do ()
            ((or (= left-start left-end) (= right-start right-end)))
          (let ((left-entry (%vector-ref left left-start))
                (right-entry (%vector-ref right right-start)))
            (if (before-p right-entry left-entry)
                (take right-entry right-start)
                (take left-entry left-start)))))
      (do () ((= left-start left-end))
        (take (%vector-ref left left-start) left-start))
      (unless (eq right result)
        (%vector-copy result place right right-start (- right-end right-start))))))

(defun %merge-sort (predicate paired-p entries start end scratch)
  "Sort ENTRIES from START below END. SCRATCH has room for half of them."
  (declare (type function predicate) (type simple-vector entries) (type index start end))
  (%with-ordering (before-p predicate paired-p)
    (if (<= (- end start) 6)
        (%do-range (index (+ start 1) end)
          (do ((entry (%vector-ref entries index))
               (hole index (%truly-the index (- hole 1))))
              ((or (= hole start) (not (before-p entry (%vector-ref entries (- hole 1)))))
               (setf (%vector-ref entries hole) entry))
            (setf (%vector-ref entries hole) (%vector-ref entries (- hole 1)))))
        (let ((middle (ash (+ start end) -1)))
          (%merge-sort predicate paired-p entries start middle scratch)
          (%merge-sort predicate paired-p entries middle end scratch)
          (when (before-p (%vector-ref entries middle) (%vector-ref entries (- middle 1)))
            (%vector-copy scratch 0 entries start (- middle start))
            (%merge-runs predicate paired-p entries start scratch (- middle start) entries middle end))))))

(declaim (ftype (function (t t) (values simple-vector &optional)) %sort-entries))
(defun %sort-entries (sequence key)
  "Return a new vector of the elements of SEQUENCE, each paired with its key if there is a KEY function."
  (let ((entries (%range-elements sequence 0 nil)))
    (when key
      (%do-range (index 0 (%vector-length entries))
        (let ((entry (%vector-ref entries index)))
          (setf (%vector-ref entries index) (cons (%keyed key entry) entry)))))
    entries))

(defun %drop-keys (entries)
  (declare (type simple-vector entries))
  (%do-range (index 0 (%vector-length entries))
    (setf (%vector-ref entries index) (%cdr (%vector-ref entries index)))))

(defun %sort-short-list (list predicate)
  "Sort LIST by moving its elements along its conses. An element that is in order costs one comparison."
  (declare (type function predicate))
  (%with-ordering (before-p predicate)
    (let ((previous list))
      (%do-tails (cell (cdr list) list)
        (let ((element (%car cell)))
          (when (before-p element (car (the cons previous)))
            (do ((place list (cdr place)))
                ((or (eq place previous) (before-p element (car (the cons place))))
                 (do () ((eq place cell))
                   (rotatef element (car place))
                   (setq place (cdr place)))
                 (setf (%car cell) element)))))
        (setq previous cell)))))

(defun %descending-p (predicate paired-p entries)
  "Return true if each of ENTRIES comes before the one that it follows. Merging would then be at its slowest."
  (declare (type function predicate) (type simple-vector entries))
  (flet ((key (index)
           (if paired-p (%car (svref entries index)) (svref entries index))))
    (%do-range (index 1 (length entries) t)
      (unless (funcall predicate (key index) (key (- index 1)))
        (return nil)))))

(defun %sort-elements (sequence predicate key)
  (let ((entries (%sort-entries sequence key))
        (ordering (cond ((eq predicate #'<) '<)
                        ((eq predicate #'>) '>)
                        ((eq predicate #'char<) 'char<)
                        ((eq predicate #'char>) 'char>))))
    (multiple-value-bind (entries sorted-p) (if ordering (%order-by-rank entries key ordering) entries)
      (let ((size (length (the simple-vector entries))))
        (cond (sorted-p)
              ((and (> size 16) (%descending-p predicate key entries)) (%reverse-storage entries 0 size))
              (t (%merge-sort predicate key entries 0 size (and (> size 6) (%make-simple-vector (ash size -1))))))
        (when key
          (%drop-keys entries))
        (%store-elements sequence 0 nil entries 0 size)))))

(define-inline %sort (sequence predicate key)
  (let ((predicate (%coerce-to-function predicate))
        (key (%key-function key))
        (size (length sequence)))
    (cond ((< size 2) sequence)
          ((and (listp sequence) (<= size 8) (null key)) (%sort-short-list sequence predicate))
          (t (%sort-elements sequence predicate key)))))

(defun stable-sort (sequence predicate &key key)
  "Put the elements of SEQUENCE in the order of PREDICATE, keeping the order of ties. Return the result."
  (%sort sequence predicate key))

(defun sort (sequence predicate &key key)
  "Put the elements of SEQUENCE in the order of PREDICATE. Return the result."
  (%sort sequence predicate key))

(defun %merge-lists (left right predicate key)
  "Interleave the conses of two sorted lists, as far as both go."
  (declare (type function predicate))
  (let* ((head (cons nil left))
         (last head))
    (unless (or (endp left) (endp right))
      (let ((left-key (%keyed key (%car left)))
            (right-key (%keyed key (%car right))))
        (%with-ordering (before-p predicate)
          (macrolet ((take (list list-key)
                       `(progn (setf (%cdr last) ,list
                                     last ,list
                                     ,list (%cdr ,list))
                               (when (endp ,list)
                                 (return))
                               (setq ,list-key (%keyed key (%car ,list))))))
            (do () (nil)
              (if (before-p right-key left-key)
                  (take right right-key)
                  (take left left-key)))))))
    (setf (%cdr last) (or left right))
    (%cdr head)))

(defun merge (result-type sequence-1 sequence-2 predicate &key key)
  "Return a sequence of RESULT-TYPE that interleaves two sorted sequences, which it may destroy.
Ties go to SEQUENCE-1."
  (let ((predicate (%coerce-to-function predicate))
        (key (%key-function key)))
    (if (and (eq result-type 'list) (listp sequence-1) (listp sequence-2) (not (eq sequence-1 sequence-2)))
        (%merge-lists sequence-1 sequence-2 predicate key)
        (let* ((left (%sort-entries sequence-1 key))
               (right (%sort-entries sequence-2 key))
               (result (%make-simple-vector (+ (length left) (length right)))))
          (%merge-runs predicate key result 0 left (length left) right 0 (length right))
          (when key
            (%drop-keys result))
          (if (member result-type '(vector simple-vector))
              result
              (%sequence-of-type result result-type))))))
