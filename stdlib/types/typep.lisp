;;;; Types (chapter 4): TYPEP of a type that is known only at run time, and TYPE-OF.
;;;;
;;;; The compiler open-codes the constant types that this file tests, and calls %TYPEP for classes.

(in-package "FUNCL-INTERNALS")

(defun within-type-bounds-p (real type)
  (multiple-value-bind (low high) (type-bounds type)
    (and (cond ((eq low '*)) ((consp low) (> real (first low))) (t (>= real low)))
         (cond ((eq high '*)) ((consp high) (< real (first high))) (t (<= real high))))))

(defun dimensions-match-p (dimensions pattern)
  "True if the list DIMENSIONS fits PATTERN, which is *, or a list in which * matches any dimension."
  (or (eq pattern '*)
      (and (= (length dimensions) (length pattern))
           (loop for dimension in dimensions
                 for wanted in pattern
                 always (or (eq wanted '*) (eql wanted dimension))))))

(defun unusual-element-type-kind (type)
  (%upgraded-kind type))

(defun array-typep (array type)
  (multiple-value-bind (element-type dimensions) (array-type-parts type)
    (and (or (eq element-type '*)
             (= (array-storage-kind array)
                (or (%standard-element-type-kind element-type) (unusual-element-type-kind element-type))))
         (or (eq dimensions '*) (dimensions-match-p (array-dimensions array) dimensions)))))

(defun part-typep (part type)
  (or (eq type '*) (%typep part type)))

(defun structure-typep (object name)
  "True if OBJECT is an instance of the structure called NAME, or of one that includes it."
  (and (typep object '%instance)
       (loop with wanted = (%find-layout name (cdr (first (last (%info name :structure)))))
             for layout = (%instance-layout object) then (%layout-parent layout)
             while layout
             thereis (eq layout wanted))))

(defun defined-typep (object type)
  "Test OBJECT against TYPE, which is none of the primitive types."
  (let ((expansion (or (derived-type-definition type) (%expand-type type))))
    (cond ((not (eq expansion type)) (%typep object expansion))
          ((and (symbolp type) (%info type :structure)) (structure-typep object type))
          ((type-class type) (%class-typep object (type-class type)))
          ((typep type '(or (eql values) (cons (member function values))))
           (error "TYPEP cannot test ~S, which serves only in declarations." type))
          ((symbolp type) (error "~S does not name a type." type))
          (t (invalid-type-error type)))))

(defun symbol-typep (object type)
  (macrolet ((dispatch (&rest names)
               `(case type
                  ,@(mapcar (lambda (name) `((,name) (typep object ',name))) names)
                  (standard-char (and (characterp object) (standard-char-p object)))
                  (t (defined-typep object type)))))
    (dispatch t nil fixnum integer symbol list cons null atom string character function number real
              rational ratio float single-float double-float complex base-char keyword boolean sequence
              vector simple-vector simple-string array simple-array compiled-function package
              %instance %layout %array-header %funcallable)))

(defun compound-typep (object type)
  (case (first type)
    (integer (and (integerp object) (within-type-bounds-p object type)))
    (or (loop for operand in (type-operands type) thereis (%typep object operand)))
    (and (loop for operand in (type-operands type) always (%typep object operand)))
    (not (not (%typep object (sole-type-argument type))))
    (member (member object (type-operands type)))
    (satisfies (let ((predicate (sole-type-argument type)))
                 (if (symbolp predicate) (funcall predicate object) (invalid-type-error type))))
    ((rational float single-float double-float real)
     (and (symbol-typep object (first type)) (within-type-bounds-p object type)))
    ((array simple-array) (and (symbol-typep object (first type)) (array-typep object type)))
    (cons (multiple-value-bind (car-type cdr-type) (type-arguments type 2)
            (and (consp object) (part-typep (car object) car-type) (part-typep (cdr object) cdr-type))))
    (complex (let ((part-type (type-arguments type 1)))
               (and (complexp object)
                    (part-typep (realpart object) part-type)
                    (part-typep (imagpart object) part-type))))
    (t (defined-typep object type))))

(defun %typep (object type)
  "Return T if OBJECT is of TYPE, and otherwise NIL."
  (if (cond ((symbolp type)
             (let ((class (and (typep object '%instance) (%info type :class))))
               (if class (%class-typep object class) (symbol-typep object type))))
            ((consp type) (compound-typep object type))
            (t (defined-typep object type)))
      t
      nil))

(defun typep (object type &optional environment)
  "Return true if OBJECT is of TYPE."
  (%typep object (if environment (%expand-type type environment) type)))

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
        ;; The type may be one that only declarations take, or one that is yet to be defined.
        (error () t))
      (warn "~S is proclaimed to be of type ~S, but its value is of type ~S. The proclamation is ignored."
            name type (type-of (symbol-value name)))))
