;;;; CFFI's back end: the package CFFI-SYS in terms of FUNCL-FOREIGN, whose names of types include CFFI's.

(:read-as :sbcl)

(:instead-of-file "cffi-sbcl")

;; Later versions of CFFI have defined the package already.
(defpackage #:cffi-sys
  (:use #:common-lisp)
  (:local-nicknames (#:c #:funcl-foreign))
  (:export #:%callback #:%close-foreign-library #:%defcallback #:%foreign-alloc #:%foreign-funcall
           #:%foreign-funcall-pointer #:%foreign-symbol-pointer #:%foreign-type-alignment #:%foreign-type-size
           #:%load-foreign-library #:%mem-ref #:%mem-set #:canonicalize-symbol-name-case #:foreign-free
           #:foreign-pointer #:inc-pointer #:make-pointer #:make-shareable-byte-vector #:native-namestring
           #:null-pointer #:null-pointer-p #:pointer-address #:pointer-eq #:pointerp #:with-foreign-pointer
           #:with-pointer-to-vector-data))

(in-package #:cffi-sys)

;; A symbol is looked for in all the libraries that are open.
(pushnew 'flat-namespace *features*)

(defun canonicalize-symbol-name-case (name)
  (string-upcase name))

;;; Pointers and memory

(deftype foreign-pointer () 'c:foreign-pointer)

(macrolet ((define (&rest rows)
             `(progn ,@(loop for (name ours . parameters) in rows
                             collect `(declaim (inline ,name))
                             collect `(defun ,name ,parameters (,ours ,@parameters))))))
  (define (pointerp c:pointerp object)
          (make-pointer c:make-pointer address)
          (pointer-address c:pointer-address pointer)
          (null-pointer c:null-pointer)
          (null-pointer-p c:null-pointer-p pointer)
          (pointer-eq c:pointer= pointer other)
          (inc-pointer c:pointer+ pointer offset)
          (%foreign-alloc c:foreign-allocate size)
          (foreign-free c:foreign-free pointer)))

(defmacro with-foreign-pointer ((pointer size &optional size-variable) &body body)
  (let ((size-variable (or size-variable (gensym "SIZE")))
        (memory (gensym "MEMORY"))
        (bytes (gensym "BYTES")))
    `(let ((,bytes ,size))
       (c:with-foreign-memory (,memory ,(if (constantp size) size bytes))
         (let ((,pointer ,memory)
               (,size-variable ,bytes))
           (declare (ignorable ,size-variable))
           ,@body)))))

(defun make-shareable-byte-vector (size)
  (make-array size :element-type '(unsigned-byte 8)))

(defmacro with-pointer-to-vector-data ((pointer vector) &body body)
  `(c:with-pinned-vector (,pointer ,vector) ,@body))

(defun %foreign-type-size (type)
  (if (eq type :void) 0 (c:foreign-type-size type)))

(defun %foreign-type-alignment (type)
  (%foreign-type-size type))

(defun %mem-ref (pointer type &optional (offset 0))
  (c:foreign-ref pointer type offset))

(define-compiler-macro %mem-ref (pointer type &optional (offset 0))
  `(c:foreign-ref ,pointer ,type ,offset))

(defun %mem-set (value pointer type &optional (offset 0))
  (setf (c:foreign-ref pointer type offset) value))

(define-compiler-macro %mem-set (value pointer type &optional (offset 0))
  `(funcall #'(setf c:foreign-ref) ,value ,pointer ,type ,offset))

;;; Calls and callbacks

(defun call-form (function types-and-arguments)
  "Return the call of FUNCTION that (type argument ... [result-type]) describes."
  `(c:foreign-call ,function
                   ,(if (oddp (length types-and-arguments)) (first (last types-and-arguments)) :void)
                   ,@(loop for (type . rest) on types-and-arguments by #'cddr
                           when rest collect (list type (first rest)))))

(defmacro %foreign-funcall (name types-and-arguments &key convention library)
  (declare (ignore convention library))
  (call-form name types-and-arguments))

(defmacro %foreign-funcall-pointer (pointer types-and-arguments &key convention)
  (declare (ignore convention))
  (call-form pointer types-and-arguments))

(defmacro %defcallback (name result-type parameters types body &key convention)
  (declare (ignore convention))
  `(c:define-callback ,name ,result-type ,(mapcar #'list parameters types) ,body))

(defun %callback (name)
  (c:callback-pointer name))

;;; Libraries. The handle of one is its name.

(defun %load-foreign-library (name path)
  (declare (ignore name))
  (c:open-library path))

(defun %close-foreign-library (handle)
  (c:close-library handle))

(defun %foreign-symbol-pointer (name library)
  (declare (ignore library))
  (c:foreign-symbol-pointer name))

(defun native-namestring (pathname)
  (funcl:native-namestring (translate-logical-pathname pathname)))
