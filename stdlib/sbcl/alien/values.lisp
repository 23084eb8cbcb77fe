;;;; SB-ALIEN: values, and the memory that they stand for.
;;;;
;;;; A macro that makes a value expands into (MAKE-ALIEN-VALUE pointer 'type). Where DEREF, SLOT and ALIEN-FUNCALL can
;;;; see that form, they are compiled for its type. Elsewhere they look at the type when they run.

(in-package "FUNCL-INTERNALS")

(declaim (inline make-alien-value))
(defstruct (alien-value (:constructor make-alien-value (pointer type)) (:copier nil) (:predicate nil))
  "A typed pointer, or the record, array or function at an address."
  (pointer nil :type foreign-pointer :read-only t)
  (type nil :type cons :read-only t))

(defmethod print-object ((alien alien-value) stream)
  (print-unreadable-object (alien stream)
    (format stream "ALIEN ~(~A~) #x~X" (first (alien-value-type alien)) (pointer-address (alien-value-pointer alien)))))

(define-inline sb-alien:alien-sap (alien)
  "Return the pointer that ALIEN is or has."
  (if (pointerp alien) alien (alien-value-pointer alien)))

(define-alias sb-alien:null-alien (alien) (null-pointer-p (sb-alien:alien-sap alien)))

(defmethod foreign-address ((alien alien-value))
  (alien-value-pointer alien))

(defun addressed-alien-type (specifier)
  (let ((type (alien-type specifier)))
    (if (member (first type) '(:pointer :array :record :function :c-string))
        type
        (error "~S is not the type of an alien that has an address." specifier))))

(defmacro sb-alien:sap-alien (pointer specifier)
  "Return the alien of that type at POINTER."
  (lisp-value-form (addressed-alien-type specifier) pointer))

(defmacro sb-alien:cast (alien specifier)
  "Return the alien of that type at the address of ALIEN."
  `(sb-alien:sap-alien (sb-alien:alien-sap ,alien) ,specifier))

;;; Between C's values and Lisp's

(defvar sb-ext:*default-c-string-external-format* nil "The format of the strings of C, or NIL for UTF-8.")

(defun c-string-format (type)
  (or (second type) sb-ext:*default-c-string-external-format*))

(defun sb-alien:c-string-to-string (pointer external-format &optional element-type)
  "Return the string of C at POINTER."
  (declare (ignore element-type))
  (foreign-string pointer nil external-format))

(defun lisp-value (type bits)
  "Return the object for the value BITS of C, which has TYPE."
  (ecase (first type)
    ((:integer :float :sap) bits)
    (:boolean (/= bits 0))
    (:enum (or (car (rassoc bits (cddr type))) bits))
    (:c-string (when (and (third type) (null-pointer-p bits))
                 (%type-error nil 'string))
     (foreign-string bits nil (c-string-format type)))
    ((:pointer :record :array :function) (make-alien-value bits type))))

(defun lisp-value-form (type form)
  (case (first type)
    ((:integer :float :sap :void) form)
    ((:pointer :record :array :function) `(make-alien-value ,form ',type))
    (t `(lisp-value ',type ,form))))

(defun c-value (type object)
  "Return the value of C that stands for OBJECT as a TYPE. A string is copied to memory from malloc."
  (ecase (first type)
    ((:integer :float :sap) object)
    (:boolean (if object 1 0))
    (:enum (if (integerp object)
               object
               (cdr (or (assoc object (cddr type)) (%type-error object `(member ,@(mapcar #'car (cddr type))))))))
    ((:c-string :pointer :array :function)
     (typecase object
       (null (null-pointer))
       ((or string pathname) (make-foreign-string (c-string-text object) :external-format (c-string-format type)))
       (t (sb-alien:alien-sap object))))))

(defun c-string-text (object)
  (typecase object
    (pathname (%native-namestring (translate-logical-pathname object)))
    (alien-value (alien-value-pointer object))
    (t object)))

(defun c-value-form (type form)
  (if (member (first type) '(:integer :float :sap)) form `(c-value ',type ,form)))

;;; Places

(defun read-alien (pointer type)
  (lisp-value type (if (alien-c-type type) (foreign-ref pointer (alien-c-type type)) pointer)))

(defun write-alien (object pointer type)
  (if (alien-c-type type)
      (setf (foreign-ref pointer (alien-c-type type)) (c-value type object))
      (loop with source = (sb-alien:alien-sap object)
            for offset below (alien-bytes type)
            do (setf (foreign-ref pointer :uint8 offset) (foreign-ref source :uint8 offset))))
  object)

(defmacro alien-place (pointer type)
  "The place of the alien of the parsed TYPE at POINTER."
  (lisp-value-form type (if (alien-c-type type) `(foreign-ref ,pointer ,(alien-c-type type)) pointer)))

(define-setf-expander alien-place (pointer type)
  (with-gensyms (address value)
    (values (list address) (list pointer) (list value)
            (if (alien-c-type type)
                `(progn (setf (foreign-ref ,address ,(alien-c-type type)) ,(c-value-form type value)) ,value)
                `(write-alien ,value ,address ',type))
            `(alien-place ,address ,type))))

(defun element-location (alien indices)
  "Return a pointer to an element of ALIEN, which is a pointer or an array, and the type of that."
  (let* ((type (alien-value-type alien))
         (index 0))
    (ecase (first type)
      (:pointer (setf index (destructuring-bind (&optional (index 0)) indices index)))
      (:array (unless (= (length indices) (length (cddr type)))
                (error "~S needs ~D index~:*~[es~;~:;es~], and not ~S." alien (length (cddr type)) indices))
       (loop for subscript in indices
             for dimension in (cddr type)
             do (setf index (+ (* index (or dimension 0)) subscript)))))
    (values (pointer+ (alien-value-pointer alien) (if (eql index 0) 0 (* index (alien-bytes (second type)))))
            (second type))))

(defun find-alien-slot (type name)
  "Return the type and the offset of the slot NAME in the record that TYPE is or points to."
  (let ((record (if (eq (first type) :pointer) (second type) type)))
    (unless (eq (first record) :record)
      (error "An alien ~(~A~) has no slot ~S." (first record) name))
    (values-list (rest (or (assoc name (nthcdr 5 (complete-record record)))
                           (error "The alien ~(~A~) ~S has no slot ~S." (second record) (third record) name))))))

(defun slot-location (alien name)
  (multiple-value-bind (type offset) (find-alien-slot (alien-value-type alien) name)
    (values (pointer+ (alien-value-pointer alien) offset) type)))

(defun sb-alien:deref (alien &rest indices)
  "Return an element of ALIEN, which is a pointer or an array."
  (multiple-value-call #'read-alien (element-location alien indices)))

(defun (setf sb-alien:deref) (value alien &rest indices)
  (multiple-value-call #'write-alien value (element-location alien indices)))

(defun sb-alien:slot (alien name)
  "Return the slot NAME of ALIEN, which is a record or points to one."
  (multiple-value-call #'read-alien (slot-location alien name)))

(defun (setf sb-alien:slot) (value alien name)
  (multiple-value-call #'write-alien value (slot-location alien name)))

;;; Places whose types the compiler can see

(defun known-alien-place (form environment)
  "If FORM is a place of a known type, return a form for its pointer, and that type."
  (flet ((known-part (alien function)
           (multiple-value-bind (pointer type) (known-alien alien environment)
             (and type (funcall function pointer type)))))
    (typecase form
      ((cons (eql alien-place)) (values (second form) (third form)))
      ((cons (eql sb-alien:slot) (cons t (cons (cons (eql quote)) null)))
       (known-part (second form) (lambda (pointer type)
                                   (multiple-value-bind (type offset) (find-alien-slot type (second (third form)))
                                     (values `(pointer+ ,pointer ,offset) type)))))
      ((cons (eql sb-alien:deref) (cons t (or null (cons t null))))
       (known-part (second form)
                   (lambda (pointer type)
                     (when (or (eq (first type) :pointer)
                               (and (eq (first type) :array) (cddr form) (null (cdddr type))))
                       (values (if (cddr form)
                                   `(pointer+ ,pointer (* ,(third form) ,(alien-bytes (second type))))
                                   pointer)
                               (second type))))))
      (t (multiple-value-bind (expansion macro-p) (macroexpand-1 form environment)
           (and macro-p (known-alien-place expansion environment)))))))

(defun known-alien (form environment)
  "If FORM gives an alien of a known type, return a form for its pointer, and that type."
  (multiple-value-bind (pointer type) (known-alien-place form environment)
    (let ((form (macroexpand (if type `(alien-place ,pointer ,type) form) environment)))
      (when (typep form '(cons (eql make-alien-value) (cons t (cons (cons (eql quote)) null))))
        (values (second form) (second (third form)))))))

(macrolet ((define (name)
             `(progn (define-source-transform ,name (&whole form &rest arguments &environment environment)
                       (multiple-value-bind (pointer type) (known-alien-place (cons ',name arguments) environment)
                         (if type `(alien-place ,pointer ,type) form))))))
  (define sb-alien:deref)
  (define sb-alien:slot))

(defun pointer-to-place (pointer type)
  (make-alien-value pointer (list :pointer type)))

(defmacro sb-alien:addr (place &environment environment)
  "Return an alien pointer to PLACE: an alien variable, or a call of DEREF, SLOT or EXTERN-ALIEN."
  (multiple-value-bind (pointer type) (known-alien-place place environment)
    (let ((place (macroexpand place environment)))
      (cond (type `(make-alien-value ,pointer '(:pointer ,type)))
            ((typep place '(cons (eql sb-alien:deref)))
             `(multiple-value-call #'pointer-to-place (element-location ,(second place) (list ,@(cddr place)))))
            ((typep place '(cons (eql sb-alien:slot)))
             `(multiple-value-call #'pointer-to-place (slot-location ,@(rest place))))
            (t (error "~S is not a place that has an address." place))))))

;;; Memory and variables

(defmacro sb-alien:make-alien (specifier &optional count)
  "Return a pointer to memory from malloc for an alien of that type, or for COUNT of them. For an array, COUNT is its
first dimension."
  (let* ((type (alien-type specifier))
         (unit (if (and count (eq (first type) :array)) (list* :array (second type) (cdddr type)) type)))
    `(make-alien-value (foreign-allocate (* ,(or count 1) ,(alien-bytes unit))) '(:pointer ,type))))

(defun sb-alien:make-alien-string (string &key (start 0) end (external-format :default) (null-terminate t))
  "Return a pointer to a copy of STRING in memory from malloc, and the count of its bytes."
  (let* ((octets (string-to-octets string :start start :end end :external-format external-format
                                          :null-terminate null-terminate))
         (pointer (foreign-allocate (length octets))))
    (copy-to-foreign (pointer-word pointer) octets 0 (length octets))
    (values (make-alien-value pointer '(:pointer (:integer :int8))) (length octets))))

(defun sb-alien:free-alien (alien)
  "Give back the memory of ALIEN, which came from malloc."
  (foreign-free (sb-alien:alien-sap alien))
  nil)

(defun alien-names (name)
  "Return C's name and Lisp's for a string, a symbol, or a list of both."
  (etypecase name
    (string (values name (intern (substitute #\- #\_ (string-upcase name)))))
    (symbol (values (substitute #\_ #\- (string-downcase name)) name))
    (cons (values (find-if #'stringp name) (find-if #'symbolp name)))))

(defmacro sb-alien:extern-alien (name specifier)
  "The place of the variable or the function of C that has NAME."
  `(alien-place (word-pointer (c-symbol-address ,(if (stringp name) name (alien-names name)))) ,(alien-type specifier)))

(defmacro sb-alien:define-alien-variable (name specifier)
  "Define a symbol that stands for a variable of C."
  (multiple-value-bind (c-name lisp-name) (alien-names name)
    `(define-symbol-macro ,lisp-name (sb-alien:extern-alien ,c-name ,specifier))))

(defmacro sb-alien:with-alien ((&rest bindings) &body body)
  "Run BODY with alien variables. Each is (name type [:LOCAL] [value]), or (name type :EXTERN [c-name])."
  (let ((*parsed-alien-names* '()))
    (labels ((bind (bindings)
               (if (null bindings)
                   `(locally ,@body)
                   (destructuring-bind (name specifier &rest options) (first bindings)
                     (let ((type (parse-alien-type specifier))
                           (options (if (eq (first options) :local) (rest options) options))
                           (pointer (gensym "POINTER")))
                       (if (eq (first options) :extern)
                           `(symbol-macrolet ((,name (sb-alien:extern-alien ,(or (second options) name) ,specifier)))
                              ,(bind (rest bindings)))
                           `(with-foreign-memory (,pointer ,(alien-bytes type))
                              ,@(and options `((setf (alien-place ,pointer ,type) ,(first options))))
                              (symbol-macrolet ((,name (alien-place ,pointer ,type)))
                                ,(bind (rest bindings))))))))))
      (prog1 (bind bindings)
        (name-alien-types (reverse *parsed-alien-names*))))))
