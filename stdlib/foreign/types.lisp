;;;; The foreign interface: C's scalar types, and reading and writing them in memory.
;;;; The compiler knows a scalar by the kind of the vectors that hold it.

(in-package "FUNCL-INTERNALS")

(defmacro foreign-scalar-types ()
  "The names of each scalar type, and then the Lisp type of its bits."
  ''(((:int8 :char) (signed-byte 8))
     ((:uint8 :unsigned-char) (unsigned-byte 8))
     ((:int16 :short) (signed-byte 16))
     ((:uint16 :unsigned-short) (unsigned-byte 16))
     ((:int32 :int) (signed-byte 32))
     ((:uint32 :unsigned-int) (unsigned-byte 32))
     ((:int64 :long :long-long :ssize) (signed-byte 64))
     ((:uint64 :unsigned-long :unsigned-long-long :size) (unsigned-byte 64))
     ((:float) single-float)
     ((:double) double-float)
     ((:bool) (unsigned-byte 8))
     ((:pointer) (signed-byte 64))))

(defun unknown-foreign-type-error (type)
  (error "~S is not a C type that can be used here; expected one of ~{~S~^ ~}."
         type (loop for (names) in (foreign-scalar-types) append names)))

(defun foreign-bits-type (type)
  (or (second (assoc type (foreign-scalar-types) :test #'member))
      (unknown-foreign-type-error type)))

(defun foreign-type-kind (type)
  (%element-type-kind (foreign-bits-type type)))

(defun foreign-type-size (type)
  "Return the size in bytes of the C type TYPE. That of a scalar is also its alignment."
  (let ((bits-type (and (atom type) (foreign-bits-type type))))
    (case bits-type
      ((nil) (values (aggregate-layout type)))
      (single-float 4)
      (double-float 8)
      (t (ash (second bits-type) -3)))))

(defun to-foreign-form (type form)
  "Return a form that checks the value of FORM and gives its bits as a TYPE."
  (case type
    (:pointer `(pointer-word ,form))
    (:bool `(if ,form 1 0))
    (t `(the ,(foreign-bits-type type) ,form))))

(defun from-foreign-form (type form)
  "Return a form that gives the Lisp value of a TYPE, whose bits FORM gives."
  (case type
    (:pointer `(word-pointer ,form))
    (:bool `(/= ,form 0))
    (t form)))

(defmacro foreign-load (type address &optional (offset 0))
  "Return the TYPE that is OFFSET bytes after ADDRESS. Both are integers."
  (from-foreign-form type `(%foreign-load ,(foreign-type-kind type) ,address ,offset)))

(defmacro foreign-store (type address offset value)
  `(%foreign-store ,(foreign-type-kind type) ,address ,offset ,(to-foreign-form type value)))

(defmacro with-constant-foreign-type (type (operator &rest arguments))
  "Evaluate (OPERATOR name . ARGUMENTS), where the name is a literal for the type that is the value of TYPE."
  `(case ,type
     ,@(loop for (names) in (foreign-scalar-types)
             collect `(,names (,operator ,(first names) ,@arguments)))
     (t (unknown-foreign-type-error ,type))))

(defun foreign-ref (pointer type &optional (offset 0))
  "Return the C value of TYPE that is OFFSET bytes after POINTER."
  (declare (type (signed-byte 64) offset))
  (let ((address (pointer-word pointer)))
    (with-constant-foreign-type type (foreign-load address offset))))

(defun (setf foreign-ref) (value pointer type &optional (offset 0))
  (declare (type (signed-byte 64) offset))
  (let ((address (pointer-word pointer)))
    (with-constant-foreign-type type (foreign-store address offset value)))
  value)

(defun constant-foreign-type (form)
  "Return the scalar type that FORM is a constant for, or NIL."
  (when (constantp form)
    (let ((type (%constant-form-value form)))
      (and (assoc type (foreign-scalar-types) :test #'member) type))))

(define-source-transform foreign-ref (&whole form pointer type &optional (offset 0))
  (let ((type (constant-foreign-type type)))
    (if type
        `(foreign-load ,type (pointer-word ,pointer) (the (signed-byte 64) ,offset))
        form)))

(define-source-transform (setf foreign-ref) (&whole form value pointer type &optional (offset 0))
  (let ((type (constant-foreign-type type)))
    (if type
        (once-only (value)
          `(progn (foreign-store ,type (pointer-word ,pointer) (the (signed-byte 64) ,offset) ,value)
                  ,value))
        form)))
