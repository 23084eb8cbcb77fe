;;;; Objects (chapter 7): the table of the predefined classes, and plain accessors for metaobject slots.
;;;;
;;;; Metaobjects are standard objects. The library reaches their slots by name and never through a generic
;;;; function, so dispatch does not depend on dispatch.

(in-package "FUNCL-INTERNALS")

(defvar *protocol-ready-p* nil
  "True once the generic functions of the metaobject protocol have their standard methods.")

(defmacro via-protocol ((name &rest arguments))
  "Call the generic function NAME. Until it exists, call %NAME, the function behind its standard method."
  `(funcall (if *protocol-ready-p* ',name ',(intern (concatenate 'string "%" (symbol-name name))
                                                     "FUNCL-INTERNALS"))
            ,@arguments))

(defun metaobject-slot-entry (metaobject name owner)
  (let ((wrapper (standard-instance-wrapper metaobject)))
    (or (and wrapper (find-slot-entry (if (wrapper-obsolete-p wrapper) (current-wrapper metaobject) wrapper) name))
        (%type-error metaobject owner))))

(defun search-metaobject-slot (metaobject name owner cache)
  (let* ((entry (metaobject-slot-entry metaobject name owner))
         (value (entry-contents metaobject entry)))
    (when (and (local-slot-p entry) (not *booting*) (null (instance-storage metaobject)))
      (let ((layout (wrapper-layout (slot-entry-wrapper entry)))
            (seen (car cache)))
        (unless (assoc layout seen :test #'eq)
          (setf (car cache) (acons layout (slot-entry-location entry) (if (nthcdr 3 seen) '() seen))))))
    (if (eq value (%unbound))
        (values (slot-unbound (class-of metaobject) metaobject name))
        value)))

(defun metaobject-slot (metaobject name owner cache)
  "Return the slot NAME of METAOBJECT, which must be an instance of the class named OWNER.
The car of CACHE lists the last few layouts that were seen, each paired with the index of the slot in it."
  (when (typep metaobject '%instance)
    (dolist (seen (%car cache))
      (when (eq (%car seen) (%instance-layout metaobject))
        (let ((value (%instance-ref metaobject (%truly-the index (%cdr seen)))))
          (unless (eq value (%unbound))
            (return-from metaobject-slot value))))))
  (search-metaobject-slot metaobject name owner cache))

(defun (setf metaobject-slot) (value metaobject name owner)
  (setf (entry-contents metaobject (metaobject-slot-entry metaobject name owner)) value))

(defmacro define-predefined-classes (&body specifications)
  "Record each (name superclasses metaclass . slots) for the bootstrap, and define an accessor for each slot.
A slot is (accessor &key initarg default reader): DEFAULT is its initial value, and READER a generic function."
  `(progn
     (defparameter *predefined-classes* ',specifications)
     ,@(loop for (class nil nil . slots) in specifications
             append (loop for (name) in slots
                          collect `(defun ,name (metaobject)
                                     (metaobject-slot metaobject ',name ',class (load-time-value (list nil))))
                          collect `(defun (setf ,name) (value metaobject)
                                     (setf (metaobject-slot metaobject ',name ',class) value))))))

(define-predefined-classes
  (t () system-class)
  (function (t) system-class)
  (stream (t) system-class)
  (standard-object (t) standard-class)
  (structure-object (t) structure-class)
  (funcallable-standard-object (function standard-object) funcallable-standard-class)
  (metaobject (standard-object) standard-class
    (%metaobject-documentation :initarg :documentation)
    (%metaobject-dependents))

  (specializer (metaobject) standard-class
    (%specializer-direct-methods))
  (eql-specializer (specializer) standard-class
    (%eql-specializer-object :initarg :object :reader eql-specializer-object))
  (class (specializer) standard-class
    (%class-name :initarg :name :reader class-name)
    (%class-wrapper)
    (%class-direct-superclasses :reader class-direct-superclasses)
    (%class-direct-subclasses)
    (%class-direct-slots :reader class-direct-slots)
    (%class-direct-default-initargs :initarg :direct-default-initargs :reader class-direct-default-initargs)
    (%class-finalized-p :reader class-finalized-p)
    (%class-precedence-list)
    (%class-slots)
    (%class-default-initargs)
    (%class-prototype)
    (%class-shared-cells)
    (%class-accessor-methods)
    (%class-safe-p)
    (%class-constructors))
  (built-in-class (class) standard-class)
  ;; Like a built-in class, but a standard class may inherit from it.
  (system-class (class) standard-class)
  (structure-class (class) standard-class)
  (forward-referenced-class (class) standard-class)
  (standard-class (class) standard-class)
  (funcallable-standard-class (class) standard-class)

  (slot-definition (metaobject) standard-class
    (%slot-definition-name :initarg :name :reader slot-definition-name)
    (%slot-definition-initform :initarg :initform :reader slot-definition-initform)
    (%slot-definition-initfunction :initarg :initfunction :reader slot-definition-initfunction)
    (%slot-definition-initargs :initarg :initargs :reader slot-definition-initargs)
    (%slot-definition-type :initarg :type :default t :reader slot-definition-type)
    (%slot-definition-allocation :initarg :allocation :default :instance :reader slot-definition-allocation))
  (direct-slot-definition (slot-definition) standard-class
    (%slot-definition-readers :initarg :readers :reader slot-definition-readers)
    (%slot-definition-writers :initarg :writers :reader slot-definition-writers))
  (effective-slot-definition (slot-definition) standard-class
    (%slot-definition-location :reader slot-definition-location))
  (standard-slot-definition (slot-definition) standard-class)
  (standard-direct-slot-definition (standard-slot-definition direct-slot-definition) standard-class)
  (standard-effective-slot-definition (standard-slot-definition effective-slot-definition) standard-class)

  (method-combination (metaobject) standard-class
    (%method-combination-name :initarg :name)
    (%method-combination-options :initarg :options))
  (method (metaobject) standard-class)
  (standard-method (method) standard-class
    (%method-generic-function :reader method-generic-function)
    (%method-qualifiers :initarg :qualifiers :reader method-qualifiers)
    (%method-specializers :initarg :specializers :reader method-specializers)
    (%method-lambda-list :initarg :lambda-list :reader method-lambda-list)
    (%method-function :initarg :function :reader method-function)
    (%method-signature)
    (%method-maker)
    (%method-constant-p :initarg %constant-p))
  (standard-accessor-method (standard-method) standard-class
    (%accessor-method-slot-definition :initarg :slot-definition :reader accessor-method-slot-definition))
  (standard-reader-method (standard-accessor-method) standard-class)
  (standard-writer-method (standard-accessor-method) standard-class)

  (generic-function (metaobject funcallable-standard-object) funcallable-standard-class
    (%generic-function-name :initarg :name :reader generic-function-name))
  (standard-generic-function (generic-function) funcallable-standard-class
    (%generic-function-methods)
    (%generic-function-lambda-list :reader generic-function-lambda-list)
    (%generic-function-signature)
    (%generic-function-argument-precedence-order :reader generic-function-argument-precedence-order)
    (%generic-function-declarations :initarg :declarations :reader generic-function-declarations)
    (%generic-function-method-class :initarg :method-class :reader generic-function-method-class)
    (%generic-function-method-combination :initarg :method-combination
                                          :reader generic-function-method-combination)
    (%generic-function-initial-methods)
    (%generic-function-offered-table))

  (character (t) built-in-class)
  (symbol (t) built-in-class)
  (package (t) built-in-class)
  (number (t) built-in-class)
  (complex (number) built-in-class)
  (real (number) built-in-class)
  (float (real) built-in-class)
  (single-float (float) built-in-class)
  (double-float (float) built-in-class)
  (rational (real) built-in-class)
  (ratio (rational) built-in-class)
  (integer (rational) built-in-class)
  (fixnum (integer) built-in-class)
  (bignum (integer) built-in-class)
  (sequence (t) built-in-class)
  (list (sequence) built-in-class)
  (cons (list) built-in-class)
  (null (symbol list) built-in-class)
  (array (t) built-in-class)
  (simple-array (array) built-in-class)
  (vector (array sequence) built-in-class)
  (simple-rank-one-array (vector simple-array) built-in-class)
  (simple-vector (simple-rank-one-array) built-in-class)
  (bit-vector (vector) built-in-class)
  (simple-bit-vector (bit-vector simple-rank-one-array) built-in-class)
  (string (vector) built-in-class)
  (base-string (string) built-in-class)
  (simple-string (string simple-rank-one-array) built-in-class)
  (simple-base-string (base-string simple-string) built-in-class))

(deftype simple-rank-one-array ()
  '(simple-array * (*)))

(defun make-plain-metaobject (class &rest initargs)
  "Make an instance of CLASS, a class or its name, and fill its slots without calling any method."
  (%shared-initialize (%allocate-standard-instance (designated-class class)) t initargs))

(defun make-metaobject (class &rest initargs)
  "Make an instance of CLASS, a class or its name, through the protocol once that exists."
  (apply (if *protocol-ready-p* 'make-instance 'make-plain-metaobject) class initargs))

(defun instance-of-p (object class-name)
  "Return true if OBJECT is a standard object that belongs to the predefined class CLASS-NAME."
  (let ((wrapper (standard-instance-wrapper object)))
    (and wrapper
         (member (%info class-name :class) (wrapper-precedence wrapper) :test #'eq)
         t)))

(defun check-instance (object class-name)
  "Return OBJECT, which must belong to the predefined class CLASS-NAME."
  (if (instance-of-p object class-name)
      object
      (%type-error object class-name)))

(defun direct-instance-p (object class-name)
  (eq (class-of object) (%info class-name :class)))

(defun %classp (object)
  (instance-of-p object 'class))

(defun %generic-function-p (object)
  (instance-of-p object 'generic-function))

(defun notify-dependents (metaobject &rest initargs)
  (when *protocol-ready-p*
    (map-dependents metaobject
                    (lambda (dependent) (apply #'update-dependent metaobject dependent initargs)))))
