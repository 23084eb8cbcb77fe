;;;; Objects: the generic functions of the metaobject protocol and of chapter 7, with their standard methods.
;;;; Those that create and initialize instances are in initialization.lisp.

(in-package "FUNCL-INTERNALS")

(add-predefined-readers)

(defmacro define-standard-class-methods (name &rest description)
  "Define a method of NAME twice: with ANY-STANDARD-CLASS as STANDARD-CLASS, and as its funcallable sibling."
  `(progn
     ,@(loop for class in '(standard-class funcallable-standard-class)
             collect `(defmethod ,name ,@(subst class 'any-standard-class description)))))

;;; Classes

(defgeneric (setf class-name) (new-name class)
  (:method (new-name (class class))
    (reinitialize-instance class :name new-name)
    new-name))

(defgeneric generic-function-methods (generic-function)
  (:documentation "Return the methods of GENERIC-FUNCTION.")
  (:method ((generic-function standard-generic-function)) (%generic-function-methods generic-function)))

(defgeneric class-direct-subclasses (class)
  (:documentation "Return the classes that name CLASS as a direct superclass, or the structures that include it.")
  (:method ((class class))
    (reveal-structure-subclasses class)
    (%class-direct-subclasses class)))

(defun check-finalized (class)
  "Return CLASS, once it is finalized or this thread is far enough into that for it to have a precedence list."
  (if (%class-finalized-p class)
      class
      (with-definition-lock
        (if (%class-precedence-list class) class (ensure-finalized class)))))

(defgeneric class-precedence-list (class)
  (:documentation "Return CLASS and its superclasses, most specific first.")
  (:method ((class class))
    (or (%class-precedence-list class)
        (with-definition-lock (%class-precedence-list (ensure-finalized class))))))

(defgeneric class-slots (class)
  (:documentation "Return the effective slot definitions of CLASS.")
  (:method ((class class))
    (%class-slots (check-finalized class))))

(defgeneric class-default-initargs (class)
  (:documentation "Return a list (key form function) for each default initarg of CLASS, inherited ones too.")
  (:method ((class class))
    (%class-default-initargs (check-finalized class))))

(defgeneric class-prototype (class)
  (:documentation "Return an instance of CLASS that has not been initialized.")
  (:method ((class class))
    (cond ((%class-prototype class))
          ((eq (%class-kind class) :built-in) (built-in-prototype class))
          (t (setf (%class-prototype class) (allocate-instance class))))))

(defgeneric ensure-class-using-class (class name &key &allow-other-keys)
  (:documentation "Redefine CLASS, or create the class NAME if CLASS is NIL.")
  (:method ((class null) name &rest options)
    (apply #'%ensure-class-using-class class name options))
  (:method ((class class) name &rest options)
    (apply #'%ensure-class-using-class class name options))
  (:method ((class forward-referenced-class) name &rest options)
    (apply #'%ensure-class-using-class class name options)))

(defgeneric validate-superclass (class superclass)
  (:documentation "Return true if CLASS may have SUPERCLASS as a direct superclass.")
  (:method ((class class) (superclass class))
    (%validate-superclass class superclass)))

(defgeneric add-direct-subclass (superclass subclass)
  (:documentation "Record that SUBCLASS names SUPERCLASS as a direct superclass.")
  (:method ((superclass class) (subclass class))
    (%add-direct-subclass superclass subclass)))

(defgeneric remove-direct-subclass (superclass subclass)
  (:documentation "Record that SUBCLASS has stopped naming SUPERCLASS as a direct superclass.")
  (:method ((superclass class) (subclass class))
    (%remove-direct-subclass superclass subclass)))

(defgeneric finalize-inheritance (class)
  (:documentation "Compute all that CLASS inherits, so that it can have instances.")
  (:method ((class class))
    (values))
  (:method ((class forward-referenced-class))
    (error "The class ~S has been named as a superclass, but is not defined." (%class-name class))))

(define-standard-class-methods finalize-inheritance ((class any-standard-class))
  (%finalize-inheritance class))

(defgeneric compute-class-precedence-list (class)
  (:documentation "Order CLASS and its superclasses.")
  (:method ((class class))
    (%compute-class-precedence-list class)))

(defgeneric compute-default-initargs (class)
  (:documentation "Merge the default initargs of CLASS and its superclasses.")
  (:method ((class class))
    (%compute-default-initargs class)))

(defgeneric compute-slots (class)
  (:documentation "Return new effective slot definitions for CLASS, in the order of their locations."))

(define-standard-class-methods compute-slots ((class any-standard-class))
  (%compute-slots class))

(define-standard-class-methods compute-slots :around ((class any-standard-class))
  (assign-slot-locations class (call-next-method)))

(defgeneric compute-effective-slot-definition (class name direct-slots)
  (:documentation "Merge DIRECT-SLOTS, most specific first, into the effective slot NAME of CLASS.")
  (:method ((class class) name direct-slots)
    (%compute-effective-slot-definition class name direct-slots)))

(defgeneric direct-slot-definition-class (class &rest initargs)
  (:documentation "Return the class of the direct slot of CLASS that INITARGS describe.")
  (:method ((class class) &rest initargs)
    (apply #'%direct-slot-definition-class class initargs)))

(defgeneric effective-slot-definition-class (class &rest initargs)
  (:documentation "Return the class of the effective slot of CLASS that INITARGS describe.")
  (:method ((class class) &rest initargs)
    (apply #'%effective-slot-definition-class class initargs)))

(defgeneric reader-method-class (class direct-slot &rest initargs)
  (:documentation "Return the class of a reader method for DIRECT-SLOT of CLASS.")
  (:method ((class class) (direct-slot direct-slot-definition) &rest initargs)
    (declare (ignore initargs))
    (find-class 'standard-reader-method)))

(defgeneric writer-method-class (class direct-slot &rest initargs)
  (:documentation "Return the class of a writer method for DIRECT-SLOT of CLASS.")
  (:method ((class class) (direct-slot direct-slot-definition) &rest initargs)
    (declare (ignore initargs))
    (find-class 'standard-writer-method)))

;;; Slots

;; A metaclass adjusts a slot definition with these, before it finalizes the class.
(macrolet ((define-writers (&rest rows)
             `(progn ,@(loop for (name class accessor) in rows
                             collect `(defmethod (setf ,name) (value (slot ,class))
                                        (setf (,accessor slot) value))))))
  (define-writers
    (slot-definition-name slot-definition %slot-definition-name)
    (slot-definition-allocation slot-definition %slot-definition-allocation)
    (slot-definition-initargs slot-definition %slot-definition-initargs)
    (slot-definition-initform slot-definition %slot-definition-initform)
    (slot-definition-initfunction slot-definition %slot-definition-initfunction)
    (slot-definition-type slot-definition %slot-definition-type)
    (slot-definition-readers direct-slot-definition %slot-definition-readers)
    (slot-definition-writers direct-slot-definition %slot-definition-writers)))

(defun definition-entry (object slot)
  "Return the entry that OBJECT, brought up to date, has for the effective SLOT."
  (or (object-slot-entry object (%slot-definition-name slot))
      (error "~S is not a slot of ~S." slot (class-of object))))

(defgeneric slot-value-using-class (class object slot)
  (:documentation "Return the value of the effective SLOT of OBJECT, whose class is CLASS.")
  (:method ((class class) object (slot effective-slot-definition))
    (bound-slot-contents object (definition-entry object slot))))

(defgeneric (setf slot-value-using-class) (value class object slot)
  (:method (value (class class) object (slot effective-slot-definition))
    (setf (entry-contents object (definition-entry object slot)) value)))

(defgeneric slot-boundp-using-class (class object slot)
  (:documentation "Return true if the effective SLOT of OBJECT, whose class is CLASS, has a value.")
  (:method ((class class) object (slot effective-slot-definition))
    (not (eq (entry-contents object (definition-entry object slot)) (%unbound)))))

(defgeneric slot-makunbound-using-class (class object slot)
  (:documentation "Take the value away from the effective SLOT of OBJECT, whose class is CLASS.")
  (:method ((class class) object (slot effective-slot-definition))
    (make-entry-unbound object (definition-entry object slot))))

(defgeneric slot-missing (class object slot-name operation &optional new-value)
  (:documentation "Called when OPERATION names a slot that OBJECT does not have.")
  (:method (class object slot-name operation &optional new-value)
    (declare (ignore new-value))
    (error "~S found no slot ~S in ~S." operation slot-name object)))

(defgeneric slot-unbound (class instance slot-name)
  (:documentation "Called when a slot of INSTANCE that has no value is read. Its value is used instead.")
  (:method (class instance slot-name)
    (%ask-for-slot-value instance slot-name)))

;;; Specializers and methods

(defgeneric add-direct-method (specializer method)
  (:documentation "Record that METHOD has SPECIALIZER.")
  (:method ((specializer specializer) (method method))
    (%add-direct-method specializer method)))

(defgeneric remove-direct-method (specializer method)
  (:documentation "Forget that METHOD has SPECIALIZER.")
  (:method ((specializer specializer) (method method))
    (%remove-direct-method specializer method)))

;; As a slot's reader it would be reached from its class, and every method from it.
(defgeneric specializer-direct-methods (specializer)
  (:documentation "Return the methods that have SPECIALIZER.")
  (:method ((specializer specializer))
    (%specializer-direct-methods specializer)))

(defgeneric specializer-direct-generic-functions (specializer)
  (:documentation "Return the generic functions that have a method with SPECIALIZER.")
  (:method ((specializer specializer))
    (remove-duplicates (mapcar #'method-generic-function (specializer-direct-methods specializer)))))

(defgeneric function-keywords (method)
  (:documentation "Return the keywords of METHOD, and whether it allows others.")
  (:method ((method standard-method))
    (let ((signature (%method-signature method)))
      (values (signature-keywords signature) (signature-allow-other-keys-p signature)))))

(defgeneric make-method-lambda (generic-function method lambda-expression environment)
  (:documentation "Turn LAMBDA-EXPRESSION into that of a method function, which takes the arguments and the next
methods as two lists. The second value holds more initargs for the method.")
  (:method ((generic-function standard-generic-function) (method standard-method) lambda-expression environment)
    (%make-method-lambda lambda-expression)))

;;; Generic functions

(defgeneric (setf generic-function-name) (new-name generic-function)
  (:method (new-name (generic-function generic-function))
    (reinitialize-instance generic-function :name new-name)
    new-name))

(defgeneric ensure-generic-function-using-class (generic-function name &key &allow-other-keys)
  (:documentation "Change GENERIC-FUNCTION, or create the one called NAME if GENERIC-FUNCTION is NIL.")
  (:method ((generic-function null) name &rest options)
    (apply #'%ensure-generic-function-using-class generic-function name options))
  (:method ((generic-function generic-function) name &rest options)
    (apply #'%ensure-generic-function-using-class generic-function name options)))

(defgeneric add-method (generic-function method)
  (:documentation "Add METHOD to GENERIC-FUNCTION, in place of any with the same qualifiers and specializers.")
  (:method ((generic-function standard-generic-function) (method method))
    (%add-method generic-function method)))

(defgeneric remove-method (generic-function method)
  (:documentation "Remove METHOD from GENERIC-FUNCTION, if it is there.")
  (:method ((generic-function standard-generic-function) (method method))
    (%remove-method generic-function method)))

(defgeneric find-method (generic-function qualifiers specializers &optional errorp)
  (:documentation "Return the method of GENERIC-FUNCTION that has QUALIFIERS and SPECIALIZERS.")
  (:method ((generic-function standard-generic-function) qualifiers specializers &optional (errorp t))
    (%find-method generic-function qualifiers specializers errorp)))

(defgeneric compute-applicable-methods (generic-function arguments)
  (:documentation "Return the methods of GENERIC-FUNCTION that apply to ARGUMENTS, most specific first.")
  (:method ((generic-function standard-generic-function) arguments)
    (copy-list (%compute-applicable-methods generic-function arguments))))

(defgeneric compute-applicable-methods-using-classes (generic-function classes)
  (:documentation "Return the methods that apply to arguments of CLASSES, and whether the classes settle that.")
  (:method ((generic-function standard-generic-function) classes)
    (%compute-applicable-methods-using-classes generic-function classes)))

(defgeneric find-method-combination (generic-function name options)
  (:documentation "Return the method combination object for NAME and OPTIONS.")
  (:method ((generic-function generic-function) name options)
    (%find-method-combination generic-function name options)))

(defgeneric compute-effective-method (generic-function method-combination methods)
  (:documentation "Return the effective method form that combines the applicable METHODS.")
  (:method ((generic-function standard-generic-function) method-combination methods)
    (values (%compute-effective-method generic-function method-combination methods) '())))

(setf (%info 'compute-effective-method :effective-method-compiler) #'compile-effective-method)

(defgeneric compute-discriminating-function (generic-function)
  (:documentation "Return the function that runs when GENERIC-FUNCTION is called.")
  (:method ((generic-function standard-generic-function))
    (%compute-discriminating-function generic-function)))

(defgeneric no-applicable-method (generic-function &rest arguments)
  (:documentation "Called when no method of GENERIC-FUNCTION applies to ARGUMENTS.")
  (:method (generic-function &rest arguments)
    (error "No method of ~S applies to the arguments ~:S." generic-function arguments)))

(defgeneric no-next-method (generic-function method &rest arguments)
  (:documentation "Called when METHOD calls CALL-NEXT-METHOD and has no next method.")
  (:method (generic-function (method standard-method) &rest arguments)
    (error "~S has no next method for the arguments ~:S." method arguments)))

;;; Dependents

(defgeneric add-dependent (metaobject dependent)
  (:documentation "Have UPDATE-DEPENDENT called on DEPENDENT whenever METAOBJECT changes.")
  (:method ((metaobject metaobject) dependent)
    (with-definition-lock (pushnew dependent (%metaobject-dependents metaobject)))
    (values)))

(defgeneric remove-dependent (metaobject dependent)
  (:documentation "Stop telling DEPENDENT about the changes of METAOBJECT.")
  (:method ((metaobject metaobject) dependent)
    (with-definition-lock
      (setf (%metaobject-dependents metaobject) (remove dependent (%metaobject-dependents metaobject))))
    (values)))

(defgeneric map-dependents (metaobject function)
  (:documentation "Call FUNCTION on each dependent of METAOBJECT.")
  (:method ((metaobject metaobject) function)
    (mapc function (%metaobject-dependents metaobject))
    (values)))

(defgeneric update-dependent (metaobject dependent &rest initargs)
  (:documentation "Tell DEPENDENT that METAOBJECT has been reinitialized, or has gained or lost a method."))
