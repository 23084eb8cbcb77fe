;;;; Arrays (chapter 15): reading and writing elements.

(in-package "FUNCL-INTERNALS")

(define-inline %checked-ref (vector index)
  (%vector-ref vector (%check-index vector index (%vector-length vector))))

(define-inline (setf %checked-ref) (value vector index)
  (setf (%vector-ref vector (%check-index vector index (%vector-length vector))) value))

(defmacro %with-element-place (((data header) (place index)) &body body)
  "Run BODY with DATA and PLACE saying where the element of HEADER with the row-major INDEX is.
HEADER and INDEX are variables."
  `(let* ((,data (%array-data ,header))
          (,place (+ (%truly-the index ,index) (%truly-the index (%array-offset ,header)))))
     (unless (and ,data (< ,place (%vector-length (%truly-the storage-vector ,data))))
       (multiple-value-setq (,data ,place) (%array-storage ,header ,index 1)))
     (let ((,data (%truly-the storage-vector ,data))
           (,place (%truly-the index ,place)))
       ,@body)))

(defun %header-ref (header index)
  (%with-element-place ((data header) (place index))
    (%dispatch-vector (data simple-vector)
      (%vector-ref data place))))

(defun %header-set (header index value)
  (%with-element-place ((data header) (place index))
    (%dispatch-vector (data simple-vector)
      (setf (%vector-ref data place) value))))

(defun %row-major-ref (array index)
  (declare (type array array))
  (if (typep array 'storage-vector)
      (%checked-ref array index)
      (%header-ref array (%check-index array index (%array-total-size array)))))

(defun (setf %row-major-ref) (value array index)
  (declare (type array array))
  (if (typep array 'storage-vector)
      (setf (%checked-ref array index) value)
      (%header-set array (%check-index array index (%array-total-size array)) value)))

(defun row-major-aref (array index)
  "Return the element of ARRAY that comes at INDEX in row-major order."
  (%row-major-ref array index))

(defun (setf row-major-aref) (value array index)
  (setf (%row-major-ref array index) value))

;;; Subscripts

(declaim (ftype (function (t t) nil) %rank-error))
(defun %rank-error (array count)
  "Complain that ARRAY cannot take COUNT subscripts."
  (declare (type array array))
  (error 'simple-type-error
         :datum array :expected-type `(array * ,count)
         :format-control "An array of rank ~D was given ~D subscript~:P."
         :format-arguments (list (array-rank array) count)))

(defun %check-subscript-count (array subscripts)
  (let ((count (list-length subscripts)))
    (unless (eql count (array-rank array))
      (%rank-error array count))))

(defun %row-major-index (array subscripts)
  (let ((rank (array-rank array))
        (index 0)
        (axis 0))
    (declare (type index index axis))
    (unless (= (length (the list subscripts)) rank)
      (%rank-error array (length subscripts)))
    (dolist (subscript subscripts index)
      (let ((dimension (if (and (typep array '%array-header) (< axis rank))
                           (%truly-the index (%array-dimension array axis))
                           (array-total-size array))))
        (setq index (+ (* index dimension) (%check-index array subscript dimension))
              axis (+ axis 1))))))

(declaim (ftype (function (t &rest t) (values index &optional)) array-row-major-index))
(defun array-row-major-index (array &rest subscripts)
  "Return the position in row-major order of the element of ARRAY at SUBSCRIPTS."
  (%row-major-index array subscripts))

(defun array-in-bounds-p (array &rest subscripts)
  "Return true if SUBSCRIPTS name an element of ARRAY."
  (%check-subscript-count array subscripts)
  (let ((axis -1))
    (dolist (subscript subscripts t)
      (unless (< -1 (the integer subscript) (array-dimension array (incf axis)))
        (return nil)))))

(defun aref (array &rest subscripts)
  "Return the element of ARRAY at SUBSCRIPTS."
  (row-major-aref array (%row-major-index array subscripts)))

(defun (setf aref) (value array &rest subscripts)
  (setf (row-major-aref array (%row-major-index array subscripts)) value))

;;; What compiled calls of AREF with one or two subscripts fall back on

(defun %vector-index (array index)
  (if (typep array 'vector)
      (%check-index array index (array-total-size array))
      (%rank-error array 1)))

(defun %aref-1 (array index)
  (%row-major-ref array (%vector-index array index)))

(defun %set-aref-1 (array index value)
  (setf (%row-major-ref array (%vector-index array index)) value))

(define-inline (setf %aref-1) (value array index)
  (%set-aref-1 array index value)
  value)

(defmacro %header-index (header &rest subscripts)
  "The row-major index for SUBSCRIPTS, which are variables, in HEADER, which is simple and has the right rank."
  (let ((form nil)
        (axis 0))
    (dolist (subscript subscripts (or form 0))
      (let* ((dimension `(%truly-the index (%array-dimension ,header ,axis)))
             (checked `(%truly-the index (%check-index ,header ,subscript ,dimension))))
        (setq form (if form
                       `(%truly-the index (+ (%truly-the index (* ,form ,dimension)) ,checked))
                       checked)
              axis (+ axis 1))))))

(define-inline %matrix-index (array row column)
  (if (typep array '(array * (* *)))
      (let ((width (%truly-the index (%array-dimension array 1))))
        (the index (+ (* (%truly-the index (%check-index array row (%array-dimension array 0))) width)
                      (%truly-the index (%check-index array column width)))))
      (%rank-error array 2)))

(define-source-transform array-row-major-index (array row column)
  `(%matrix-index ,array ,row ,column))

(declaim (%slow-path %aref-2 (setf %aref-2) %row-major-index row-major-aref (setf row-major-aref)))

(defun %aref-2 (array row column)
  (%header-ref array (%matrix-index array row column)))

(defun (setf %aref-2) (value array row column)
  (%header-set array (%matrix-index array row column) value))

;;; Accessors for particular kinds of array

(define-inline svref (vector index)
  "Return element INDEX of the simple general VECTOR."
  (%checked-ref (the simple-vector vector) index))

(define-inline (setf svref) (value vector index)
  (setf (%checked-ref (the simple-vector vector) index) value))

(defun bit (bit-array &rest subscripts)
  "Return the bit of BIT-ARRAY at SUBSCRIPTS."
  (declare (type (array bit) bit-array))
  (row-major-aref bit-array (%row-major-index bit-array subscripts)))

(defun (setf bit) (value bit-array &rest subscripts)
  (declare (type (array bit) bit-array))
  (setf (row-major-aref bit-array (%row-major-index bit-array subscripts)) value))

(defun sbit (bit-array &rest subscripts)
  "Return the bit of the simple BIT-ARRAY at SUBSCRIPTS."
  (declare (type (simple-array bit) bit-array))
  (row-major-aref bit-array (%row-major-index bit-array subscripts)))

(defun (setf sbit) (value bit-array &rest subscripts)
  (declare (type (simple-array bit) bit-array))
  (setf (row-major-aref bit-array (%row-major-index bit-array subscripts)) value))
