;;;; Arrays (chapter 15): searching, comparing, filling, copying and reversing a range of a simple vector of any kind.
;;;;
;;;; A short range is done here, a word at a time, and a long one by the runtime's vector instructions. The callers have
;;;; checked the bounds against the very vector.

(in-package "FUNCL-INTERNALS")

(defconstant +long-scan+ 24
  "From so many elements on, a loop that takes one at a time is slower than a call of the runtime.")

(defconstant +long-word-scan+ 1024
  "The same in bits, for a loop that takes a word at a time.")

(declaim (ftype (function * (values index &optional))
                %vector-common-prefix %copy-ascii %common-prefix %storage-count-of)
         (ftype (function * (values (or null index) &optional))
                %vector-position %vector-search %word-position %storage-position))

(define-inline %packed-p (data)
  "Return true if the elements of DATA are characters or real numbers, of which a word holds one or more."
  (<= +base-char-kind+ (%vector-kind data) +double-float-kind+))

;;; Searching

(define-inline %item-bits (item)
  "Return the bits of an element that holds ITEM, or more than those. Other items may have the same."
  (typecase item
    (character (%char-code item))
    (fixnum (low-word item))
    (double-float (low-word (%double-bits item)))
    (single-float (low-word (%single-bits item)))
    (integer (low-word item))
    (t 0)))

(defmacro %with-word-matches ((matches item shift) &body body)
  "Run BODY with the local function MATCHES, which takes a word and returns the top bit of each element in it that has
the bits of ITEM."
  `(let* ((width (ash 1 (%truly-the (integer 0 6) ,shift)))
          (lowest (%lowest-bits ,shift))
          (highest (%shift-left lowest (- width 1)))
          (others (logxor highest #xFFFFFFFFFFFFFFFF))
          (pattern (low-word (* lowest (logand (%item-bits ,item) (%bits-below width))))))
     (flet ((,matches (word)
              (let ((differences (logxor word pattern)))
                (logandc1 (logior (low-word (+ (logand differences others) others)) differences) highest))))
       (declare (inline ,matches))
       ,@body)))

(defun %word-position (item data start end from-end)
  "Return the place of the first or last element of the packed vector DATA that has the bits of ITEM."
  (declare (type storage-vector data) (type index start end) (optimize (safety 0)))
  (when (< start end)
    (let* ((shift (%element-shift data))
           (low (%bit-position start shift))
           (high (%bit-position end shift))
           (first (ash low -6))
           (last (ash (%truly-the index (- high 1)) -6)))
      (%with-word-matches (matches item shift)
        (macrolet ((scan (from to step first-mask last-mask bit-form)
                     `(let ((index ,from)
                            (found (logand (matches (%storage-word data ,from)) ,first-mask)))
                        (declare (type index index) (type unsigned-word found))
                        (do () ((= index ,to) (setq found (logand found ,last-mask)))
                          (unless (zerop found)
                            (return))
                          (setq index (+ index ,step)
                                found (matches (%storage-word data index))))
                        (and (/= found 0) (ash (%truly-the index (+ (* index 64) ,bit-form)) (- shift))))))
          (if from-end
              (scan last first -1 (%bits-below high) (%bits-from low) (- (%word-length found) 1))
              (scan first last 1 (%bits-from low) (%bits-below high) (%trailing-zeros found))))))))

