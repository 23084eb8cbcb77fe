;;;; The foreign interface: memory that C may use, from malloc, from the thread's foreign stack or in a vector.

(in-package "FUNCL-INTERNALS")

(defun foreign-allocate (size)
  "Return a pointer to SIZE bytes from malloc, which FOREIGN-FREE gives back."
  (let ((pointer (foreign-call "malloc" :pointer (:size size))))
    (when (and (null-pointer-p pointer) (plusp size))
      (%exhausted-error :heap))
    pointer))

(define-inline foreign-free (pointer)
  "Give back memory that came from malloc."
  (foreign-call "free" :void (:pointer pointer)))

;;; The foreign stack

(defconstant +foreign-stack-size+ (ash 1 20) "The bytes at each thread's %FOREIGN-STACK.")
(defconstant +largest-foreign-stack-block+ 4096)

(declaim (type (integer 0 #x200000) *foreign-stack-use*))
(defvar *foreign-stack-use* 0 "How many bytes of this thread's foreign stack are taken.")

(define-inline aligned-foreign-size (size)
  (logand (+ size 15) -16))

(defmacro with-small-foreign-memory ((pointer size) &body body)
  (with-gensyms (start)
    `(let* ((,start *foreign-stack-use*)
            (*foreign-stack-use* (if (< ,start (- +foreign-stack-size+ +largest-foreign-stack-block+))
                                     (+ ,start ,(aligned-foreign-size size))
                                     (%exhausted-error :stack)))
            (,pointer (word-pointer (+ (%foreign-stack) ,start))))
       ,@body)))

(defmacro with-foreign-memory ((pointer size) &body body)
  "Run BODY with POINTER bound to SIZE bytes that are aligned for any type, and that last until it is left."
  (if (and (constantp size) (typep (%constant-form-value size) `(integer 0 ,+largest-foreign-stack-block+)))
      `(with-small-foreign-memory (,pointer ,(%constant-form-value size)) ,@body)
      (with-gensyms (bytes start small-p address)
        `(let* ((,bytes (the (unsigned-byte 64) ,size))
                (,start *foreign-stack-use*)
                (,small-p (and (<= ,bytes +largest-foreign-stack-block+) (< ,start (ash +foreign-stack-size+ -1))))
                (*foreign-stack-use* (if ,small-p (+ ,start (aligned-foreign-size ,bytes)) ,start))
                (,address (%truly-the fixnum (if ,small-p
                                                 (+ (%foreign-stack) ,start)
                                                 (pointer-word (foreign-allocate ,bytes))))))
           (unwind-protect (let ((,pointer (word-pointer ,address))) ,@body)
             (unless ,small-p
               (foreign-free (word-pointer ,address))))))))

;;; Pinned vectors

(defvar *pin* nil
  "The collector does not move a vector while a binding holds it in a cons after the unbound marker.")

(defun storage-element-size (data)
  "Return the bytes in each element of the simple vector DATA, or signal an error if C cannot use those."
  (case (%vector-kind data)
    ((2 5 6 7) 1)
    ((8 9 10) 2)
    ((3 11 12 13 19) 4)
    ((14 15 16 17 18 20) 8)
    (21 16)
    (t (error 'simple-type-error
              :datum data :expected-type '(not (or (array t) (array bit) (array nil)))
              :format-control "C cannot use an array of the element type ~S; expected numbers of a fixed size, or ~
                               characters."
              :format-arguments (list (array-element-type data))))))

(defun pin-holder (object)
  "Return the value for *PIN* that keeps OBJECT where it is, after moving that out of the nursery."
  (when (%young-p object)
    (%collect-before-pinning))
  (cons (%unbound) object))

(define-inline storage-pointer (data)
  (word-pointer (+ (* 4 (%address data)) 16)))

(define-inline exposed-storage-pointer (data)
  "The same for a pointer that may reach a system call, which fails on a part of an image that is still compressed."
  (when (< (1- (floor +image-start+ 4)) (%address data) (floor +image-end+ 4))
    (%unpack-vector data))
  (storage-pointer data))

(defun pinnable-storage (array)
  "Return the simple vector behind ARRAY, and the distance in bytes to ARRAY's first element."
  (declare (type array array))
  (%with-array-data ((data array) (start 0) (end nil))
    (values data (* start (storage-element-size data)))))

(defmacro with-pinned-vector ((pointer vector) &body body)
  "Run BODY with POINTER bound to the first element of VECTOR, a specialised array, which stays where it is."
  (with-gensyms (data offset)
    `(multiple-value-bind (,data ,offset) (pinnable-storage ,vector)
       (let* ((*pin* (pin-holder ,data))
              (,pointer (pointer+ (exposed-storage-pointer ,data) (%truly-the fixnum ,offset))))
         ,@body))))
