;;;; Arrays (chapter 15): the simple vectors that hold every array's elements.
;;;;
;;;; Element I of an array header is element OFFSET + I of its DATA. The exception is an array displaced to
;;;; one that can be adjusted: its DATA is NIL, and each access follows DISPLACED-TO.
;;;;
;;;; The runtime defines a constant for each kind of vector, and the vectors *KIND-ELEMENT-TYPES* and
;;;; *KIND-ELEMENT-BITS*.
;;;;
;;;; Another thread can adjust a header that is not simple between any two reads of it. So its size and its offset
;;;; prove nothing: each place is checked against the simple vector that is then used.

(in-package "FUNCL-INTERNALS")

(defconstant array-rank-limit 129
  "The exclusive upper bound on the rank of an array.")

(defconstant array-dimension-limit #x100000000000000
  "The exclusive upper bound on each dimension of an array.")

(defconstant array-total-size-limit #x100000000000000
  "The exclusive upper bound on the number of elements in an array.")

(deftype storage-vector ()
  "A simple vector of any kind."
  '(simple-array * (*)))

(deftype character-string ()
  "The kind of simple string that holds any character."
  '(simple-array character (*)))

(deftype vector-kind ()
  "The number that stands for an upgraded element type."
  `(integer 0 (,+kind-count+)))

(defun %kind-element-type (kind)
  "Return the element type of the vectors of KIND."
  (declare (type vector-kind kind))
  (%vector-ref (%truly-the simple-vector *kind-element-types*) kind))

(defun %standard-element-type-kind (type)
  "Return the kind for TYPE if it is one of the common element types, and otherwise NIL."
  (case type
    ((t) +general-kind+)
    (character +character-kind+)
    ((base-char standard-char) +base-char-kind+)
    (bit +bit-kind+)
    (fixnum +fixnum-kind+)
    (single-float +single-float-kind+)
    (double-float +double-float-kind+)
    (t (let ((types (%truly-the simple-vector *kind-element-types*)))
         (cond ((not (typep type '(cons symbol (cons t null)))) (and (null type) +empty-kind+))
               ((and (eq (first type) 'unsigned-byte) (eql (second type) 8)) +octet-kind+)
               (t (dotimes (kind (%vector-length types) nil)
                    (let ((known (%vector-ref types kind)))
                      (when (and (consp known) (eq (second type) (second known)) (eq (first type) (first known)))
                        (return kind))))))))))

(declaim (ftype (function (t &optional t) (values vector-kind &optional)) %element-type-kind))
(defun %element-type-kind (type &optional environment)
  "Return the kind of vector that holds elements of TYPE."
  (or (%standard-element-type-kind type)
      (%upgraded-kind type environment)))

;;; Access to a vector whose kind the compiler does not know

(defmacro %kind-case (vector access)
  "Evaluate ACCESS with the kind of VECTOR, a variable, known."
  (let ((clauses '()))
    (flet ((known (kind)
             (if (= kind +empty-kind+)
                 `(%empty-array-error ,vector)
                 `(let ((,vector (%truly-the (simple-array ,(%kind-element-type kind) (*)) ,vector)))
                    ,access))))
      (dotimes (kind +kind-count+)
        (unless (or (= kind +general-kind+) (= kind +character-kind+))
          (push `(,(if clauses kind t) ,(known kind)) clauses)))
      `(let ((kind (%vector-kind ,vector)))
         (cond ((= kind +general-kind+) ,(known +general-kind+))
               ((= kind +character-kind+) ,(known +character-kind+))
               (t (case kind ,@clauses)))))))

(declaim (ftype (function (t) nil) %empty-array-error))
(defun %empty-array-error (array)
  (error 'simple-type-error
         :datum array :expected-type '(not (array nil))
         :format-control "An array whose element type is NIL has no elements to read or write."
         :format-arguments '()))

;; A routine tries these first. They get what it leaves, such as an element that needs a box.
(defun %general-vector-ref (vector index)
  (let ((vector (%truly-the storage-vector vector))
        (index (%truly-the index index)))
    (%kind-case vector (%vector-ref vector index))))

(defun %general-vector-set (vector index value)
  (let ((vector (%truly-the storage-vector vector))
        (index (%truly-the index index)))
    (%kind-case vector (setf (%vector-ref vector index) value))
    value))

(defmacro %dispatch-vector ((vector &rest types) &body body)
  "Run a copy of BODY compiled for the first of TYPES that the variable VECTOR has, or else a general copy."
  `(cond ,@(mapcar (lambda (type)
                     `((typep ,vector ',type)
                       (let ((,vector (%truly-the ,type ,vector)))
                         ,@body)))
                   types)
         (t ,@body)))

(defmacro %do-range ((index start end &optional result) &body body)
  "Run BODY with INDEX going from START below END, which must both be valid indices."
  (with-gensyms (limit)
    `(do ((,index (%truly-the index ,start) (%truly-the index (+ ,index 1)))
          (,limit (%truly-the index ,end)))
         ((>= ,index ,limit) ,result)
       ,@body)))

;;; Finding an array's storage

(declaim (ftype (function () nil) %changed-array-error))
(defun %changed-array-error ()
  (error "Another thread changed the size of an array or a sequence while this one was using it."))

(define-inline %check-storage-range (data start count)
  "Signal an error unless the simple vector DATA has COUNT elements from START on."
  (unless (<= (+ (%truly-the index start) (%truly-the index count)) (%vector-length data))
    (%changed-array-error)))

(declaim (ftype (function (t t t) (values storage-vector index &optional)) %array-storage))
(defun %array-storage (array start count)
  "Return the simple vector that holds COUNT elements of ARRAY from the row-major index START on, and the place of the
first of them there."
  (declare (type array array) (type index start count))
  (if (typep array 'storage-vector)
      (progn (%check-storage-range array start count)
             (values array start))
      (let* ((data (%array-data array))
             (offset (%truly-the index (%array-offset array)))
             (target (or data (%array-displaced-to array) (%changed-array-error))))
        (when (and (null data) (> (+ offset (array-total-size array)) (array-total-size target)))
          (error "This array is displaced to one that has since been adjusted to only ~D element~:P."
                 (array-total-size target)))
        (%array-storage target (+ start offset) count))))

(defun displaced-too-far-p (array)
  "True if ARRAY has lost its elements, because an array that it is displaced to has been made smaller."
  (let ((target (and (typep array '%array-header) (null (%array-data array)) (%array-displaced-to array))))
    (and target
         (or (> (+ (%array-offset array) (%array-total-size array)) (array-total-size target))
             (displaced-too-far-p target)))))

(define-inline %active-length (header)
  "Return the fill pointer of HEADER if it has one, and otherwise its size."
  (%truly-the index (or (%array-fill-pointer header) (%array-total-size header))))

(declaim (ftype (function (t t t) (values storage-vector index index &optional)) %array-range))
(defun %array-range (array start end)
  "Check the bounding indices of ARRAY. Return its storage, and the same bounds within that."
  (declare (type array array))
  (let* ((length (if (typep array 'storage-vector) (%vector-length array) (%active-length array)))
         (limit (or end length)))
    (cond ((not (and (typep start 'fixnum) (typep limit 'fixnum) (<= 0 start limit length)))
           (%bounds-error array start end))
          ((typep array 'storage-vector) (values array start limit))
          (t (let ((data (%array-data array))
                   (offset (%truly-the index (%array-offset array))))
               (if (and data (<= (+ offset limit) (%vector-length (%truly-the storage-vector data))))
                   (values data (+ offset start) (+ offset limit))
                   (multiple-value-bind (data place) (%array-storage array start (- limit start))
                     (values data place (+ place (- limit start))))))))))

(define-inline %storage-range (array start end)
  "Do what %ARRAY-RANGE does, in line for a simple vector."
  (let ((limit (and (typep array 'storage-vector) (or end (%vector-length array)))))
    (if (and (typep limit 'fixnum) (typep start 'fixnum) (<= 0 start limit (%vector-length array)))
        (values array start limit)
        (%array-range array start end))))

(defmacro %with-array-data (((data array) (start-var start) (end-var end)) &body body)
  "Run BODY with DATA bound to the simple vector behind ARRAY, and START-VAR and END-VAR to the places there
of the bounding indices START and END, which are checked. An END of NIL means the fill pointer or the size."
  `(multiple-value-bind (,data ,start-var ,end-var) (%storage-range ,array ,start ,end)
     (let ((,data (%truly-the storage-vector ,data))
           (,start-var (%truly-the index ,start-var))
           (,end-var (%truly-the index ,end-var)))
       (declare (ignorable ,data ,start-var ,end-var))
       ,@body)))

(defmacro %with-active-elements ((data start end array) &body body)
  "Like %WITH-ARRAY-DATA for the whole of the variable ARRAY, with no call for a header whose data is at hand either."
  `(multiple-value-bind (,data ,start ,end)
       (if (typep ,array 'storage-vector)
           (values ,array 0 (%vector-length ,array))
           (let* ((data (%array-data ,array))
                  (start (%truly-the index (%array-offset ,array)))
                  (end (+ start (%active-length ,array))))
             (if (and data (<= end (%vector-length (%truly-the storage-vector data))))
                 (values data start end)
                 (%array-range ,array 0 nil))))
     (let ((,data (%truly-the storage-vector ,data))
           (,start (%truly-the index ,start))
           (,end (%truly-the index ,end)))
       ,@body)))

;;; Making storage

(define-inline %make-storage (kind length)
  (%truly-the storage-vector (%make-vector kind length)))

(define-inline %make-simple-vector (length)
  (%truly-the simple-vector (%make-vector +general-kind+ length)))