(defun %storage-position (item data start end from-end)
  "Return the place in DATA, from START below END, of the first or last element that is EQL to ITEM."
  (declare (type storage-vector data) (type index start end) (optimize (safety 0)))
  (macrolet ((scan (test)
               `(if from-end
                    (do ((index end)) ((<= index start) nil)
                      (declare (type index index))
                      (when (,test item (%vector-ref data (decf index)))
                        (return index)))
                    (%do-range (index start end nil)
                      (when (,test item (%vector-ref data index))
                        (return index))))))
    (let ((count (- end start)))
      (cond ((typep data 'character-string)
             (cond ((not (characterp item)) nil)
                   ((< count +long-scan+) (scan eq))
                   (t (%vector-position item data start end from-end))))
            ((typep data 'simple-vector)
             (cond ((typep item '(and number (not fixnum))) (scan eql))
                   ((< count +long-scan+) (scan eq))
                   (t (%vector-position item data start end from-end))))
            ((%packed-p data)
             (let ((index (if (and (> (%bit-position count (%element-shift data)) (ash +long-word-scan+ -1))
                                   (not (typep data 'simple-bit-vector))
                                   (not (typep item 'bignum)))
                              (%vector-position item data start end from-end)
                              (%word-position item data start end from-end))))
               ;; An element with the same bits is another object only if DATA cannot hold ITEM.
               (and index (eql item (%vector-ref data index)) index)))
            (t (scan eql))))))

(defun %storage-count-of (item data start end)
  "Return how many elements of DATA from START below END are EQL to ITEM."
  (declare (type storage-vector data) (type index start end) (optimize (safety 0)))
  (let ((first (%storage-position item data start end nil))
        (count 0))
    (declare (type index count))
    (cond ((null first))
          ((%packed-p data)
           (let* ((shift (%element-shift data))
                  (low (%bit-position first shift))
                  (high (%bit-position end shift)))
             (%with-word-matches (matches item shift)
               (%do-masked-words (index mask low high)
                 (incf count (logcount (logand (matches (%storage-word data index)) mask)))))))
          (t (%dispatch-vector (data simple-vector)
               (%do-range (index first end)
                 (when (eql item (%vector-ref data index))
                   (incf count))))))
    count))

;;; Comparing

(defun %common-prefix (data1 start1 data2 start2 count)
  "Return how many of COUNT elements are the same bits in two simple vectors, before two differ.
It is 0 unless they have one kind or are both strings."
  (declare (type storage-vector data1 data2) (type index start1 start2 count) (optimize (safety 0)))
  (cond ((or (= count 0) (= (%vector-kind data1) +empty-kind+)) 0)
        ((= (%vector-kind data1) (%vector-kind data2))
         (let* ((shift (%element-shift data1))
                (size (%bit-position count shift))
                (low1 (%bit-position start1 shift))
                (low2 (%bit-position start2 shift)))
           (macrolet ((scan (differences)
                        `(do ((done 0 (+ done 64)))
                             ((>= done size) count)
                           (declare (type index done))
                           (let ((differences ,differences))
                             (unless (zerop differences)
                               (return (min count (ash (+ done (%trailing-zeros differences)) (- shift)))))))))
             (cond ((and (> size +long-word-scan+) (> shift 0))
                    (%vector-common-prefix data1 start1 data2 start2 count))
                   ((logtest (logior low1 low2) 63)
                    (scan (let ((width (min 64 (- size done))))
                            (logxor (%storage-bits data1 (+ low1 done) width)
                                    (%storage-bits data2 (+ low2 done) width)))))
                   (t (scan (logxor (%storage-word data1 (ash (+ low1 done) -6))
                                    (%storage-word data2 (ash (+ low2 done) -6)))))))))
        ((and (typep data1 'simple-base-string) (typep data2 'character-string))
         (if (< count +long-scan+)
             (%do-range (index 0 count count)
               (unless (eq (%vector-ref data1 (+ start1 index)) (%vector-ref data2 (+ start2 index)))
                 (return index)))
             (%vector-common-prefix data1 start1 data2 start2 count)))
        ((and (typep data1 'character-string) (typep data2 'simple-base-string))
         (%common-prefix data2 start2 data1 start1 count))
        (t 0)))

;;; Filling. Other threads may be writing the elements beside the range, so only bits are stored with their neighbours.

