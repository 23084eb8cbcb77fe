;;;; Sequences (chapter 17): MISMATCH and SEARCH.

(in-package "FUNCL-INTERNALS")

;;; Trying a pattern at each place can take the product of the lengths, so a longer one than these is sought in
;;; linear time.
(defconstant +longest-tried-pattern+ 16)
(defconstant +longest-bulk-pattern+ 256 "The limit where the runtime compares many elements at once.")

(defun %pair-mode (test mode key data1 data2)
  "Return MODE, or :EQL if that must give the same answers for the elements of DATA1 and DATA2."
  (if (and (null key) (typep data1 'simple-string) (typep data2 'simple-string)
           (or (eq mode :eq) (and (eq mode :test) (or (eq test #'char=) (eq test #'equal)))))
      :eql
      mode))

(define-inline %ignores-case-p (test mode key data1 data2)
  (and (eq mode :test) (null key) (or (eq test #'char-equal) (eq test #'equalp))
       (typep data1 'simple-string) (typep data2 'simple-string)))

(defmacro %with-pair-test ((same-p data1 data2) &body body)
  "Run BODY with the local macro SAME-P, which tests the elements at two indices of DATA1 and DATA2 with the
variables TEST, MODE and KEY. Strings have a copy of BODY to themselves."
  `(if (and (eq mode :eql) (null key) (typep ,data1 'character-string) (typep ,data2 'character-string))
       (macrolet ((,same-p (index1 index2)
                    (list 'eq
                          (list '%vector-ref ',data1 (list '%truly-the 'index index1))
                          (list '%vector-ref ',data2 (list '%truly-the 'index index2)))))
         ,@body)
       (macrolet ((,same-p (index1 index2)
                    (list '%pair-matches-p ',data1 index1 ',data2 index2)))
         ,@body)))

(define-inline %storage-ref (data index)
  (%dispatch-vector (data simple-vector)
    (%vector-ref data (%truly-the index index))))

(defmacro %pair-matches-p (data1 index1 data2 index2)
  `(let ((item (%keyed key (%storage-ref ,data1 ,index1))))
     (%matches-p (%storage-ref ,data2 ,index2))))

(defun %mismatch-lists (test mode key list1 start1 list2 start2)
  "Do the work of MISMATCH on the rests of two lists, which are followed only as far as they match."
  (do ((tail1 (%list-start list1 start1 nil) (%cdr tail1))
       (tail2 (%list-start list2 start2 nil) (%cdr tail2))
       (index start1 (%truly-the index (+ index 1))))
      ((or (endp tail1) (endp tail2)) (and (or tail1 tail2) index))
    (let ((item (%keyed key (%car tail1))))
      (unless (%matches-p (%car tail2))
        (return index)))))

(declaim (ftype (function (t t &rest t) (values (or index null) &optional)) mismatch search))
(defun mismatch (sequence-1 sequence-2 &key from-end test test-not key (start1 0) end1 (start2 0) end2)
  "Return the index in SEQUENCE-1 at which the two ranges first differ, or NIL if they match.
With FROM-END they are aligned at their ends, and the result is one more than the last such index."
  (multiple-value-bind (test mode) (%choose-test test test-not)
    (when (and (listp sequence-1) (listp sequence-2) (not (or from-end end1 end2)))
      (return-from mismatch (%mismatch-lists test mode (%key-function key) sequence-1 start1 sequence-2 start2)))
    (%with-elements ((data1 sequence-1) (from1 start1) (to1 end1))
      (%with-elements ((data2 sequence-2) (from2 start2) (to2 end2))
        (let* ((key (%key-function key))
               (mode (%pair-mode test mode key data1 data2))
               (count (min (- to1 from1) (- to2 from2)))
               (low (if from-end (- to1 count) from1))
               (shift (if from-end (- to2 to1) (- from2 from1)))
               (same (cond ((and (or (eq mode :eq) (eq mode :eql)) (not key))
                            (%common-prefix data1 low data2 (+ low shift) count))
                           ((%ignores-case-p test mode key data1 data2)
                            (%folded-prefix data1 low data2 (+ low shift) count))
                           (t 0)))
               (place (%with-pair-test (same-p data1 data2)
                        (%do-directed (index (+ low same) (+ low count) from-end nil)
                          (unless (same-p index (+ index shift))
                            (return (if from-end (+ index 1) index)))))))
          (when (or place (/= (- to1 from1) (- to2 from2)))
            (+ (- (or place (if from-end low (+ low count))) from1) start1)))))))

(defun %search-by-trial (test mode key pattern start end text from to from-end)
  "Return the place in TEXT of the first or last match, by trying each in turn."
  (declare (type storage-vector pattern text) (type index start end from to))
  (let ((limit (- (+ to 1) (- end start))))
    (%with-pair-test (same-p pattern text)
      (flet ((match-p (place)
               (%do-range (index start end t)
                 (unless (same-p index (+ place (- index start)))
                   (return nil)))))
        (declare (inline match-p))
        (if (and (eq mode :eql) (not key) (not from-end) (< start end))
            (do ((first (%storage-ref pattern start))
                 (place from (+ place 1)))
                ((or (>= place limit) (null (setq place (%storage-position first text place limit nil)))) nil)
              (when (match-p place)
                (return place)))
            (%do-directed (place from limit from-end nil)
              (when (match-p place)
                (return place))))))))

(defun %search-ignoring-case (pattern start end text from to from-end)
  "Like %SEARCH-BY-TRIAL, for two strings and a pattern that is not empty."
  (declare (type simple-string pattern text) (type index start end from to))
  (let* ((upper (char-upcase (%string-ref pattern start)))
         (lower (char-downcase upper))
         (count (- end start)))
    (%do-directed (place from (- (+ to 1) count) from-end nil)
      (let ((character (%string-ref text place)))
        (when (and (or (eq character upper) (eq character lower))
                   (= (%folded-prefix pattern start text place count) count))
          (return place))))))

(defun %search-in-bulk (pattern start end text from to)
  "Return the place in TEXT, whose elements are 8 or 32 bits wide, of the first run that is EQL to that of PATTERN.
That has the same kind, or is a base string."
  (declare (type storage-vector pattern text) (type index start end))
  (if (= (%vector-kind pattern) (%vector-kind text))
      (%vector-search pattern start end text from to)
      (let ((count (- end start)))
        (%vector-search (%copy-storage (%make-storage (%vector-kind text) count) 0 pattern start count) 0 count
                        text from to))))

(defun %search-list-by-trial (test mode key pattern start end list from)
  "Return the index of the first match in LIST from the index FROM on, and follow it no further."
  (declare (type storage-vector pattern) (type index start end))
  (do ((place from (%truly-the index (+ place 1)))
       (tail (%list-start list from nil) (%cdr tail)))
      (nil)
    (let ((rest tail))
      (%do-range (index start end (return-from %search-list-by-trial place))
        (when (endp rest)
          (return-from %search-list-by-trial nil))
        (let ((item (%keyed key (%storage-ref pattern index))))
          (unless (%matches-p (pop rest))
            (return)))))))

(defun %search-by-borders (test mode key pattern start end text from to from-end)
  "Like %SEARCH-BY-TRIAL, in linear time by the Knuth-Morris-Pratt method. TEST must be an equivalence."
  (declare (type storage-vector pattern text) (type index start end from to))
  (let* ((size (- end start))
         (borders (%make-simple-vector size))
         (matched 0))
    (declare (type index matched))
    (flet ((pattern-index (count)
             (if from-end (- end count 1) (+ start count))))
      (declare (inline pattern-index))
      (macrolet ((advance (test)
                   `(do ()
                        ((cond (,test (incf matched))
                               (t (= matched 0))))
                      (setq matched (svref borders (- matched 1))))))
        (%do-range (count 1 size)
          (advance (%pair-matches-p pattern (pattern-index matched) pattern (pattern-index count)))
          (setf (svref borders count) matched))
        (setq matched 0)
        (%with-pair-test (same-p pattern text)
          (%do-directed (place from to from-end nil)
            (advance (same-p (pattern-index matched) place))
            (when (= matched size)
              (return (if from-end place (- (+ place 1) size))))))))))

(defun %equivalence-p (test mode)
  "Return true if TEST, in MODE, is known to be an equivalence relation."
  (case mode
    ((:eq :eql) t)
    (:test (or (eq test #'equal) (eq test #'equalp) (eq test #'char=) (eq test #'char-equal)))))

(defun search (sequence-1 sequence-2 &key from-end test test-not key (start1 0) end1 (start2 0) end2)
  "Return the index in SEQUENCE-2 of the first or last subsequence that matches SEQUENCE-1, or NIL."
  (multiple-value-bind (test mode) (%choose-test test test-not)
    (%with-elements ((pattern sequence-1) (start start1) (end end1))
      (when (and (listp sequence-2) (not (or from-end end2)) (<= (- end start) +longest-tried-pattern+))
        (return-from search (%search-list-by-trial test mode (%key-function key) pattern start end sequence-2 start2)))
      (%with-elements ((text sequence-2) (from start2) (to end2))
        (let* ((key (%key-function key))
               (mode (%pair-mode test mode key pattern text))
               (place (cond ((> (- end start) (- to from)) nil)
                            ((and (eq mode :eql) (not (or key from-end)) (<= 1 (- end start) +longest-bulk-pattern+)
                                  (if (typep text 'character-string)
                                      (typep pattern '(or character-string simple-base-string))
                                      (and (= (%vector-kind pattern) (%vector-kind text))
                                           (= (%kind-bits (%vector-kind text)) 8))))
                             (%search-in-bulk pattern start end text from to))
                            ((and (> (- end start) +longest-tried-pattern+) (%equivalence-p test mode))
                             (%search-by-borders test mode key pattern start end text from to from-end))
                            ((and (< start end) (%ignores-case-p test mode key pattern text))
                             (%search-ignoring-case pattern start end text from to from-end))
                            (t (%search-by-trial test mode key pattern start end text from to from-end)))))
          (and place (+ (- place from) start2)))))))
