;;;; Objects (section 4.3): the classes of structures. A structure gets its class when something first asks for it.

(in-package "FUNCL-INTERNALS")

(defun built-in-structure-p (description)
  "Return true if DESCRIPTION implements a system class, whose slots are not a program's business."
  (if (structure-description-parent description)
      (built-in-structure-p (structure-description-parent description))
      (member (structure-description-name description)
              '(hash-table pathname readtable random-state restart built-in-stream))))

(defun structure-superclass (description)
  (let ((parent (structure-description-parent description)))
    (cond (parent (wrapper-class (structure-wrapper parent)))
          ((eq (structure-description-name description) 'built-in-stream) (find-class 'stream))
          ((built-in-structure-p description) (find-class t))
          (t (find-class 'structure-object)))))

(defun plain-form-value (form)
  "Evaluate FORM, which satisfies %PLAIN-FORM-P."
  (cond ((symbolp form) (symbol-value form))
        ((atom form) form)
        ((eq (first form) 'quote) (second form))
        ((eq (first form) 'function) (fdefinition (second form)))
        (t (apply (first form) (mapcar #'plain-form-value (rest form))))))

(defun slot-initform-value (description slot)
  "Evaluate the initform of SLOT, which the structure DESCRIPTION has. That needs no compiler."
  (declare (type structure-description description) (type slot-description slot))
  (let ((initializer (assoc (slot-description-name slot)
                            (%info (structure-description-name description) :slot-initializers))))
    (values (if initializer (funcall (second initializer)) (plain-form-value (slot-description-initform slot))))))

(defun structure-slot-definition (description slot class-name)
  (let ((initform (slot-description-initform slot)))
    (make-plain-metaobject class-name
                           :name (slot-description-name slot) :type (slot-description-type slot)
                           :initform initform :initfunction (lambda () (slot-initform-value description slot)))))

(defun update-structure-class (class wrapper description)
  "Make CLASS describe the structure DESCRIPTION, whose instances have WRAPPER."
  (let ((parent (structure-description-parent description)))
    (dolist (old (%class-direct-superclasses class))
      (%remove-direct-subclass old class))
    (link-superclasses class (list (second (wrapper-precedence wrapper))))
    (setf (%class-wrapper class) wrapper
          (%class-prototype class) nil
          (%class-finalized-p class) t
          (%class-precedence-list class) (wrapper-precedence wrapper)
          (%class-slots class) (mapcar #'slot-entry-definition (wrapper-entries wrapper))
          (%class-direct-slots class)
          (loop for entry in (nthcdr (length (and parent (structure-description-slots parent)))
                                     (wrapper-entries wrapper))
                collect (structure-slot-definition description (slot-entry-location entry)
                                                   'standard-direct-slot-definition)))))

(defun structure-slot-entry (description slot)
  (let ((definition (structure-slot-definition description slot 'standard-effective-slot-definition)))
    (setf (%slot-definition-location definition) (slot-description-index slot))
    (make-slot-entry :name (slot-description-name slot) :location slot :definition definition :access :direct)))

(defun make-structure-wrapper (description)
  "Return a wrapper for DESCRIPTION. Every definition of one name shares a class, so methods stay applicable."
  (let* ((name (structure-description-name description))
         (built-in-p (built-in-structure-p description))
         (class (or (%info name :structure-class)
                    (setf (%info name :structure-class)
                          (make-plain-metaobject (if built-in-p 'built-in-class 'structure-class) :name name))))
         (wrapper (%make-wrapper class)))
    (setf (wrapper-layout wrapper) (structure-description-layout description)
          (wrapper-precedence wrapper) (cons class (%class-precedence-list (structure-superclass description))))
    (unless built-in-p
      (adopt-slot-entries wrapper (mapcar (lambda (slot) (structure-slot-entry description slot))
                                          (structure-description-slots description))))
    (when (or (null (%class-wrapper class)) (eq description (%find-structure-description name)))
      (update-structure-class class wrapper description))
    wrapper))

(defun structure-wrapper (description)
  (the wrapper (or (structure-description-class description)
                   (with-atomic-definition
                     (or (structure-description-class description)
                         (setf (structure-description-class description) (make-structure-wrapper description)))))))

(defun reveal-structure-subclasses (class)
  "Give their classes to the structures that may be direct subclasses of CLASS."
  (let ((name (%class-proper-name class)))
    (dolist (subclass (reverse (%info (if (member name '(t stream)) 'structure-object name) :substructures)))
      (find-class subclass nil))))

(defun allocate-structure (class)
  (let ((layout (wrapper-layout (%class-wrapper class))))
    (when (wrapper-p (%layout-descriptor layout))
      (error "~S has no direct instances." class))
    (%blank-structure layout)))

(defun fill-structure-defaults (instance slot-names)
  "Give the slots SLOT-NAMES of the structure INSTANCE, or all if that is T, the values of their initforms."
  (let* ((description (%layout-descriptor (%instance-layout instance)))
         (constructor (and (eq slot-names t) (structure-description-constructor description)))
         ;; Only a constructor has the initforms in their lexical environment.
         (model (and constructor (funcall constructor)))
         (model-p (and (typep model '%instance) (eq (%instance-layout model) (%instance-layout instance)))))
    (dolist (slot (structure-description-slots description) instance)
      (when (or (eq slot-names t) (member (slot-description-name slot) slot-names))
        (store-in-structure (if model-p
                                (%structure-slot-value model slot)
                                (slot-initform-value description slot))
                            instance slot)))))
