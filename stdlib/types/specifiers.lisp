;;;; Types (chapter 4): expanding type specifiers, and checking their syntax.

(in-package "FUNCL-INTERNALS")

(defun %expand-type (type &optional environment)
  "Expand TYPE until it no longer starts with a name that DEFTYPE defined."
  (let* ((name (if (consp type) (first type) type))
         (expander (and (symbolp name) (%info name :deftype))))
    (if expander
        (%expand-type (funcall expander (if (consp type) type (list type)) environment) environment)
        type)))

(defun %abbreviation-p (type)
  "Return true if TYPE starts with a name that DEFTYPE defined."
  (let ((name (if (consp type) (first type) type)))
    (and (symbolp name) (%info name :deftype) t)))

(declaim (ftype (function (t) nil) invalid-type-error))
(defun invalid-type-error (type)
  (error "~S is not a valid type specifier." type))

(defun type-arguments (type count)
  "Return the first two arguments of TYPE, which may have up to COUNT. A missing one is *."
  (declare (type (integer 1 2) count))
  (let ((arguments (and (consp type) (rest type))))
    (cond ((null arguments) (values '* '*))
          ((atom arguments) (invalid-type-error type))
          ((null (rest arguments)) (values (first arguments) '*))
          ((and (= count 2) (typep (rest arguments) '(cons t null))) (values (first arguments) (second arguments)))
          (t (invalid-type-error type)))))

(defun sole-type-argument (type)
  (if (typep type '(cons t (cons t null)))
      (second type)
      (invalid-type-error type)))

(defun type-operands (type)
  "Return the arguments of TYPE, which must be a list, such as an OR or MEMBER type."
  (if (and (consp type) (%proper-list-p type))
      (rest type)
      (invalid-type-error type)))

(defun type-bounds (type)
  "Return the lower and upper bounds of a real TYPE. Each is *, a real, or a list of a real that is excluded."
  (multiple-value-bind (low high) (type-arguments type 2)
    (flet ((check (bound)
             (if (typep bound '(or (eql *) real (cons real null))) bound (invalid-type-error type))))
      (values (check low) (check high)))))

(defun array-type-parts (type)
  "Return the element type of an ARRAY or SIMPLE-ARRAY type, and * or a list of its dimensions."
  (multiple-value-bind (element-type dimensions) (type-arguments type 2)
    (values element-type
            (cond ((eq dimensions '*) '*)
                  ((typep dimensions '(integer 0 (#x10000))) (make-list dimensions :initial-element '*))
                  ((and (%proper-list-p dimensions)
                        (loop for dimension in dimensions always (typep dimension '(or (eql *) (integer 0)))))
                   dimensions)
                  (t (invalid-type-error type))))))

(defun derived-type-definition (type)
  "If TYPE is a standard type that is defined in terms of others, return that definition. Otherwise NIL."
  (flet ((vector-of (array-type element-type)
           `(,array-type ,element-type (,(type-arguments type 1))))
         (strings (array-type)
           (let ((dimensions (list (type-arguments type 1))))
             `(or (,array-type character ,dimensions) (,array-type base-char ,dimensions)
                  (,array-type nil ,dimensions))))
         (width ()
           (let ((width (type-arguments type 1)))
             (cond ((eq width '*) nil)
                   ((typep width '(integer 1)) width)
                   (t (invalid-type-error type))))))
    (case (if (consp type) (first type) type)
      (unsigned-byte (let ((width (width)))
                       `(integer 0 ,(if width (list (ash 1 width)) '*))))
      (signed-byte (let ((width (width)))
                     (if width `(integer ,(- (ash 1 (1- width))) (,(ash 1 (1- width)))) 'integer)))
      (mod (let ((limit (sole-type-argument type)))
             (if (typep limit '(integer 1)) `(integer 0 (,limit)) (invalid-type-error type))))
      (eql `(member ,(sole-type-argument type)))
      (short-float `(single-float ,@(multiple-value-list (type-bounds type))))
      (long-float `(double-float ,@(multiple-value-list (type-bounds type))))
      (vector (multiple-value-bind (element-type size) (type-arguments type 2)
                `(array ,element-type (,size))))
      (simple-vector (vector-of 'simple-array t))
      (bit-vector (vector-of 'array 'bit))
      (simple-bit-vector (vector-of 'simple-array 'bit))
      (base-string (vector-of 'array 'base-char))
      (simple-base-string (vector-of 'simple-array 'base-char))
      (string (strings 'array))
      (simple-string (strings 'simple-array))
      (t (case type
           (* t)
           (atom '(not cons))
           (list '(or null cons))
           (sequence '(or list vector))
           (boolean '(member nil t))
           (number '(or real complex))
           (bit '(integer 0 1))
           (fixnum `(integer ,most-negative-fixnum ,most-positive-fixnum))
           (bignum '(and integer (not fixnum)))
           (extended-char '(and character (not base-char))))))))

(defun type-classes-p ()
  "True once the object system has loaded."
  (%info t :class))

(defun note-unknown-type (type)
  (note-passing-answer)
  (unless *booting*
    (signal 'parse-unknown-type :specifier type)))

(defun type-class (type)
  "Return the class that TYPE is or names, or NIL."
  (and (type-classes-p)
       (if (symbolp type)
           (find-class type nil)
           (and (%classp type) type))))

(defun array-storage-kind (array)
  (if (typep array '%array-header) (%vector-kind array) (%vector-kind array)))

(defun %type-name-p (name)
  "Return true if the symbol NAME names a type, alone or at the head of a list."
  (and (or (member name '(nil and or not member eql satisfies mod values base-char standard-char keyword
                          compiled-function %instance %layout %array-header %funcallable %definition))
           (%info name :deftype)
           (%info name :structure)
           (derived-type-definition name)
           (type-class name))
       t))

(defun %defined-type-p (type &optional environment)
  "Return true if TYPE mentions no type that has yet to be defined."
  (let ((type (%expand-type type environment)))
    (typecase type
      (symbol (%type-name-p type))
      ((cons (member and or not cons))
       (and (%proper-list-p type)
            (every (lambda (part) (or (eq part '*) (%defined-type-p part environment))) (rest type))))
      (cons (and (symbolp (first type)) (%type-name-p (first type))))
      (t (and (type-class type) t)))))
