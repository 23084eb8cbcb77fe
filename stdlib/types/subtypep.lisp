;;;; Types (chapter 4): SUBTYPEP, and the upgraded types that rest on it.
;;;;
;;;; A is a subtype of B when no object satisfies "A and not B". The search for one splits that formula into
;;;; conjunctions of literals, and decides each conjunction domain by domain. A verdict is :YES if there is such
;;;; an object, NIL if there is none, and :MAYBE if that depends on an opaque literal.

(in-package "FUNCL-INTERNALS")

(defmacro verdict-or (&rest forms)
  (with-gensyms (first)
    (if (rest forms)
        `(let ((,first ,(first forms)))
           (if (eq ,first :yes) :yes (or (verdict-or ,@(rest forms)) ,first)))
        (first forms))))

(defmacro verdict-and (&rest forms)
  (with-gensyms (first others)
    (if (rest forms)
        `(let* ((,first ,(first forms))
                (,others (and ,first (verdict-and ,@(rest forms)))))
           (if (eq ,others :yes) ,first ,others))
        (first forms))))

(defun some-verdict (function list)
  (let ((verdict nil))
    (dolist (item list verdict)
      (when (eq (setq verdict (verdict-or verdict (funcall function item))) :yes)
        (return :yes)))))

(defun formula-inhabited (formula)
  (search-formulas (list formula) '() +all-domains+ '() '()))

(defun search-formulas (formulas choices mask positives negatives)
  "Is there an object in MASK that satisfies FORMULAS, one formula from each list in CHOICES, every literal in
POSITIVES and none in NEGATIVES?"
  (declare (type fixnum mask))
  (loop while (and formulas (/= mask 0))
        do (let ((formula (pop formulas)))
             (if (atom formula)
                 (setq mask (logand mask formula))
                 (case (first formula)
                   (:and (setq formulas (append (rest formula) formulas)))
                   (:or (if (typep formula '(cons t (cons t null)))
                            (push (second formula) formulas)
                            (push (rest formula) choices)))
                   (:not (push (second formula) negatives))
                   (t (setq mask (logand mask (second formula)))
                      (push formula positives))))))
  (cond ((= mask 0) nil)
        ((null choices) (conjunction-inhabited mask positives negatives))
        ;; Giving up on a contradiction before the next split keeps the search from being exponential.
        ((and (rest choices) (not (conjunction-inhabited mask positives negatives))) nil)
        (t (some-verdict (lambda (choice)
                           (search-formulas (list choice) (rest choices) mask positives negatives))
                         (first choices)))))

(defun literal-details (kind domain literals)
  "Return the details of those LITERALS that are of KIND and concern DOMAIN."
  (loop for literal in literals
        when (and (eq (first literal) kind) (logtest (the fixnum (second literal)) (the fixnum domain)))
          collect (cddr literal)))

(defun conjunction-inhabited (mask positives negatives)
  (declare (type fixnum mask))
  (let ((members (assoc :member positives)))
    (if members
        (some-verdict (lambda (object)
                        (and (logtest mask (object-domain object))
                             (object-satisfies object positives negatives)))
                      (third members))
        (loop with verdict = nil
              until (or (= mask 0) (eq verdict :yes))
              do (let ((domain (as-domain-mask (logand mask (- mask)))))
                   (setq mask (logxor mask domain)
                         verdict (verdict-or verdict (domain-inhabited domain positives negatives))))
              finally (return verdict)))))

(defun opaque-verdict (domain positives negatives)
  (let ((required (literal-details :opaque domain positives))
        (excluded (literal-details :opaque domain negatives)))
    (cond ((loop for details in required thereis (member details excluded :test #'equal)) nil)
          ((or required excluded) :maybe)
          (t :yes))))

(defun object-satisfies (object positives negatives)
  "Does OBJECT satisfy every literal in POSITIVES and none in NEGATIVES?"
  (let ((domain (object-domain object)))
    (flet ((consistent (kind test)
             (and (loop for (detail) in (literal-details kind domain positives)
                        always (funcall test detail))
                  (loop for (detail) in (literal-details kind domain negatives)
                        never (funcall test detail))
                  :yes)))
      (verdict-and (consistent :member (lambda (objects) (member object objects :test #'eq)))
                   (consistent :class (lambda (class) (%class-typep object class)))
                   (consistent :dimensions
                               (lambda (pattern) (dimensions-match-p (array-dimensions object) pattern)))
                   (if (consp object)
                       (pairs-inhabited (object-formula (car object)) (object-formula (cdr object))
                                        (literal-details :pair domain positives)
                                        (literal-details :pair domain negatives))
                       :yes)
                   (opaque-verdict domain positives negatives)))))

(defun domain-inhabited (domain positives negatives)
  "A :MEMBER literal among NEGATIVES does not matter here: it takes finitely many objects from an endless set."
  (declare (type fixnum domain))
  (flet ((decide (kind function &rest arguments)
           (apply function (append arguments (list (literal-details kind domain positives)
                                                   (literal-details kind domain negatives))))))
    (flet ((pairs (part) (decide :pair #'pairs-inhabited part part)))
      (verdict-and
       (cond ((logtest domain (domain-mask integer ratio single-float double-float))
              (decide :range #'ranges-inhabited :lowest :highest))
             ((= domain (domain-mask character)) (decide :range #'ranges-inhabited 0 char-code-limit))
             ((= domain (domain-mask cons)) (pairs +all-domains+))
             ((= domain (domain-mask complex-rational)) (pairs (domain-mask integer ratio)))
             ((= domain (domain-mask complex-single)) (pairs (domain-mask single-float)))
             ((= domain (domain-mask complex-double)) (pairs (domain-mask double-float)))
             ((logtest domain (domain-mask instance funcallable))
              (decide :class #'classes-inhabited (= domain (domain-mask funcallable))))
             (t (decide :dimensions #'dimensions-inhabited)))
       (opaque-verdict domain positives negatives)))))

(defun ranges-inhabited (low high required excluded)
  (loop for (start end) in required
        when (cut< low start) do (setq low start)
        when (cut< end high) do (setq high end))
  (and (interval-uncovered-p low high excluded) :yes))

(defun pairs-inhabited (first second required excluded)
  "A pair escapes an excluded product either by its first part, or else by its second."
  (labels ((escapes (first second excluded)
             (let ((verdict (verdict-and (formula-inhabited first) (formula-inhabited second))))
               (if (and verdict excluded)
                   (destructuring-bind (not-first not-second) (first excluded)
                     (verdict-or (escapes `(:and ,first ,(formula-not not-first)) second (rest excluded))
                                 (escapes `(:and ,first ,not-first) `(:and ,second ,(formula-not not-second))
                                          (rest excluded))))
                   verdict))))
    (if (or required excluded)
        (escapes `(:and ,first ,@(mapcar #'first required)) `(:and ,second ,@(mapcar #'second required))
                 excluded)
        :yes)))

(defun dimensions-inhabited (required excluded)
  "A dimension or rank left open has more values than any list of patterns can exclude one by one."
  (if (null required)
      :yes
      (let ((shape (first (first required))))
        (loop for (pattern) in (rest required)
              do (setq shape (and (= (length shape) (length pattern))
                                  (mapcar (lambda (known new) (if (eq known '*) new known)) shape pattern))))
        (and (loop for (pattern) in required always (dimensions-match-p shape pattern))
             (loop for (pattern) in excluded never (dimensions-match-p shape pattern))
             :yes))))

(defun classes-inhabited (funcallable-p required excluded)
  "Two classes overlap only through a common subclass that exists now (section 4.2.2). A class that has an undefined
superclass may yet inherit from others."
  (let ((function-class (and required (find-class 'function)))
        (seen '()))
    (labels ((verdict (class)
               (unless (or (member class seen :test #'eq)
                           (loop for (other) in excluded thereis (%subclassp class other)))
                 (push class seen)
                 (let ((open-p (and (not (%class-finalized-p class)) (undefined-superclass class))))
                   (flet ((may-inherit (other)
                            (cond ((%subclassp class other) :yes)
                                  ((and open-p (inheritable-p other)) :maybe))))
                     (verdict-or (let ((verdict (cond ((eq funcallable-p (%subclassp class function-class)) :yes)
                                                      (open-p :maybe))))
                                   (loop for (other) in required
                                         do (setq verdict (verdict-and verdict (may-inherit other))))
                                   (if (loop for (other) in excluded thereis (may-inherit other))
                                       (and verdict :maybe)
                                       verdict))
                                 (some-verdict #'verdict (%class-direct-subclasses class))))))))
      (if required (some-verdict #'verdict (mapcar #'first required)) :yes))))

(defun difference-inhabited (type-1 type-2 &optional environment)
  (formula-inhabited `(:and ,(type-formula type-1 environment) ,(formula-not (type-formula type-2 environment)))))

(defun subtypep (type-1 type-2 &optional environment)
  "Return whether TYPE-1 is a subtype of TYPE-2, and whether that answer is certain.
It is uncertain only where SATISFIES, the list form of FUNCTION or an undefined type or superclass matters."
  (let ((verdict (if environment
                     (difference-inhabited type-1 type-2 environment)
                     (%type-answer #'difference-inhabited type-1 type-2))))
    (values (null verdict) (not (eq verdict :maybe)))))

(defun closest-kind (type environment)
  "Return the kind of the most specialised vector that surely holds every object of TYPE. The second value is true if
that is T only because of an opaque literal."
  (let ((formula (type-formula type environment)))
    (flet ((outside (other)
             (formula-inhabited `(:and ,formula ,(formula-not other)))))
      (let ((verdict (outside (domain-mask integer single-float double-float complex-single complex-double character))))
        ;; The kinds are numbered so that each comes before those that contain it, except for T, which is 0.
        (values (or (and (not verdict)
                         (loop for kind from 1 below +kind-count+
                               unless (outside (type-formula (%kind-element-type kind) nil))
                                 return kind))
                    0)
                (eq verdict :maybe))))))

(defun defined-kind (type environment)
  "Like CLOSEST-KIND, but return NIL if the kind depends on a type that is yet to be defined."
  (multiple-value-bind (kind uncertain-p) (closest-kind type environment)
    (and (or (not uncertain-p) (%defined-type-p type environment)) kind)))

(defun %upgraded-kind (type &optional environment)
  "Return the kind of the most specialised vector that can hold every object of TYPE."
  (or (if environment (defined-kind type environment) (%type-answer #'defined-kind type))
      (error "The element type ~S is not defined." type)))

(defun upgraded-complex-part-type (typespec &optional environment)
  "Return TYPESPEC, which must be a subtype of REAL: a complex type is exactly as narrow as its part type."
  (when (equal (multiple-value-list (subtypep typespec 'real environment)) '(nil t))
    (error "The part type of a complex is ~S; expected a subtype of REAL." typespec))
  typespec)
