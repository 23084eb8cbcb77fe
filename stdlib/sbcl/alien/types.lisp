;;;; SB-ALIEN: types. A parsed one is a list that compiled code can quote:
;;;;
;;;;   (:INTEGER c-type) (:FLOAT c-type) (:BOOLEAN c-type) (:ENUM c-type (symbol . number)...) (:SAP) (:VOID)
;;;;   (:C-STRING external-format not-null-p)  (:POINTER type)  (:ARRAY type dimension...)  (:FUNCTION result type...)
;;;;   (:RECORD kind name size alignment (slot type offset)...), or (:RECORD kind name) where it is not defined yet.

(in-package "FUNCL-INTERNALS")

(defvar *parsed-alien-names* '() "A (kind name type) for each record and enumeration that a definition has met.")

(defun alien-type-error (specifier)
  (error "~S is not an alien type." specifier))

(defun named-alien-type (kind name)
  "Return the parsed type that NAME has as a type, or as a KIND of record or enumeration, or NIL."
  (or (third (find-if (lambda (entry) (and (eq (first entry) kind) (eq (second entry) name))) *parsed-alien-names*))
      (getf (%info name :alien-types) kind)))

(defun name-alien-types (entries)
  (loop for (kind name type) in entries
        do (setf (getf (%info name :alien-types) kind) type)))

(defun note-alien-name (kind name type)
  (when name
    (push (list kind name type) *parsed-alien-names*))
  type)

(defun integer-c-type (bits signed-p)
  (or (loop for (size signed unsigned)
              in '((8 :int8 :uint8) (16 :int16 :uint16) (32 :int32 :uint32) (64 :int64 :uint64))
            when (<= (or bits 64) size)
              return (if signed-p signed unsigned))
      (alien-type-error (list (if signed-p 'sb-alien:signed 'sb-alien:unsigned) bits))))

(defun parse-alien-enumeration (name members)
  (if members
      (let ((pairs (loop for member in members
                         for number = (if (consp member) (second member) 0)
                           then (if (consp member) (second member) (1+ number))
                         collect (cons (if (consp member) (first member) member) number))))
        (note-alien-name :enum name `(:enum ,(integer-c-type 32 (some #'minusp (mapcar #'cdr pairs))) ,@pairs)))
      (or (named-alien-type :enum name) (alien-type-error `(sb-alien:enum ,name)))))

(defun parse-alien-record (kind name fields)
  (if (null fields)
      (or (named-alien-type kind name) (list :record kind name))
      (let ((size 0)
            (alignment 1))
        (note-alien-name kind name (list :record kind name))
        (let ((slots (loop for (slot specifier . options) in fields
                           for type = (parse-alien-type specifier)
                           for bits = (getf options :alignment)
                           for boundary = (if bits (/ bits 8) (alien-alignment type))
                           for offset = (cond ((getf options :offset) (/ (getf options :offset) 8))
                                              ((eq kind :union) 0)
                                              (t (* boundary (ceiling size boundary))))
                           do (setf size (max size (+ offset (alien-bytes type)))
                                    alignment (max alignment boundary))
                           collect (list slot type offset))))
          (note-alien-name kind name
                           `(:record ,kind ,name ,(* alignment (ceiling size alignment)) ,alignment ,@slots))))))

(defun parse-alien-type (specifier)
  (destructuring-bind (head &rest arguments) (if (consp specifier) specifier (list specifier))
    (flet ((whole (bits signed-p)
             (list :integer (integer-c-type bits signed-p))))
      (case head
        (* (list :pointer (if (member (first arguments) '(t nil)) '(:void) (parse-alien-type (first arguments)))))
        (array (list* :array (parse-alien-type (first arguments)) (rest arguments)))
        (sb-alien:struct (parse-alien-record :struct (first arguments) (rest arguments)))
        (union (parse-alien-record :union (first arguments) (rest arguments)))
        (sb-alien:enum (parse-alien-enumeration (first arguments) (rest arguments)))
        (function (cons :function (mapcar #'parse-alien-type (remove '&optional arguments))))
        ((sb-alien:signed integer) (whole (first arguments) t))
        (sb-alien:unsigned (whole (first arguments) nil))
        (boolean (list :boolean (integer-c-type (first arguments) nil)))
        (char (whole 8 t))
        (sb-alien:short (whole 16 t))
        (sb-alien:int (whole 32 t))
        ((sb-alien:long sb-alien:long-long sb-alien:ssize-t sb-alien:off-t) (whole 64 t))
        (sb-alien:unsigned-char (whole 8 nil))
        (sb-alien:unsigned-short (whole 16 nil))
        (sb-alien:unsigned-int (whole 32 nil))
        ((sb-alien:unsigned-long sb-alien:unsigned-long-long sb-alien:size-t) (whole 64 nil))
        ((float single-float) '(:float :float))
        ((sb-alien:double double-float) '(:float :double))
        (sb-sys:system-area-pointer '(:sap))
        ((sb-alien:void values) '(:void))
        (sb-alien:utf8-string '(:c-string :utf-8 nil))
        (sb-alien:c-string (list :c-string (getf arguments :external-format) (getf arguments :not-null)))
        (t (or (and (symbolp specifier) (named-alien-type :type specifier)) (alien-type-error specifier)))))))

(defun alien-type (specifier)
  "Parse SPECIFIER for a form that defines no name."
  (let ((*parsed-alien-names* *parsed-alien-names*))
    (parse-alien-type specifier)))

(defmacro sb-alien:define-alien-type (name specifier)
  "Define NAME as an alien type, unless it is NIL, and the records and enumerations that SPECIFIER names."
  (let ((*parsed-alien-names* '()))
    (note-alien-name :type name (parse-alien-type specifier))
    `(progn ,(%at-all-times `(name-alien-types ',(reverse *parsed-alien-names*))) ',name)))

(defun complete-record (type)
  (let ((found (if (cdddr type) type (named-alien-type (second type) (third type)))))
    (if (cdddr found) found (error "The alien ~(~A~) ~S is not defined." (second type) (third type)))))

(defun alien-c-type (type)
  "Return the C type in which a value of TYPE is passed and stored, or NIL if it stands for the memory that it is in."
  (ecase (first type)
    ((:integer :float :boolean :enum) (second type))
    ((:sap :c-string :pointer) :pointer)
    ((:record :array :function) nil)
    (:void :void)))

(defun alien-bytes (type)
  (case (first type)
    (:record (fourth (complete-record type)))
    (:array (reduce #'* (substitute 0 nil (cddr type)) :initial-value (alien-bytes (second type))))
    ((:void :function) (error "An alien ~(~A~) has no size." (first type)))
    (t (foreign-type-size (alien-c-type type)))))

(defun alien-alignment (type)
  (case (first type)
    (:record (fifth (complete-record type)))
    (:array (alien-alignment (second type)))
    (t (alien-bytes type))))

(defmacro sb-alien:alien-size (specifier &optional (units :bits))
  "Return the size of an alien type in :BITS, :BYTES or :WORDS."
  (values (ceiling (* 8 (alien-bytes (alien-type specifier))) (ecase units (:bits 1) (:bytes 8) (:words 64)))))

(deftype sb-alien:alien (&optional (specifier '*))
  "The Lisp objects that stand for values of an alien type."
  (let ((type (if (eq specifier '*) '(:record) (alien-type specifier))))
    (ecase (first type)
      ((:integer :float) (foreign-bits-type (second type)))
      ((:boolean :void) t)
      (:enum '(or symbol integer))
      (:sap 'foreign-pointer)
      (:c-string '(or null string pathname alien-value))
      (:pointer '(or null foreign-pointer alien-value))
      ((:record :array :function) 'alien-value))))