(defun %fill-bits (data bit start end)
  (declare (type simple-bit-vector data) (type bit bit) (type index start end))
  (let ((pattern (low-word (- bit))))
    (%do-masked-words (index mask start end)
      (setf (%storage-word data index)
            (if (= mask #xFFFFFFFFFFFFFFFF)
                pattern
                (logior (logandc2 (%storage-word data index) mask) (logand pattern mask)))))))

(defun %fill-storage (data item start end)
  "Store ITEM in DATA from START below END, and return DATA."
  (declare (type storage-vector data) (type index start end))
  (macrolet ((fill-singly (start end)
               `(%do-range (index ,start ,end)
                  (setf (%vector-ref data index) item))))
    (cond ((>= start end))
          ((typep data 'simple-vector)
           (cond ((< (- end start) +long-scan+) (fill-singly start end))
                 (t (setf (%vector-ref data start) item)
                    (%vector-replicate data start end))))
          ((typep data 'simple-bit-vector) (%fill-bits data item start end))
          ((not (%packed-p data)) (fill-singly start end))
          (t (setf (%vector-ref data start) item)
             (let* ((shift (%element-shift data))
                    (low (%bit-position start shift))
                    (high (%bit-position end shift))
                    (first (ash (+ low 63) -6))
                    (last (ash high -6)))
               (if (> (- high low) (* 2 +long-word-scan+))
                   (%vector-replicate data start end)
                   (let ((pattern (low-word (* (%lowest-bits shift)
                                               (logand (%item-bits item) (%bits-below (ash 1 shift))))))
                         (head-end (min end (ash (%bit-position first 6) (- shift)))))
                     (%do-range (index first last)
                       (setf (%storage-word data index) pattern))
                     (%dispatch-vector (data (simple-array (unsigned-byte 8) (*)) simple-base-string)
                       (fill-singly (+ start 1) head-end)
                       (fill-singly (max head-end (ash (%bit-position last 6) (- shift))) end))))))))
  data)

;;; Copying

(defun %copy-storage (to to-start from from-start count)
  "Copy COUNT elements between simple vectors of any kinds, and return TO. The ranges may overlap."
  (declare (type storage-vector to from) (type index to-start from-start count))
  (%check-storage-range to to-start count)
  (%check-storage-range from from-start count)
  (macrolet ((copy (done)
               `(%do-range (index ,done count)
                  (setf (%vector-ref to (%truly-the index (+ to-start index)))
                        (%vector-ref from (%truly-the index (+ from-start index))))))
             (copy-text ()
               `(copy (if (< count +long-scan+) 0 (%copy-ascii to to-start from from-start (+ from-start count))))))
    (cond ((= (%vector-kind to) (%vector-kind from)) (%vector-copy to to-start from from-start count))
          ((and (typep to 'character-string) (typep from 'simple-base-string)) (copy-text))
          ((and (typep to 'simple-base-string) (typep from 'character-string)) (copy-text))
          (t (copy 0))))
  to)

(defmacro %collect-bit-words ((position width count) form)
  "Return a new vector of COUNT bits. FORM yields the WIDTH of them that start at each POSITION."
  `(let ((result (%make-vector +bit-kind+ ,count)))
     (do ((,position 0 (+ ,position 64)))
         ((>= ,position ,count) result)
       (declare (type index ,position))
       (let ((,width (min 64 (- ,count ,position))))
         (setf (%storage-word result (ash ,position -6)) ,form)))))

(declaim (ftype (function (t t t) (values storage-vector &optional)) %subvector %reversed-subvector %reverse-storage))
(defun %subvector (data start end)
  "Return a new simple vector like DATA that holds its elements from START below END."
  (declare (type storage-vector data) (type index start end))
  (let ((count (- end start)))
    (if (typep data 'simple-bit-vector)
        (progn (%check-storage-range data start (the index count))
               (%collect-bit-words (position width count)
                 (%storage-bits data (+ start position) width)))
        (let ((result (%make-storage (%vector-kind data) count)))
          (%vector-copy result 0 data start count)
          result))))

;;; Reversing

(defmacro %reverse-word (form)
  (let ((word form))
    (dolist (step '((1 . #x5555555555555555) (2 . #x3333333333333333) (4 . #x0F0F0F0F0F0F0F0F)
                    (8 . #x00FF00FF00FF00FF) (16 . #x0000FFFF0000FFFF) (32 . #x00000000FFFFFFFF))
                  word)
      (setq word `(let ((word ,word))
                    (logior (ash (logand word ,(cdr step)) ,(car step))
                            (logand (ash word ,(- (car step))) ,(cdr step))))))))

(defun %reversed-subvector (data start end)
  "Like %SUBVECTOR, with the elements in the opposite order."
  (declare (type storage-vector data) (type index start end))
  (let ((count (- end start)))
    (if (typep data 'simple-bit-vector)
        (%collect-bit-words (position width count)
          (%shift-right (%reverse-word (%storage-bits data (- end position width) width)) (- width)))
        (%reverse-storage (%subvector data start end) 0 count))))

(defun %reverse-storage (data start end)
  "Reverse the elements of DATA from START below END, and return DATA."
  (declare (type storage-vector data) (type index start end))
  (cond ((typep data 'simple-bit-vector)
         (%vector-copy data start (%reversed-subvector data start end) 0 (- end start)))
        ((and (> (- end start) (if (typep data 'character-string) +long-scan+ 4)) (%packed-p data))
         (%vector-reverse data start end))
        (t (%dispatch-vector (data simple-vector character-string)
             (do ((low start (%truly-the index (+ low 1)))
                  (high (- end 1) (- high 1)))
                 ((>= low high))
               (let ((element (%vector-ref data low)))
                 (setf (%vector-ref data low) (%vector-ref data (%truly-the index high))
                       (%vector-ref data (%truly-the index high)) element))))))
  data)
