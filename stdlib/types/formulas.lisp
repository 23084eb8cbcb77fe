;;;; Types (chapter 4): type specifiers as logical formulas, for SUBTYPEP.
;;;;
;;;; Every object is in exactly one domain, and a set of domains is a bit mask. A formula is a mask,
;;;; (:AND formula...), (:OR formula...), a literal, or (:NOT literal). A literal is (kind mask . details),
;;;; and holds only of objects in its mask:
;;;;
;;;;   (:RANGE mask low high)    Reals or characters between two cuts.
;;;;   (:PAIR mask first second) Conses or complexes whose parts satisfy two formulas.
;;;;   (:DIMENSIONS mask list)   Arrays of that shape.
;;;;   (:CLASS mask class)       Instances of the class.
;;;;   (:MEMBER mask objects)    Those objects, none of which is a number, a character or NIL.
;;;;   (:OPAQUE mask specifier)  A set of which nothing more is known.

(in-package "FUNCL-INTERNALS")

(defmacro domain-mask (&rest names)
  "The mask of the named domains. Above them are one for the simple arrays of each kind, then the others."
  (loop for name in '(integer ratio single-float double-float character complex-rational complex-single
                      complex-double cons null keyword other-symbol package plain-function instance
                      funcallable other)
        for bit = 1 then (* bit 2)
        when (member name names) sum bit))

(defconstant +named-domain-count+ 17)

(defmacro as-domain-mask (bits)
  "BITS as a mask. A 63rd domain has the sign bit, so that masks stay fixnums."
  `(let ((bits ,bits))
     (if (> bits most-positive-fixnum) (- bits (ash 1 63)) bits)))

(defconstant +all-domains+ (let ((count (+ +named-domain-count+ (* 2 +kind-count+))))
                             (if (= count 63) -1 (1- (ash 1 count)))))

(defun array-domains (kind simple-p other-p)
  "The mask for the simple arrays of KIND, the other ones, or both. KIND may be NIL, for every kind."
  (let ((simple (ash (if kind (ash 1 kind) (1- (ash 1 +kind-count+))) +named-domain-count+)))
    (as-domain-mask (logior (if simple-p simple 0) (if other-p (ash simple +kind-count+) 0)))))

(defun object-domain (object)
  (typecase object
    (integer (domain-mask integer))
    (ratio (domain-mask ratio))
    (single-float (domain-mask single-float))
    (double-float (domain-mask double-float))
    (character (domain-mask character))
    (complex (typecase (realpart object)
               (single-float (domain-mask complex-single))
               (double-float (domain-mask complex-double))
               (t (domain-mask complex-rational))))
    (cons (domain-mask cons))
    (null (domain-mask null))
    (keyword (domain-mask keyword))
    (symbol (domain-mask other-symbol))
    (package (domain-mask package))
    (%funcallable (domain-mask funcallable))
    (function (domain-mask plain-function))
    (%instance (domain-mask instance))
    (simple-array (array-domains (array-storage-kind object) t nil))
    (array (array-domains (array-storage-kind object) nil t))
    (t (domain-mask other))))

(defun formula-not (formula)
  (if (atom formula)
      (logxor formula +all-domains+)
      (case (first formula)
        (:and (cons :or (mapcar #'formula-not (rest formula))))
        (:or (cons :and (mapcar #'formula-not (rest formula))))
        (:not (second formula))
        (t (list :not formula)))))

(defun object-formula (object)
  "The formula that holds of OBJECT alone."
  (let ((domain (object-domain object)))
    (flet ((point (ordinal) `(:range ,domain ,ordinal ,(1+ ordinal))))
      (typecase object
        (null domain)
        (integer (point object))
        (ratio `(:range ,domain ,object (,object)))
        (float (point (float-ordinal object)))
        (character (point (char-code object)))
        (complex `(:pair ,domain ,(object-formula (realpart object)) ,(object-formula (imagpart object))))
        (t `(:member ,domain (,object)))))))

(defun member-formula (objects)
  ;; Any other object can change its contents, its dimensions or its class.
  (unless (every (lambda (object) (typep object '(or symbol number character))) objects)
    (note-passing-answer))
  (loop with mask = 0
        for object in objects
        if (typep object '(or null number character))
          collect (object-formula object) into formulas
        else
          collect object into others
          and do (setq mask (logior mask (object-domain object)))
        finally (return `(:or ,@(and others `((:member ,mask ,others))) ,@formulas))))

(defun real-formula (type &rest formats)
  (multiple-value-bind (low high) (type-bounds type)
    (dolist (bound (list low high))
      (let ((number (if (consp bound) (first bound) bound)))
        (unless (or (eq number '*) (member 'single-float formats) (member 'double-float formats)
                    (if (rest formats) (rationalp number) (integerp number)))
          (invalid-type-error type))))
    (cons :or (loop for format in formats
                    for domain = (ecase format
                                   (integer (domain-mask integer))
                                   (ratio (domain-mask ratio))
                                   (single-float (domain-mask single-float))
                                   (double-float (domain-mask double-float)))
                    collect (if (and (eq low '*) (eq high '*))
                                domain
                                `(:range ,domain ,(bound-cut low nil format) ,(bound-cut high t format)))))))

