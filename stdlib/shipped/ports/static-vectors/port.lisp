;;;; Static vectors are funcl's own.

(:instead-of-file "impl-sbcl")

(in-package #:static-vectors)

(declaim (inline fill-foreign-memory replace-foreign-memory static-vector-pointer))

(defun fill-foreign-memory (pointer length value)
  "Store VALUE in each of the LENGTH octets at POINTER."
  (funcl-foreign:foreign-call "memset" :pointer (:pointer pointer) (:int value) (:size length)))

(defun replace-foreign-memory (target source length)
  "Copy LENGTH octets from the pointer SOURCE to the pointer TARGET."
  (funcl-foreign:foreign-call "memmove" :pointer (:pointer target) (:pointer source) (:size length)))

(defun %allocate-static-vector (length element-type &optional (alignment 16))
  (funcl-foreign:make-static-vector length :element-type element-type :alignment alignment))

(defun static-vector-pointer (vector &key (offset 0))
  "Return a pointer to OFFSET octets after the first element of the static VECTOR."
  (funcl-foreign:static-vector-pointer vector :offset offset))

(defun free-static-vector (vector)
  "Give back the static VECTOR."
  (funcl-foreign:free-static-vector vector))

(defmacro with-static-vector ((variable length &rest options) &body body)
  "Run BODY with VARIABLE bound to a static vector, which is freed afterwards."
  (with-gensyms (vector)
    `(let ((,vector nil))
       (unwind-protect (let ((,variable (funcl-threads:without-interrupts
                                          (setf ,vector (make-static-vector ,length ,@options)))))
                         ,@body)
         (when ,vector
           (free-static-vector ,vector))))))
