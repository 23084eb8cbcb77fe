;;;; Sequences (chapter 17): finding and counting elements.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t t t t) (values (or null index) &optional)) %position-eql))
(defun %position-eql (item sequence start end from-end)
  "Do what POSITION does without a test or a key."
  (cond ((typep sequence 'storage-vector)
         (%storage-position item sequence start (%vector-end sequence start end) from-end))
        ((not (listp sequence)) (values (%find-in-vector item #'eql :eql nil sequence start end from-end)))
        ((and (typep item 'identity-compared) (not from-end))
         (%do-list-range (cell sequence start end index nil)
           (when (eq item (%car cell))
             (return index))))
        (t (values (%find-in-list item #'eql :eql nil sequence start end from-end)))))

(defun %find-in-list (item test mode key list start end from-end)
  (let ((position nil)
        (found nil))
    (%with-common-matches
      (%do-list-range (cell list start end index (values position found))
        (let ((candidate (%car cell)))
          (when (%matches-p candidate)
            (if from-end
                (setq position index found candidate)
                (return (values index candidate)))))))))

(defun %find-in-vector (item test mode key vector start end from-end)
  (%with-vector-data ((data vector) (from start) (to end))
    (let ((offset (- from (%truly-the index start))))
      (if (%plain-match-p item test mode key data)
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
    (macrolet ((tally (element)
                 `(when (%matches-p ,element)
                    (setq count (%truly-the index (+ count 1))))))
      (if (and (listp sequence) (not from-end))
          (%with-common-matches
            (%do-list-range (cell sequence start end index count)
              (tally (%car cell))))
          (%with-elements ((data sequence) (from start) (to end))
            (if (%plain-match-p item test mode key data)
                (%storage-count-of item data from to)
                (%dispatch-vector (data simple-vector character-string)
                  (%do-directed (index from to from-end count)
                    (tally (%vector-ref data index))))))))))

(declaim (ftype (function (t t &rest t) (values index &optional)) count count-if count-if-not))
(%define-matching-functions (count count-if count-if-not) () ()
  ("Return the number of elements of SEQUENCE that match ITEM."
   "Return the number of elements of SEQUENCE that satisfy PREDICATE."
   "Return the number of elements of SEQUENCE that do not satisfy PREDICATE.")
  (%count-matches item test mode key sequence start end from-end))
