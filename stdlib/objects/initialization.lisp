;;;; Objects (sections 7.1 to 7.3): the generic functions that create, initialize and change instances.
;;;; With these the protocol is complete, and the library starts to go through it.

(in-package "FUNCL-INTERNALS")

(defgeneric allocate-instance (class &rest initargs &key &allow-other-keys)
  (:documentation "Return a new instance of CLASS whose slots have not been initialized.")
  (:method ((class structure-class) &rest initargs)
    (declare (ignore initargs))
    (allocate-structure class)))

(define-standard-class-methods allocate-instance ((class any-standard-class) &rest initargs)
  (declare (ignore initargs))
  (%allocate-standard-instance (ensure-finalized class)))

(defgeneric make-instance (class &rest initargs &key &allow-other-keys)
  (:documentation "Return a new instance of CLASS, a class or its name, initialized from INITARGS.")
  (:method ((class symbol) &rest initargs)
    (apply #'make-instance (find-class class) initargs))
  (:method ((class structure-class) &rest initargs)
    (check-initargs (%class-wrapper class) initargs 'make-instance (lambda () (creation-calls class)))
    (allocate-and-initialize class initargs))
  (:method ((class class) &rest initargs)
    (declare (ignore initargs))
    (error "MAKE-INSTANCE cannot make an instance of ~S." class)))

(define-standard-class-methods make-instance ((class any-standard-class) &rest initargs)
  (if *booting*
      (make-standard-instance class initargs)
      (make-instance-from-initargs class (finalized-wrapper class) initargs)))

(defgeneric shared-initialize (instance slot-names &rest initargs &key &allow-other-keys)
  (:documentation "Fill the slots of INSTANCE from INITARGS, then the unbound ones among SLOT-NAMES, or among all
if that is T, from their initforms.")
  (:method ((instance standard-object) slot-names &rest initargs)
    (%shared-initialize instance slot-names initargs))
  (:method ((instance structure-object) slot-names &rest initargs)
    (declare (ignore initargs))
    (fill-structure-defaults instance slot-names)))

(defgeneric initialize-instance (instance &rest initargs &key &allow-other-keys)
  (:documentation "Initialize INSTANCE, which is new.")
  (:method ((instance standard-object) &rest initargs)
    (apply #'shared-initialize instance t initargs))
  (:method ((instance structure-object) &rest initargs)
    (apply #'shared-initialize instance t initargs)))

(defgeneric reinitialize-instance (instance &rest initargs &key &allow-other-keys)
  (:documentation "Change the slots of INSTANCE as INITARGS say, and return it.")
  (:method ((instance standard-object) &rest initargs)
    (%reinitialize-instance instance initargs))
  (:method ((instance structure-object) &rest initargs)
    (%reinitialize-instance instance initargs)))

(defgeneric update-instance-for-redefined-class
    (instance added-slots discarded-slots property-list &rest initargs &key &allow-other-keys)
  (:documentation "Finish the update of INSTANCE to the new definition of its class.")
  (:method ((instance standard-object) added-slots discarded-slots property-list &rest initargs)
    (check-initargs (current-wrapper instance) initargs 'update-instance-for-redefined-class
                    (lambda ()
                      `((update-instance-for-redefined-class ,instance ,added-slots ,discarded-slots
                                                             ,property-list)
                        (shared-initialize ,instance ,added-slots))))
    (apply #'shared-initialize instance added-slots initargs)))

(defgeneric update-instance-for-different-class (previous current &rest initargs &key &allow-other-keys)
  (:documentation "Finish the change of class of CURRENT. PREVIOUS is a copy of it as it was.")
  (:method ((previous standard-object) (current standard-object) &rest initargs)
    (let ((added (added-slot-names (current-wrapper previous) (current-wrapper current))))
      (check-initargs (current-wrapper current) initargs (class-of previous)
                      (lambda ()
                        `((update-instance-for-different-class ,previous ,current)
                          (shared-initialize ,current ,added))))
      (apply #'shared-initialize current added initargs))))

(defgeneric change-class (instance new-class &rest initargs &key &allow-other-keys)
  (:documentation "Make INSTANCE an instance of NEW-CLASS, keeping the slots that both classes have.")
  (:method (instance (new-class symbol) &rest initargs)
    (apply #'change-class instance (find-class new-class) initargs)))

(define-standard-class-methods change-class
    ((instance standard-object) (new-class any-standard-class) &rest initargs)
  (%change-class instance new-class initargs))

(defgeneric make-instances-obsolete (class)
  (:documentation "Have every instance of CLASS updated before its slots are next used.")
  (:method ((class symbol))
    (make-instances-obsolete (find-class class))
    class))

(define-standard-class-methods make-instances-obsolete ((class any-standard-class))
  ;; Updating a metaobject would need that metaobject.
  (when (and (typep (class-name class) '(and symbol (not null)))
             (member (symbol-package (class-name class)) (mapcar #'symbol-package '(class metaobject))))
    (error "~S is one of the implementation's classes, so its instances cannot be made obsolete." class))
  (%make-instances-obsolete class))

;;; Metaobjects

(define-standard-class-methods shared-initialize :after
    ((class any-standard-class) slot-names &rest initargs &key direct-superclasses direct-slots ((%safe-p safe-p)))
  (declare (ignore direct-superclasses direct-slots safe-p))
  (apply #'initialize-class class initargs))

(defmethod shared-initialize :before ((class built-in-class) slot-names &key)
  (error "A built-in class can be neither made nor changed."))

(defmethod shared-initialize :after ((generic-function standard-generic-function) slot-names &rest initargs
                                     &key lambda-list argument-precedence-order declare)
  (declare (ignore lambda-list argument-precedence-order declare))
  (apply #'initialize-generic-function generic-function initargs))

(defmethod shared-initialize :after ((method standard-method) slot-names &key (function nil function-p))
  (declare (ignore function))
  (when function-p
    (setf (%method-maker method) nil))
  (initialize-method method))

(define-standard-class-methods reinitialize-instance ((class any-standard-class) &key)
  (with-rollback ((class-subject class))
    (remember-class-and-subclasses class)
    (call-next-method)))

(defmethod reinitialize-instance ((generic-function standard-generic-function) &key)
  (with-rollback ()
    (remember-generic-function generic-function)
    (call-next-method)))

(defmethod reinitialize-instance :after ((metaobject metaobject) &rest initargs)
  (apply #'notify-dependents metaobject initargs))

(setf *protocol-ready-p* t)
