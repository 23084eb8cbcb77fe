;;;; The foreign interface: static vectors, which stay where they are until they are freed.

(in-package "FUNCL-INTERNALS")

(declaim (type simple-vector *static-vectors*) (type list *free-static-places*))

(defvar *static-vectors* #() "The vector whose elements the collector pins.")
(defvar *free-static-places* '() "The indices in it that hold no vector.")
(defvar *static-places* (make-hash-table :test 'eq :synchronized t)
  "From each static vector to its index. Its lock guards the other two.")

(defun keep-vector-static (vector)
  (declare (type (simple-array * (*)) vector))
  (without-interrupts
    (with-locked-hash-table (*static-places*)
      (unless *free-static-places*
        (let* ((old *static-vectors*)
               (new (replace (make-array (+ 8 (* 2 (length old))) :initial-element nil) old)))
          (setf *static-vectors* (%pin-elements new)
                *free-static-places* (loop for index from (length old) below (length new) collect index))))
      (setf (svref *static-vectors* (setf (gethash vector *static-places*) (pop *free-static-places*))) vector))))

(defun make-static-vector (length &key (element-type '(unsigned-byte 8)) (initial-element nil element-p)
                                    (initial-contents nil contents-p) (alignment 16))
  "Return a simple vector of numbers or characters that neither moves nor dies until FREE-STATIC-VECTOR is called.
The address of its first element is a multiple of ALIGNMENT."
  (declare (type index length) (type (member 8 16 32 64 128 256 512 1024 2048 4096) alignment))
  (let ((vector (%make-pinnable-vector (%element-type-kind element-type) length alignment)))
    (storage-element-size vector)
    (cond (element-p (fill vector initial-element))
          ((not contents-p))
          ((= (length initial-contents) length) (replace vector initial-contents))
          (t (error "A static vector of length ~D cannot start with ~D elements." length (length initial-contents))))
    (keep-vector-static vector)))

(defun free-static-vector (vector)
  "Make the static VECTOR an ordinary one, so that the pointers to it are no longer valid."
  (without-interrupts
    (with-locked-hash-table (*static-places*)
      (let ((index (gethash vector *static-places*)))
        (when index
          (remhash vector *static-places*)
          (setf (svref *static-vectors* index) nil)
          (push index *free-static-places*)))))
  (values))

(define-inline static-vector-pointer (vector &key (offset 0))
  "Return a pointer to OFFSET bytes after the start of the elements of the static VECTOR."
  (pointer+ (exposed-storage-pointer (the (simple-array * (*)) vector)) offset))
