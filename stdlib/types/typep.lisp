;;;; Types (chapter 4): TYPEP of a type that is known only at run time, and TYPE-OF.
;;;;
;;;; The compiler open-codes the constant types that this file tests, and calls %TYPEP for classes.

(in-package "FUNCL-INTERNALS")

(defun interval-typep (real type)
  "TYPE is parsed whatever the object, since programs call TYPEP to learn whether a type is valid."
  (multiple-value-bind (low high) (type-bounds type)
    (and (if (eq (first type) 'integer) (integerp real) (symbol-typep real (first type)))
         (cond ((eq low '*)) ((consp low) (> real (first low))) (t (>= real low)))
         (cond ((eq high '*)) ((consp high) (< real (first high))) (t (<= real high))))))

(defun dimensions-match-p (dimensions pattern)
  "True if the list DIMENSIONS fits PATTERN, which is *, or a list in which * matches any dimension."
  (or (eq pattern '*)
      (and (= (length dimensions) (length pattern))
           (loop for dimension in dimensions
                 for wanted in pattern
                 always (or (eq wanted '*) (eql wanted dimension))))))

(defun element-type-matches-p (array element-type)
  (or (eq element-type '*)
      (= (array-storage-kind array)
         (or (%standard-element-type-kind element-type) (%type-answer #'closest-kind element-type)))))

(defun array-typep (array type)
  (multiple-value-bind (element-type dimensions) (array-type-parts type)
    (and (symbol-typep array (first type))
         (or (eq dimensions '*)
             (and (= (array-rank array) (length dimensions))
                  (loop for wanted in dimensions
                        for axis of-type index from 0
                        always (or (eq wanted '*) (eql wanted (array-dimension array axis))))))
         (element-type-matches-p array element-type))))

(defun vector-typep (vector type size)
  "Test VECTOR against the name at the head of TYPE, and against SIZE, which is one of its arguments."
  (unless (typep size '(or (eql *) (integer 0)))
    (invalid-type-error type))
  (and (symbol-typep vector (first type))
       (or (eq size '*) (eql size (array-dimension vector 0)))))

(defun byte-typep (integer type)
  (let ((width (type-arguments type 1))
        (signed-p (eq (first type) 'signed-byte)))
    (unless (typep width '(or (eql *) (integer 1)))
      (invalid-type-error type))
    (and (integerp integer)
         (or signed-p (>= integer 0))
         (or (eq width '*) (<= (integer-length integer) (if signed-p (1- width) width))))))

(defun part-typep (part type declared-p)
  (or (eq type '*) (test-type part type declared-p)))

(defun definition-layout (path)
  "Return the layout of the last of the structure definitions in PATH."
  (let ((own (first (last path))))
    (%find-layout (car own) (cdr own))))

(defun defined-typep (object type declared-p)
  "Test OBJECT against TYPE, which is none of the primitive types, and names no class."
  (let ((expansion (or (derived-type-definition type) (%expand-type type))))
    (cond ((not (eq expansion type)) (test-type object expansion declared-p))
          ((and declared-p (typep type '(cons (eql function)))) (functionp object))
          ((typep type '(or (eql values) (cons (member function values))))
           (error "TYPEP cannot test ~S, which serves only in declarations." type))
          ((symbolp type)
           (note-unknown-type type)
           (error "~S does not name a type." type))
          (t (invalid-type-error type)))))

(defun named-typep (object name declared-p)
  "Test OBJECT against NAME, which is none of the primitive types. Remember the answer if its layout settles that."
  (let* ((facts (type-facts-to-extend))
         (structure (%find-structure-description name))
         (class (and (not structure) (not (%info name :deftype)) (%info name :class))))
    (cond (class (learn-class-membership object name class facts))
          ((not (%info name :structure)) (defined-typep object name declared-p))
          (t (remember-membership facts (object-layout object) name
                                  (and structure (%has-layout-p object (structure-description-layout structure))))))))

(defun symbol-typep (object type &optional declared-p)
  (macrolet ((dispatch (&rest names)
               `(case type
                  ,@(mapcar (lambda (name) `((,name) (typep object ',name))) names)
                  (standard-char (and (characterp object) (standard-char-p object) t))
                  (t (recalled-membership (object type) (named-typep object type declared-p))))))
    (dispatch t nil fixnum integer symbol list cons null atom string character function number real
              rational ratio float single-float double-float complex base-char keyword boolean sequence
              vector simple-vector simple-string array simple-array compiled-function package
              bit bignum bit-vector simple-bit-vector base-string simple-base-string
              %instance %layout %array-header %funcallable)))

(defun compound-typep (object type declared-p)
  (case (first type)
    ((integer rational float single-float double-float real) (interval-typep object type))
    (or (loop for operand in (type-operands type) thereis (test-type object operand declared-p)))
    (and (loop for operand in (type-operands type) always (test-type object operand declared-p)))
    (not (not (test-type object (sole-type-argument type) declared-p)))
    (%definition (%has-layout-p object (definition-layout type)))
    ((%unpinned %deferred %written-as) (test-type object (first (last type)) t))
    (member (member object (type-operands type)))
    (satisfies (let ((predicate (sole-type-argument type)))
                 (if (symbolp predicate) (funcall predicate object) (invalid-type-error type))))
    (eql (eql object (sole-type-argument type)))
    ((unsigned-byte signed-byte) (byte-typep object type))
    ((array simple-array) (array-typep object type))
    (vector (multiple-value-bind (element-type size) (type-arguments type 2)
              (and (vector-typep object type size) (element-type-matches-p object element-type))))
    ((string simple-string base-string simple-base-string simple-vector bit-vector simple-bit-vector)
     (vector-typep object type (type-arguments type 1)))
    (cons (multiple-value-bind (car-type cdr-type) (type-arguments type 2)
            (and (consp object)
                 (part-typep (car object) car-type declared-p)
                 (part-typep (cdr object) cdr-type declared-p))))
    (complex (let ((part-type (type-arguments type 1)))
               (and (complexp object)
                    (part-typep (realpart object) part-type declared-p)
                    (part-typep (imagpart object) part-type declared-p))))
    (t (defined-typep object type declared-p))))

(defun test-type (object type declared-p)
  "Return T if OBJECT is of TYPE, and otherwise NIL. If DECLARED-P, any function is of any function type."
  (cond ((symbolp type) (symbol-typep object type declared-p))
        ((consp type) (and (compound-typep object type declared-p) t))
        ((type-class type) (%class-typep object type))
        (t (invalid-type-error type))))

(defun %typep (object type)
  "Return T if OBJECT satisfies a declaration of TYPE, and otherwise NIL."
  (if (symbolp type)
      (recalled-membership (object type) (symbol-typep object type t))
      (test-type object type t)))

(defun typep (object type &optional environment)
  "Return true if OBJECT is of TYPE."
  (test-type object (if environment (%expand-type type environment) type) nil))

(defun array-type-of (array)
  (let ((element-type (array-element-type array))
        (dimensions (array-dimensions array)))
    (typecase array
      (simple-vector `(simple-vector ,@dimensions))
      (simple-bit-vector `(simple-bit-vector ,@dimensions))
      (simple-base-string `(simple-base-string ,@dimensions))
      (simple-array `(simple-array ,element-type ,dimensions))
      (vector `(vector ,element-type ,@dimensions))
      (t `(array ,element-type ,dimensions)))))

(defun type-of (object)
  "Return a type that OBJECT is of, and that is a subtype of every standard type name that OBJECT is of."
  (typecase object
    (bit 'bit)
    ((and fixnum unsigned-byte) `(integer 0 ,most-positive-fixnum))
    (fixnum 'fixnum)
    (unsigned-byte `(integer ,(1+ most-positive-fixnum)))
    (integer 'bignum)
    (ratio 'ratio)
    (single-float 'single-float)
    (double-float 'double-float)
    (complex `(complex ,(if (floatp (realpart object)) (type-of (realpart object)) 'rational)))
    (base-char (if (standard-char-p object) 'standard-char 'base-char))
    (character 'extended-char)
    (null 'null)
    (boolean 'boolean)
    (keyword 'keyword)
    (symbol 'symbol)
    (cons 'cons)
    (array (array-type-of object))
    ((and function (not %funcallable)) 'compiled-function)
    (t (let ((class (class-of object)))
         (or (%class-proper-name class) class)))))

(defun %value-fits-proclamation-p (name type)
  "Return true unless the variable NAME has a value that is plainly not of TYPE. In that case, warn."
  (or (not (boundp name))
      (handler-case (%typep (symbol-value name) type)
        ;; The type may be yet to be defined.
        (error () t))
      (warn "~S is proclaimed to be of type ~S, but its value is of type ~S. The proclamation is ignored."
            name type (type-of (symbol-value name)))))
