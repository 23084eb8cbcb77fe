;;;; Arrays (chapter 15): making and adjusting them.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t) (values list index index &optional)) %parse-dimension-list))
(defun %parse-dimension-list (given)
  (let ((dimensions '())
        (last nil)
        (rank 0)
        (size 1))
    (declare (type index rank))
    (dolist (dimension given)
      (setq size (* size (the index dimension)))
      (%enqueue dimension dimensions last)
      (when (>= (incf rank) array-rank-limit)
        (error "An array can have at most ~D dimensions." (- array-rank-limit 1))))
    (unless (< size array-total-size-limit)
      (error "An array with dimensions ~S would have more elements than ARRAY-TOTAL-SIZE-LIMIT allows."
             dimensions))
    (values dimensions rank size)))

(define-inline %parse-dimensions (dimensions)
  "Check the list designator DIMENSIONS. Return a list of them that no other thread has, the rank and the total size."
  (if (listp dimensions)
      (%parse-dimension-list dimensions)
      (values (list dimensions) 1 (the index dimensions))))

(define-inline %set-array-header (header dimensions size data displaced-to offset fill-pointer)
  (setf (%array-data header) data
        (%array-displaced-to header) displaced-to
        (%array-offset header) offset
        (%array-fill-pointer header) fill-pointer
        (%array-total-size header) size)
  (let ((axis 0))
    (declare (type index axis))
    (dolist (dimension dimensions header)
      (setf (%array-dimension header axis) (%truly-the index dimension))
      (incf axis))))

(defun %make-filled-vector (kind length item)
  "Return a simple vector of KIND with ITEM in each of its LENGTH elements."
  (declare (type vector-kind kind) (type index length))
  (let ((vector (%make-storage kind length)))
    ;; A new vector holds zero bits.
    (if (cond ((eql item 0) (or (= kind +general-kind+) (<= +bit-kind+ kind +signed-64-kind+)))
              ((= kind +double-float-kind+) (eql item 0d0))
              ((= kind +single-float-kind+) (eql item 0f0)))
        vector
        (%fill-storage vector item 0 length))))

(defun %make-simple-array (kind dimensions &optional (item nil item-p))
  (multiple-value-bind (dimensions rank size) (%parse-dimensions dimensions)
    (let ((data (if item-p (%make-filled-vector kind size item) (%make-storage kind size))))
      (if (eql rank 1)
          data
          (%set-array-header (%make-array-header kind rank t) dimensions size data nil 0 nil)))))

(defun %store-sequence (data start sequence)
  "Store the elements of SEQUENCE in DATA from START on. Return the index after the last."
  (declare (type storage-vector data) (type index start))
  (if (listp sequence)
      (%dispatch-vector (data simple-vector character-string)
        (dolist (element sequence start)
          (setf (%checked-ref data start) element)
          (incf start)))
      (%with-array-data ((source sequence) (from 0) (to nil))
        (%copy-storage data start source from (- to from))
        (+ start (- to from)))))

(defun %store-contents (data start dimensions contents)
  "Store the nested sequences CONTENTS in DATA from START on. Return the index after the last element."
  (declare (type storage-vector data) (type index start))
  (cond ((null dimensions)
         (setf (%checked-ref data start) contents)
         (+ start 1))
        ((not (eql (length contents) (first dimensions)))
         (error "The initial contents have a sequence of length ~D where the array's dimension is ~D."
                (length contents) (first dimensions)))
        ((null (rest dimensions))
         (%store-sequence data start contents))
        (t (map nil (lambda (row) (setq start (%store-contents data start (rest dimensions) row))) contents)
           start)))

(defun %store-initial-contents (array contents)
  (if (and (typep array 'storage-vector) (= (length contents) (length array)))
      (%store-sequence array 0 contents)
      (%store-contents (%array-storage array 0 0) 0 (array-dimensions array) contents)))

(defun %displacement-storage (kind size target offset)
  "Check that SIZE elements of KIND lie at OFFSET in TARGET. Return TARGET's storage if that cannot change."
  (declare (type array target) (type index size offset))
  (unless (eql kind (%array-element-kind target))
    (error "An array of element type ~S cannot be displaced to one of element type ~S."
           (%kind-element-type kind) (array-element-type target)))
  (when (> (+ offset size) (array-total-size target))
    (error "An array of ~D element~:P cannot be displaced to offset ~D of an array of ~D."
           size offset (array-total-size target)))
  (cond ((typep target 'storage-vector) target)
        ((typep target 'simple-array) (%array-data target))))

(define-inline %parse-fill-pointer (fill-pointer rank size)
  (cond ((null fill-pointer) nil)
        ((not (eql rank 1)) (error "Only a vector can have a fill pointer, and this array has rank ~D." rank))
        ((eq fill-pointer t) size)
        (t (%check-fill-pointer fill-pointer size))))

(defun make-array (dimensions &key (element-type t) (initial-element nil element-p)
                                   (initial-contents nil contents-p) adjustable fill-pointer
                                   displaced-to (displaced-index-offset 0))
  "Return a new array of DIMENSIONS that can hold objects of ELEMENT-TYPE."
  (when (if element-p (or contents-p displaced-to) (and contents-p displaced-to))
    (error "Only one of :INITIAL-ELEMENT, :INITIAL-CONTENTS and :DISPLACED-TO may be given."))
  (unless (or displaced-to (eql displaced-index-offset 0))
    (error ":DISPLACED-INDEX-OFFSET needs :DISPLACED-TO."))
  (multiple-value-bind (dimensions rank size) (%parse-dimensions dimensions)
    (let* ((kind (case element-type
                   ((t) +general-kind+)
                   (character +character-kind+)
                   (t (%element-type-kind element-type))))
           (simple-p (not (or adjustable fill-pointer displaced-to)))
           (data (cond (displaced-to (%displacement-storage kind size displaced-to displaced-index-offset))
                       (element-p (%make-filled-vector kind size initial-element))
                       (t (%make-storage kind size)))))
      (when contents-p
        (%store-contents data 0 dimensions initial-contents))
      (if (and simple-p (eql rank 1))
          data
          (%set-array-header (%make-array-header kind rank simple-p) dimensions size data displaced-to
                             displaced-index-offset (%parse-fill-pointer fill-pointer rank size))))))

(defun vector (&rest objects)
  "Return a new simple general vector of OBJECTS."
  (let ((result (%make-simple-vector (list-length objects)))
        (index 0))
    (declare (type index index))
    (dolist (object objects result)
      (setf (%vector-ref result index) object)
      (incf index))))

;;; Adjusting

(defun %copy-common-elements (new old)
  "Copy to the fresh array NEW each element of OLD whose subscripts are valid in both."
  (let ((to (%array-storage new 0 0))
        (old-dimensions (array-dimensions old)))
    (multiple-value-bind (from offset) (%array-storage old 0 (nth-value 2 (%parse-dimensions old-dimensions)))
      (labels ((copy (to-dimensions from-dimensions to-row from-row)
                 (let* ((to-size (if to-dimensions (first to-dimensions) 1))
                        (from-size (if from-dimensions (first from-dimensions) 1))
                        (to-start (* to-row to-size))
                        (from-start (* from-row from-size))
                        (count (min to-size from-size)))
                   (if (rest to-dimensions)
                       (dotimes (row count)
                         (copy (rest to-dimensions) (rest from-dimensions)
                               (+ to-start row) (+ from-start row)))
                       (%vector-copy to to-start from (+ offset from-start) count)))))
        (copy (array-dimensions new) old-dimensions 0 0)))))

(defun %adjusted-fill-pointer (array fill-pointer size)
  "Return the :FILL-POINTER argument for the replacement of ARRAY, which has SIZE elements."
  (cond (fill-pointer
         (if (%fill-pointer-p array) fill-pointer (%no-fill-pointer-error array)))
        ((not (%fill-pointer-p array)) nil)
        ((> (fill-pointer array) size)
         (error "ADJUST-ARRAY: the fill pointer ~D would lie beyond the new size ~D."
                (fill-pointer array) size))
        (t (fill-pointer array))))

(defun %check-displacement-acyclic (array target)
  (do ((link target (array-displacement link)))
      ((null link))
    (when (eq link array)
      (error "ADJUST-ARRAY: an array cannot be displaced to itself, even through other arrays."))))

(defun %resize-vector (vector size element-p item)
  "Do what ADJUST-ARRAY does to VECTOR when it is given SIZE, and at most an initial element."
  (declare (type vector vector) (type index size))
  (let ((fill-pointer (%adjusted-fill-pointer vector nil size))
        (count (min size (array-total-size vector))))
    (multiple-value-bind (old start) (%array-storage vector 0 count)
      (let ((data (%make-storage (%vector-kind old) size)))
        (%vector-copy data 0 old start count)
        (when element-p
          (%fill-storage data item count size))
        (if (typep vector 'storage-vector)
            data
            (without-interrupts
              (%set-array-header vector (list size) size data nil 0 fill-pointer)))))))

(defun adjust-array (array new-dimensions &rest options
                     &key (element-type nil element-type-p) (initial-element nil element-p)
                          (initial-contents nil contents-p) fill-pointer displaced-to displaced-index-offset)
  "Return an array like ARRAY with NEW-DIMENSIONS: ARRAY itself if it is adjustable, and else a new one."
  (declare (type array array) (ignore initial-contents))
  (when (and (vectorp array) (typep new-dimensions 'index)
             (not (or element-type-p contents-p fill-pointer displaced-to displaced-index-offset)))
    (return-from adjust-array (%resize-vector array new-dimensions element-p initial-element)))
  (multiple-value-bind (dimensions rank size) (%parse-dimensions new-dimensions)
    (unless (eql rank (array-rank array))
      (error "ADJUST-ARRAY: an array of rank ~D cannot take the dimensions ~S." (array-rank array) dimensions))
    (when (and element-type-p (/= (%element-type-kind element-type) (%array-element-kind array)))
      (error "ADJUST-ARRAY: the element type ~S is incompatible with the array's, ~S."
             element-type (array-element-type array)))
    (let* ((in-place-p (adjustable-array-p array))
           (new (apply #'make-array dimensions
                       :element-type (array-element-type array) :adjustable in-place-p
                       :fill-pointer (%adjusted-fill-pointer array fill-pointer size)
                       options)))
      (unless (or contents-p displaced-to)
        (%copy-common-elements new array))
      (flet ((become-new ()
               (without-interrupts
                 (%set-array-header array dimensions size (%array-data new) displaced-to (%array-offset new)
                                    (%array-fill-pointer new)))))
        (cond ((not in-place-p) new)
              ((%array-data new) (become-new))
              ;; Two threads must not each close half of a circle.
              (t (with-definition-lock
                   (%check-displacement-acyclic array displaced-to)
                   (become-new))))))))