(defun array-formula (type simple-only-p environment)
  (multiple-value-bind (element-type dimensions) (array-type-parts type)
    (let* ((kind (and (not (eq element-type '*))
                      (or (%standard-element-type-kind element-type) (defined-kind element-type environment))))
           (mask (array-domains kind t (not simple-only-p)))
           (formula (if (eq dimensions '*) mask `(:dimensions ,mask ,dimensions))))
      (if (or kind (eq element-type '*))
          formula
          `(:and ,formula (:opaque ,mask (array ,element-type)))))))

(defun part-formula (type environment)
  (if (eq type '*) +all-domains+ (type-formula type environment)))

(defun primitive-type-formula (type environment)
  "Return the formula of TYPE if it is a standard type and is not simply a class. Otherwise NIL."
  (flet ((operands ()
           (loop for operand in (type-operands type) collect (type-formula operand environment))))
    (case (if (consp type) (first type) type)
      (and (cons :and (operands)))
      (or (cons :or (operands)))
      (not (formula-not (type-formula (sole-type-argument type) environment)))
      (%definition `(:opaque ,(domain-mask instance) ,type))
      (member (member-formula (type-operands type)))
      (satisfies (if (symbolp (sole-type-argument type)) `(:opaque ,+all-domains+ ,type) (invalid-type-error type)))
      (integer (real-formula type 'integer))
      (rational (real-formula type 'integer 'ratio))
      (single-float (real-formula type 'single-float))
      (double-float (real-formula type 'double-float))
      (float (real-formula type 'single-float 'double-float))
      (real (real-formula type 'integer 'ratio 'single-float 'double-float))
      (complex (let* ((part-type (type-arguments type 1))
                      (part (part-formula part-type environment)))
                 (unless (eq part-type '*)
                   (upgraded-complex-part-type part-type environment))
                 `(:pair ,(domain-mask complex-rational complex-single complex-double) ,part ,part)))
      (cons (multiple-value-bind (car-type cdr-type) (type-arguments type 2)
              (if (and (eq car-type '*) (eq cdr-type '*))
                  (domain-mask cons)
                  `(:pair ,(domain-mask cons)
                          ,(part-formula car-type environment) ,(part-formula cdr-type environment)))))
      (array (array-formula type nil environment))
      (simple-array (array-formula type t environment))
      (function (multiple-value-bind (arguments result) (type-arguments type 2)
                  (cond ((not (or (eq arguments '*) (%proper-list-p arguments))) (invalid-type-error type))
                        ((and (eq arguments '*) (eq result '*)) (domain-mask plain-function funcallable))
                        (t `(:opaque ,(domain-mask plain-function funcallable) ,type)))))
      (t (case type
           ((t) +all-domains+)
           ((nil) 0)
           (null (domain-mask null))
           (keyword (domain-mask keyword))
           (symbol (domain-mask null keyword other-symbol))
           (ratio (domain-mask ratio))
           (character (domain-mask character))
           (base-char `(:range ,(domain-mask character) 0 128))
           (standard-char `(:or (:range ,(domain-mask character) 10 11)
                                (:range ,(domain-mask character) 32 127)))
           (package (domain-mask package))
           (compiled-function (domain-mask plain-function))
           (t (let ((definition (derived-type-definition type)))
                (and definition (type-formula definition environment)))))))))

(defun class-formula (class)
  (case (%class-kind class)
    (:built-in (or (primitive-type-formula (%expand-type (%class-name class)) nil)
                   `(:class ,(domain-mask instance funcallable) ,class)))
    (:structure `(:class ,(domain-mask instance) ,class))
    (t `(:class ,(domain-mask instance funcallable) ,class))))

(defun type-formula (type environment)
  (let ((type (%expand-type type environment)))
    (or (primitive-type-formula type environment)
        (let ((class (type-class type)))
          (cond (class (class-formula class))
                ((or (symbolp type)
                     (and (typep type '(cons symbol))
                          (not (and (%standard-symbol-p (first type)) (%type-name-p (first type))))))
                 (note-unknown-type type)
                 `(:opaque ,+all-domains+ ,type))
                (t (invalid-type-error type)))))))
