;;;; Objects (section 4.3): the names of classes, the class of every object, and the classes of structures.

(in-package "FUNCL-INTERNALS")

(defun find-class (symbol &optional (errorp t) environment)
  "Return the class called SYMBOL. If there is none, signal an error, or return NIL if ERRORP is false."
  (declare (type symbol symbol) (ignore environment))
  (let ((description (%find-structure-description symbol)))
    (cond (description (wrapper-class (structure-wrapper description)))
          ((%info symbol :class))
          (errorp (error "There is no class called ~S." symbol)))))

(defun-exclusive (setf find-class) (class symbol &optional errorp environment)
  (declare (type symbol symbol) (ignore errorp environment))
  (when class
    (check-instance class 'class))
  (unless (eq class (find-class symbol nil))
    (when (and (%standard-symbol-p symbol) (not *booting*))
      (cerror "Name the class anyway." "~S is a standard name, which a program may not give to a class." symbol))
    (setf (%info symbol :class) class
          (%info symbol :structure) nil)
    (when class
      (setf (%info symbol :deftype) nil))
    (when (%info symbol :constructors)
      (reset-initialization-caches)))
  class)

(defun designated-class (designator)
  (if (symbolp designator)
      (find-class designator)
      (check-instance designator 'class)))

(defun %class-proper-name (class)
  "Return the name of CLASS if FIND-CLASS of that name returns it, and otherwise NIL."
  (let ((name (%class-name class)))
    (and (symbolp name) (eq (find-class name nil) class) name)))

(defun %class-kind (class)
  "Return :STANDARD, :FUNCALLABLE, :STRUCTURE, :FORWARD or :BUILT-IN, as the metaclass of CLASS decides."
  (cond ((instance-of-p class 'standard-class) :standard)
        ((instance-of-p class 'funcallable-standard-class) :funcallable)
        ((instance-of-p class 'structure-class) :structure)
        ((instance-of-p class 'forward-referenced-class) :forward)
        (t :built-in)))

(defun link-superclasses (class superclasses)
  (setf (%class-direct-superclasses class) superclasses)
  (dolist (superclass superclasses)
    (push class (%class-direct-subclasses superclass))))

;;; The class of an object

(defmacro define-built-in-layouts (&rest class-names)
  "Define BUILT-IN-LAYOUT to return the layout of the first of CLASS-NAMES that its argument belongs to."
  `(progn
     (defparameter *built-in-layout-names* ',class-names)
     (defvar *built-in-layouts*)
     (defun built-in-layout (object)
       "Return the layout that stands for the class of OBJECT, which is not an instance."
       (declare (optimize (safety 0)))
       (if (and (typep object '%funcallable) (typep (%funcallable-layout object) '%layout))
           (%funcallable-layout object)
           (svref *built-in-layouts*
                  (typecase object
                    ,@(loop for name in class-names
                            for index from 0
                            collect (list name index))))))))

(define-built-in-layouts
  fixnum cons null symbol character double-float single-float function simple-base-string simple-string
  simple-vector simple-bit-vector simple-rank-one-array base-string string bit-vector vector simple-array array
  bignum ratio complex package t)

(define-inline dispatch-layout (object)
  (if (typep object '%instance)
      (%instance-layout object)
      (built-in-layout object)))

(define-inline object-wrapper (object)
  "Return the wrapper of any OBJECT. It may be obsolete."
  (let ((descriptor (%layout-descriptor (dispatch-layout object))))
    (if (wrapper-p descriptor)
        descriptor
        (structure-wrapper descriptor))))

(defun current-wrapper (object)
  "Return the wrapper of OBJECT, after updating OBJECT if its class has changed."
  (loop (let ((wrapper (object-wrapper object)))
          (if (wrapper-obsolete-p wrapper)
              (with-definition-lock
                (when (eq (object-wrapper object) wrapper)
                  (update-obsolete-instance object wrapper)))
              (return wrapper)))))

(defun class-of (object)
  "Return the class of which OBJECT is a direct instance."
  (wrapper-class (object-wrapper object)))

(defun %subclassp (class superclass)
  "Return true if CLASS is SUPERCLASS or inherits from it. Neither needs to be finalized."
  (and (or (member superclass (or (%class-precedence-list class)
                                  (topological-order class #'%class-direct-superclasses))
                   :test #'eq)
           (eq superclass (%info t :class)))
       t))

(defun %class-typep (object class)
  "Return true if OBJECT belongs to CLASS."
  (let ((wrapper (object-wrapper object)))
    (if (wrapper-obsolete-p wrapper)
        (%subclassp (wrapper-class wrapper) class)
        (dolist (superclass (wrapper-precedence wrapper) nil)
          (when (eq superclass class)
            (return t))))))

(defun %library-class-typep (object name)
  "Return true if OBJECT belongs to the library's class NAME, which no program may define as another type."
  (%class-typep object (%info name :class)))

(defun built-in-prototype (class)
  (dolist (object (list nil :symbol '(nil) 0 (1+ most-positive-fixnum) 1/2 0f0 0d0 (complex 0 1) #\a
                        (vector) (make-string 0 :element-type 'base-char) (make-array 0 :element-type 'bit)
                        #'identity (symbol-package 'nil) (make-hash-table))
                  (error "~S has no prototype." class))
    (when (%class-typep object class)
      (return object))))

;;; Structures get their classes when something first asks for one.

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

(defun evaluate-slot-initform (initform)
  (eval initform))

(defun structure-slot-definition (slot class-name)
  (let ((initform (slot-description-initform slot)))
    (make-plain-metaobject class-name
                           :name (slot-description-name slot) :type (slot-description-type slot)
                           :initform initform :initfunction (lambda () (evaluate-slot-initform initform)))))

(defun update-structure-class (class wrapper description)
  "Make CLASS describe the structure DESCRIPTION, whose instances have WRAPPER."
  (let ((parent (structure-description-parent description)))
    (dolist (old (%class-direct-superclasses class))
      (setf (%class-direct-subclasses old) (remove class (the list (%class-direct-subclasses old)) :test #'eq)))
    (link-superclasses class (list (second (wrapper-precedence wrapper))))
    (setf (%class-wrapper class) wrapper
          (%class-prototype class) nil
          (%class-finalized-p class) t
          (%class-precedence-list class) (wrapper-precedence wrapper)
          (%class-slots class) (mapcar #'slot-entry-definition (wrapper-entries wrapper))
          (%class-direct-slots class)
          (loop for entry in (nthcdr (length (and parent (structure-description-slots parent)))
                                     (wrapper-entries wrapper))
                collect (structure-slot-definition (slot-entry-location entry)
                                                   'standard-direct-slot-definition)))))

(defun structure-slot-entry (slot)
  (let ((definition (structure-slot-definition slot 'standard-effective-slot-definition)))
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
          (wrapper-precedence wrapper) (cons class (%class-precedence-list (structure-superclass description)))
          (wrapper-entries wrapper) (and (not built-in-p)
                                         (mapcar #'structure-slot-entry (structure-description-slots description))))
    (when (or (null (%class-wrapper class)) (eq description (%find-structure-description name)))
      (update-structure-class class wrapper description))
    wrapper))

(defun structure-wrapper (description)
  (the wrapper (or (structure-description-class description)
                   (with-definition-lock
                     (or (structure-description-class description)
                         (setf (structure-description-class description) (make-structure-wrapper description)))))))

(defun placeholder-of-type (type)
  "Return something of TYPE to fill a structure's slot until it is initialized, or NIL if none is at hand."
  (dolist (object (list nil 0 1 0f0 0d0 #\a :symbol '(nil) #'identity)
                  (loop for kind from 0 below +array-kind-count+
                        for vector = (%make-vector kind 0)
                        when (%typep vector type)
                          return vector))
    (when (%typep object type)
      (return object))))

(defun allocate-structure (class)
  (let* ((layout (wrapper-layout (%class-wrapper class)))
         (description (%layout-descriptor layout)))
    (when (wrapper-p description)
      (error "~S has no direct instances." class))
    (let ((instance (%allocate-instance layout (structure-description-length description)
                                        (structure-description-raw-start description)
                                        (structure-description-raw-count description))))
      (dolist (slot (structure-description-slots description) instance)
        (if (slot-description-raw-p slot)
            (setf (%instance-double instance (slot-description-index slot)) 0d0)
            (setf (%instance-ref instance (slot-description-index slot))
                  (placeholder-of-type (slot-description-type slot))))))))
