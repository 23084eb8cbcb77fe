;;;; Sequences (chapter 17): removing and substituting elements.

(in-package "FUNCL-INTERNALS")

(define-inline %count-limit (count)
  "Return the greatest number of elements that the :COUNT argument COUNT allows to be affected."
  (declare (type (or integer null) count))
  (let ((unlimited (- array-dimension-limit 1)))
    (cond ((null count) unlimited)
          ((typep count 'index) count)
          ((minusp count) 0)
          (t unlimited))))

;;; Removal

(defun %splice-range (sequence start end kept from to destructive-p)
  "Return SEQUENCE with its range replaced by the elements of the simple vector KEPT from FROM below TO,
of which there are no more than the range has."
  (declare (type storage-vector kept) (type index start end from to))
  (let* ((length (length sequence))
         (middle (+ start (- to from)))
         (size (+ middle (- length end))))
    (cond ((> end length) (%bounds-error sequence start end)) ; A test function has shortened it.
          ((listp sequence)
           (%with-list-builder (add (nthcdr end sequence))
             (%do-list-range (cell sequence 0 start)
               (add (%car cell)))
             (%do-range (index from to)
               (add (svref kept index)))))
          (t (%with-array-data ((data sequence) (offset 0) (limit nil))
               (let* ((in-place-p (and destructive-p (%fill-pointer-p sequence)))
                      (result (if in-place-p data (%make-storage (%vector-kind data) size)))
                      (base (if in-place-p offset 0)))
                 (%copy-storage result base data offset start)
                 (%copy-storage result (+ base start) kept from (- to from))
                 (%copy-storage result (+ base middle) data (+ offset end) (- length end))
                 (cond (in-place-p
                        (setf (fill-pointer sequence) size)
                        sequence)
                       (t result))))))))

(defun %remove-by-copying (item test mode key sequence start end from-end count destructive-p)
  "Remove the matches from any SEQUENCE, in either direction, by packing the rest of a copy of its range."
  (declare (type index count))
  (%with-elements ((data sequence) (from start) (to end))
    (let* ((size (- to from))
           (kept (if (listp sequence) data (%subvector data from to)))
           (step (if from-end -1 1))
           (place (if from-end (- size 1) 0)))
      (declare (type storage-vector kept) (type fixnum place))
      (%dispatch-vector (kept simple-vector character-string)
        (%do-directed (index 0 size from-end)
          (let ((candidate (%vector-ref kept index)))
            (cond ((and (> count 0) (%matches-p candidate)) (decf count))
                  (t (setf (%vector-ref kept (%truly-the index place)) candidate)
                     (incf place step))))))
      (if from-end
          (%splice-range sequence start (+ start size) kept (+ place 1) size destructive-p)
          (%splice-range sequence start (+ start size) kept 0 place destructive-p)))))

(defun %remove-from-list (item test mode key list start end count)
  (declare (type index count))
  (let ((tail '()))
    (%with-list-builder (add tail)
      (unless (eq start 0)
        (%list-start list start end)
        (%do-list-range (cell list 0 start)
          (add (%car cell))))
      (setq tail (%with-common-matches
                   (%do-list-range (cell list start end index cell)
                     (let ((candidate (%car cell)))
                       (cond ((and (= count 0) (null end)) (return cell))
                             ((and (> count 0) (%matches-p candidate)) (decf count))
                             (t (add candidate))))))))))

(defun %delete-from-list (item test mode key list start end count)
  (declare (type index count))
  (let* ((head (cons nil list))
         (previous head))
    (unless (eq start 0)
      (%list-start list start end)
      (setq previous (the cons (nthcdr start head))))
    (%with-common-matches
      (%do-list-range (cell list start end)
        (cond ((and (= count 0) (null end)) (return))
              ((and (> count 0) (%matches-p (%car cell)))
               (setf (%cdr previous) (%cdr cell))
               (decf count))
              (t (setq previous cell)))))
    (%cdr head)))

(defun %remove-eql (item sequence)
  "Do what REMOVE does with no options."
  (if (and (listp sequence) (typep item 'identity-compared))
      (let ((head '()) (last nil))
        (dolist (element sequence head)
          (unless (eq element item)
            (%enqueue element head last))))
      (%remove-matches item #'eql :eql nil sequence 0 nil nil nil nil)))

(defmacro %delete-matches ((element list) test)
  "Cut each ELEMENT that passes TEST out of LIST, and return what is left."
  (with-gensyms (head previous cell)
    `(let ((,head ,list) (,previous nil))
       (%do-tails (,cell ,head ,head)
         (cond ((not (let ((,element (%car ,cell))) ,test)) (setq ,previous ,cell))
               (,previous (setf (%cdr ,previous) (%cdr ,cell)))
               (t (setq ,head (%cdr ,cell))))))))

(defun %delete-eql (item sequence)
  "Do what DELETE does with no options."
  (if (and (listp sequence) (typep item 'identity-compared))
      (%delete-matches (element sequence) (eq element item))
      (%remove-matches item #'eql :eql nil sequence 0 nil nil nil t)))

(defun %remove-matches (item test mode key sequence start end from-end count destructive-p)
  (let ((limit (%count-limit count))
        (from-end (and from-end count)))
    (cond ((or from-end (not (listp sequence)))
           (%remove-by-copying item test mode key sequence start end from-end limit destructive-p))
          ((and destructive-p (eq mode :if) (eq start 0) (not (or key end count)))
           (%delete-matches (element sequence) (funcall (%truly-the function test) element)))
          (destructive-p (%delete-from-list item test mode key sequence start end limit))
          (t (%remove-from-list item test mode key sequence start end limit)))))

(%define-matching-functions (remove remove-if remove-if-not) () (count)
  ("Return a sequence like SEQUENCE without the elements that match ITEM, or without COUNT of them."
   "Like REMOVE, for the elements that satisfy PREDICATE."
   "Like REMOVE, for the elements that do not satisfy PREDICATE.")
  (%remove-matches item test mode key sequence start end from-end count nil))

(%define-matching-functions (delete delete-if delete-if-not) () (count)
  ("Like REMOVE, but SEQUENCE may be modified."
   "Like REMOVE-IF, but SEQUENCE may be modified."
   "Like REMOVE-IF-NOT, but SEQUENCE may be modified.")
  (%remove-matches item test mode key sequence start end from-end count t))

;;; Substitution

(defun %replace-matches (new-item item test mode key sequence start end from-end count)
  "Store NEW-ITEM over at most COUNT matching elements of SEQUENCE, and return SEQUENCE."
  (declare (type index count))
  (macrolet ((consider (place)
               `(when (and (> count 0) (%matches-p ,place))
                  (setf ,place new-item)
                  (decf count))))
    (if (and (listp sequence) (not from-end))
        (%do-list-range (cell sequence start end)
          (consider (%car cell)))
        (%with-elements ((data sequence) (from start) (to end))
          (%dispatch-vector (data simple-vector character-string (simple-array (unsigned-byte 8) (*)))
            (%do-directed (index from to from-end)
              (consider (%vector-ref data index))))
          (when (listp sequence)
            (%store-elements sequence start end data from to)))))
  sequence)

(%define-matching-functions (substitute substitute-if substitute-if-not) (new-item) (count)
  ("Return a copy of SEQUENCE with NEW-ITEM in place of the elements that match ITEM, or of COUNT of them."
   "Like SUBSTITUTE, for the elements that satisfy PREDICATE."
   "Like SUBSTITUTE, for the elements that do not satisfy PREDICATE.")
  (%replace-matches new-item item test mode key (copy-seq sequence) start end from-end (%count-limit count)))

(%define-matching-functions (nsubstitute nsubstitute-if nsubstitute-if-not) (new-item) (count)
  ("Like SUBSTITUTE, but modify SEQUENCE."
   "Like SUBSTITUTE-IF, but modify SEQUENCE."
   "Like SUBSTITUTE-IF-NOT, but modify SEQUENCE.")
  (%replace-matches new-item item test mode key sequence start end from-end (%count-limit count)))
