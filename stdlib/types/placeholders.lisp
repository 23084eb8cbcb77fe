;;;; Instances of structures that no constructor has filled, as ALLOCATE-INSTANCE makes them. Readers trust the types of
;;;; slots, so each slot gets a placeholder of its type.

(in-package "FUNCL-INTERNALS")

(defun trusted-type-p (object type)
  "Return true if OBJECT is all that a reader takes a value of the pinned TYPE to be."
  (labels ((exact-p (type)
             (or (atom type)
                 (case (first type)
                   ((%unpinned satisfies) nil)
                   ((and or not) (every #'exact-p (rest type)))
                   (t t)))))
    (let ((type (or (derived-type-definition type) type)))
      (case (and (consp type) (first type))
        (and (every (lambda (operand) (trusted-type-p object operand)) (rest type)))
        (or (some (lambda (operand) (trusted-type-p object operand)) (rest type)))
        ((array simple-array) (multiple-value-bind (element-type dimensions) (array-type-parts type)
                                (%typep object `(,(first type) ,element-type
                                                 ,(if (listp dimensions) (length dimensions) '*)))))
        (t (or (not (exact-p type)) (%typep object type)))))))

(defun sample-objects (type unfinished)
  "Return objects of which one is likely to be of the pinned TYPE. UNFINISHED is as for %BLANK-STRUCTURE."
  (let ((type (or (derived-type-definition type) type)))
    (case (if (consp type) (first type) type)
      ((and or) (loop for operand in (rest type) append (sample-objects operand unfinished)))
      (member (rest type))
      (cons (multiple-value-bind (car-type cdr-type) (type-arguments type 2)
              (list (cons (first (placeholders car-type unfinished)) (first (placeholders cdr-type unfinished))))))
      (%definition (list (%blank-structure (definition-layout type) unfinished)))
      ((integer rational float single-float double-float real)
       (let ((bounds (loop for bound in (multiple-value-list (type-bounds type))
                           unless (eq bound '*) collect (if (consp bound) (first bound) bound))))
         (when bounds
           (loop for number in (list* (/ (+ (first bounds) (first (last bounds))) 2) bounds)
                 append (loop for near in (list number (- number 1) (+ number 1))
                              collect near
                              when (< (abs near) most-positive-single-float)
                                append (list (float near 1f0) (float near 1d0)))))))
      (complex (loop for part in (list* 1 1f0 1d0 (sample-objects (type-arguments type 1) unfinished))
                     when (realp part) collect (complex part part)))
      ((array simple-array)
       (multiple-value-bind (element-type dimensions) (array-type-parts type)
         (loop for adjustable in '(nil t)
               collect (make-array (make-list (if (listp dimensions) (length dimensions) 1) :initial-element 0)
                                   :element-type (if (eq element-type '*) t element-type)
                                   :adjustable adjustable)))))))

(defun placeholders (type unfinished)
  "Return a list whose first element is of the pinned TYPE as far as readers trust that, or NIL if none is found."
  (flet ((fitting (objects)
           (member-if (lambda (object) (trusted-type-p object type)) objects)))
    (or (fitting `(nil 0 1 0f0 0d0 #\a :symbol (nil) ,#'identity ,@unfinished))
        (fitting (sample-objects type unfinished))
        (fitting (list t 'placeholder -1 1/2 (code-char 128) *package* (1+ most-positive-fixnum))))))

(defun %blank-structure (layout &optional unfinished)
  "Return an instance of the structure with LAYOUT whose slots hold placeholders that their readers can trust.
UNFINISHED are the blank instances that this one is being made for."
  (let* ((description (%layout-descriptor layout))
         (instance (%allocate-instance layout (structure-description-length description)
                                       (structure-description-raw-start description)
                                       (structure-description-raw-count description)))
         (unfinished (cons instance unfinished)))
    (dolist (slot (structure-description-slots description) instance)
      (let ((placeholder
              (first (or (placeholders (slot-description-pinned-type slot) unfinished)
                         (error "An instance of ~S cannot be made without a value of type ~S for its slot ~S."
                                (%layout-name layout) (slot-description-type slot) (slot-description-name slot))))))
        (%store-slot-value placeholder instance slot)))))
