;;;; Sequences (chapter 17): finding and counting elements.

(in-package "FUNCL-INTERNALS")

(define-inline %effective-mode (item test mode key data)
  "Return MODE, or :EQ if that must give the same answers for the elements of DATA."
  (if (and (eq mode :test) (eq test #'char=) (null key) (characterp item) (typep data 'simple-string))
      :eq
      mode))

(deftype scannable-vector ()
  "The vectors that the runtime searches."
  '(or character-string simple-vector simple-base-string (simple-array (unsigned-byte 8) (*)) simple-bit-vector))

(declaim (ftype (function (t t t t t) (values (or null index) &optional)) %storage-position))
(defun %storage-position (item data start end from-end)
  "Return the place in DATA, from START below END, of the first or last element that is EQ to ITEM."
  (declare (type storage-vector data) (type index start end))
  (if (and (> (- end start) +long-scan+) (not from-end) (typep data 'scannable-vector))
      (%vector-position item data start end)
      (%dispatch-vector (data character-string simple-vector simple-base-string)
        (%do-directed (index start end from-end nil)
          (when (eq item (%vector-ref data index))
            (return index))))))

(declaim (ftype (function (t t t t) (values (or null index) &optional)) %position-eql))
(defun %position-eql (item sequence start end)
  "Do what POSITION does without a test, a key or a direction."
  (cond ((and (typep sequence 'storage-vector) (typep item '(or character fixnum symbol)))
         (%with-array-data ((data sequence) (start start) (end end))
           (%storage-position item data start end nil)))
        ((listp sequence)
         (%do-list-range (cell sequence start end index nil)
           (when (eql item (%car cell))
             (return index))))
        (t (multiple-value-bind (test mode) (%choose-item-test item nil nil)
             (values (%find-in-vector item test mode nil sequence start end nil))))))

(defun %find-in-list (item test mode key list start end from-end)
  (let ((position nil)
        (found nil))
    (%do-list-range (cell list start end index (values position found))
      (let ((candidate (%car cell)))
        (when (%matches-p candidate)
          (if from-end
              (setq position index found candidate)
              (return (values index candidate))))))))

(defun %find-in-vector (item test mode key vector start end from-end)
  (%with-vector-data ((data vector) (from start) (to end))
    (let* ((offset (- from (%truly-the index start)))
           (mode (%effective-mode item test mode key data)))
      (if (and (eq mode :eq) (null key))
          (let ((index (%storage-position item data from to from-end)))
            (if index
                (values (- (%truly-the index index) offset) item)
                (values nil nil)))
          (%dispatch-vector (data simple-vector character-string)
            (%do-directed (index from to from-end (values nil nil))
              (let ((candidate (%vector-ref data index)))
                (when (%matches-p candidate)
                  (return (values (- index offset) candidate))))))))))

(defmacro %find-match ()
  "Return the position of the matching element and the element itself, or two NILs."
  '(if (listp sequence)
    (%find-in-list item test mode key sequence start end from-end)
    (%find-in-vector item test mode key sequence start end from-end)))

(declaim (ftype (function (t t &rest t) (values (or index null) &optional))
                position position-if position-if-not))
(%define-matching-functions (position position-if position-if-not) () ()
  ("Return the index of the first element of SEQUENCE that matches ITEM, or of the last, or NIL."
   "Like POSITION, for an element that satisfies PREDICATE."
   "Like POSITION, for an element that does not satisfy PREDICATE.")
  (values (%find-match)))

(%define-matching-functions (find find-if find-if-not) () ()
  ("Return the first element of SEQUENCE that matches ITEM, or the last, or NIL."
   "Like FIND, for an element that satisfies PREDICATE."
   "Like FIND, for an element that does not satisfy PREDICATE.")
  (nth-value 1 (%find-match)))

(defun %count-matches (item test mode key sequence start end from-end)
  (let ((count 0))
    (macrolet ((tally (test)
                 `(when ,test
                    (setq count (%truly-the index (+ count 1))))))
      (if (and (listp sequence) (not from-end))
          (%do-list-range (cell sequence start end)
            (tally (%matches-p (%car cell))))
          (%with-elements ((data sequence) (from start) (to end))
            (cond ((or key (not (eq (%effective-mode item test mode key data) :eq)))
                   (%dispatch-vector (data simple-vector character-string)
                     (%do-directed (index from to from-end)
                       (tally (%matches-p (%vector-ref data index))))))
                  ((and (typep data 'simple-bit-vector) (typep item 'bit))
                   (let ((ones (%count-ones data from to)))
                     (setq count (%truly-the index (if (eql item 1) ones (- to from ones))))))
                  (t (%dispatch-vector (data simple-vector character-string)
                       (%do-range (index from to)
                         (tally (eq item (%vector-ref data index))))))))))
    count))

(declaim (ftype (function (t t &rest t) (values index &optional)) count count-if count-if-not))
(%define-matching-functions (count count-if count-if-not) () ()
  ("Return the number of elements of SEQUENCE that match ITEM."
   "Return the number of elements of SEQUENCE that satisfy PREDICATE."
   "Return the number of elements of SEQUENCE that do not satisfy PREDICATE.")
  (%count-matches item test mode key sequence start end from-end))
