;;;; Arrays (chapter 15): predicates, dimensions and fill pointers.

(in-package "FUNCL-INTERNALS")

(define-inline arrayp (object)
  "Return true if OBJECT is an array."
  (typep object 'array))

(define-inline vectorp (object)
  "Return true if OBJECT is an array of rank one."
  (typep object 'vector))

(define-inline simple-vector-p (object)
  "Return true if OBJECT is a simple vector that can hold any object."
  (typep object 'simple-vector))

(define-inline bit-vector-p (object)
  "Return true if OBJECT is a vector specialised to bits."
  (typep object 'bit-vector))

(define-inline simple-bit-vector-p (object)
  "Return true if OBJECT is a simple vector specialised to bits."
  (typep object 'simple-bit-vector))

(define-inline array-rank (array)
  "Return the number of dimensions of ARRAY."
  (if (typep (the array array) 'storage-vector)
      1
      (%truly-the (integer 0 128) (%array-rank array))))

(define-inline array-total-size (array)
  "Return the number of elements in ARRAY, ignoring any fill pointer."
  (if (typep (the array array) 'storage-vector)
      (%vector-length array)
      (%truly-the index (%array-total-size array))))

(declaim (ftype (function (t t) (values index &optional)) array-dimension %array-dimension-checked))
(declaim (%slow-path %array-dimension-checked))
(defun %array-dimension-checked (array axis)
  (let ((rank (array-rank array)))
    (cond ((not (and (typep axis 'fixnum) (< -1 axis rank))) (%type-error axis `(integer 0 (,rank))))
          ((typep array 'storage-vector) (%vector-length array))
          (t (%array-dimension array axis)))))

(defun array-dimension (array axis)
  "Return the size of ARRAY along AXIS, ignoring any fill pointer."
  (%array-dimension-checked array axis))

(defun array-dimensions (array)
  "Return a list of the dimensions of ARRAY."
  (if (typep array 'storage-vector)
      (list (%vector-length array))
      (do ((axis (- (array-rank array) 1) (- axis 1))
           (dimensions '() (cons (%array-dimension array (%truly-the index axis)) dimensions)))
          ((< axis 0) dimensions))))

(defun %same-dimensions-p (array1 array2)
  "Return true if two arrays have the same dimensions, whatever their fill pointers."
  (let ((rank (array-rank array1)))
    (and (= rank (array-rank array2))
         (if (= rank 1)
             (= (array-total-size array1) (array-total-size array2))
             (dotimes (axis rank t)
               (unless (eq (%array-dimension array1 axis) (%array-dimension array2 axis))
                 (return nil)))))))

(define-inline %array-element-kind (array)
  (%vector-kind (the array array)))

(defun array-element-type (array)
  "Return the type of the elements that ARRAY can hold."
  (%kind-element-type (%array-element-kind array)))

(defun upgraded-array-element-type (typespec &optional environment)
  "Return the element type of the most specialised array that can hold objects of type TYPESPEC."
  (%kind-element-type (%element-type-kind typespec environment)))

(define-inline adjustable-array-p (array)
  "Return true if ADJUST-ARRAY changes ARRAY in place, as it does every array that is not simple."
  (declare (type array array))
  (not (typep array 'simple-array)))

(defun array-displacement (array)
  "Return the array to which ARRAY is displaced and the offset there, or NIL and 0."
  (declare (type array array))
  (if (typep array 'simple-array)
      (values nil 0)
      (values (%array-displaced-to array) (%array-offset array))))

;;; Fill pointers

(define-inline %fill-pointer-p (object)
  (and (typep object '%array-header) (%array-fill-pointer object) t))

(define-inline array-has-fill-pointer-p (array)
  "Return true if ARRAY has a fill pointer."
  (declare (type array array))
  (%fill-pointer-p array))

(declaim (ftype (function (t) nil) %no-fill-pointer-error))
(defun %no-fill-pointer-error (object)
  (error 'simple-type-error
         :datum object :expected-type '(and vector (satisfies array-has-fill-pointer-p))
         :format-control "~S is not a vector with a fill pointer."
         :format-arguments (list object)))

(define-inline fill-pointer (vector)
  "Return the fill pointer of VECTOR."
  (if (%fill-pointer-p vector)
      (%truly-the index (%array-fill-pointer vector))
      (%no-fill-pointer-error vector)))

(defun %check-fill-pointer (value size)
  (declare (type index size))
  (if (and (typep value 'fixnum) (<= 0 value size))
      value
      (%type-error value `(integer 0 ,size))))

(defun (setf fill-pointer) (value vector)
  (if (%fill-pointer-p vector)
      (setf (%array-fill-pointer vector) (%check-fill-pointer value (%array-total-size vector)))
      (%no-fill-pointer-error vector)))

(define-inline %push-element (element vector position)
  "Store ELEMENT at POSITION, the fill pointer of VECTOR, which has room. Return POSITION."
  (%with-element-place ((data vector) (place position))
    (%dispatch-vector (data simple-vector character-string (simple-array (unsigned-byte 8) (*)))
      (setf (%vector-ref data place) element)))
  (setf (%array-fill-pointer vector) (+ position 1))
  position)

(defun vector-push (new-element vector)
  "Store NEW-ELEMENT at the fill pointer of VECTOR and advance it. Return the index used, or NIL if full."
  (let ((position (fill-pointer vector)))
    (when (< position (%truly-the index (%array-total-size vector)))
      (%push-element new-element vector position))))

(defun %grow-vector (vector position extension)
  "Give VECTOR room for at least EXTENSION elements from POSITION on. Doubling keeps pushes linear in all."
  (declare (type index position))
  (let ((count (min position (array-total-size vector)))
        (size (the index (+ position (max extension position 4)))))
    (multiple-value-bind (data start) (%array-storage vector 0 count)
      (let ((larger (%make-storage (%vector-kind data) size)))
        (%vector-copy larger 0 data start count)
        (setf (%array-data vector) larger
              (%array-displaced-to vector) nil
              (%array-offset vector) 0
              (%array-total-size vector) size
              (%array-dimension vector 0) size)))))

(declaim (ftype (function (t t &optional t) (values index &optional)) vector-push-extend))
(defun vector-push-extend (new-element vector &optional (extension 1))
  "Like VECTOR-PUSH, but first enlarge a full VECTOR by at least EXTENSION elements."
  (declare (type (integer 1) extension))
  (let ((position (fill-pointer vector)))
    (when (>= position (%truly-the index (%array-total-size vector)))
      (%grow-vector vector position extension))
    (%push-element new-element vector position)))

(defun vector-pop (vector)
  "Move the fill pointer of VECTOR back by one, and return the element there."
  (let ((position (fill-pointer vector)))
    (when (= position 0)
      (error "VECTOR-POP: the fill pointer is 0, so there is no element to pop."))
    (prog1 (%header-ref vector (- position 1))
      (setf (%array-fill-pointer vector) (- position 1)))))
