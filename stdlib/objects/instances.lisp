;;;; Objects (sections 4.3.6 and 7.1 to 7.3): creating instances, filling their slots, and changing their shape.

(in-package "FUNCL-INTERNALS")

(defun %allocate-standard-instance (class)
  (let ((wrapper (%class-wrapper class)))
    (if (instance-of-p class 'funcallable-standard-class)
        (make-blank-funcallable wrapper)
        (make-blank-instance wrapper))))

(defun check-keyword-pairs (arguments)
  (loop for tail on arguments by #'cddr
        do (cond ((null (rest tail)) (%odd-keywords-error))
                 ((not (symbolp (first tail))) (%unknown-keyword-error (first tail))))))

(defun find-initarg (entry initargs)
  "Return the tail of INITARGS that starts with the first initarg for the slot ENTRY, or NIL."
  (let ((names (slot-entry-initargs entry)))
    (when names
      (loop for tail on initargs by #'cddr
            when (member (first tail) names :test #'eq)
              return tail))))

(defun %shared-initialize (instance slot-names initargs)
  (declare (type (or list (eql t)) slot-names))
  (check-keyword-pairs initargs)
  (dolist (entry (wrapper-entries (current-wrapper instance)) instance)
    (let ((supplied (find-initarg entry initargs))
          (initfunction (slot-entry-initfunction entry)))
      (cond (supplied
             (setf (entry-value instance entry) (second supplied)))
            ((and initfunction
                  (or (eq slot-names t) (member (slot-entry-name entry) slot-names :test #'eq))
                  (not (entry-boundp instance entry)))
             (setf (entry-value instance entry) (funcall initfunction)))))))

;;; The validity of initargs (section 7.1.2)

(defun applicable-keywords (calls)
  "Return the keywords that the methods for CALLS accept, or T for all. A call is (function-name . arguments)."
  (accepted-keywords (loop for (name . arguments) in calls
                           append (mapcar #'%method-signature
                                          (%compute-applicable-methods (fdefinition name) arguments)))))

(defun learn-method-keywords (wrapper operation calls)
  "Return the keywords that the methods for CALLS accept. WRAPPER remembers them, if its class alone settles them."
  (filling-cache (keywords (applicable-keywords calls))
    (when (notany (lambda (call) (has-eql-methods-p (fdefinition (first call)))) calls)
      (unless (wrapper-method-keywords wrapper)
        (push (lambda () (setf (wrapper-method-keywords wrapper) '())) *initialization-cache-resets*))
      (setf (getf (wrapper-method-keywords wrapper) operation) keywords))))

(defun invalid-initargs (wrapper initargs operation list-calls)
  "Return the keys in INITARGS that neither a slot of WRAPPER nor a method accepts.
LIST-CALLS returns the calls whose methods count. The wrapper remembers their keywords under OPERATION."
  (flet ((rejected (keys accepted)
           (if (eq accepted t)
               '()
               (remove-if (lambda (key) (member key accepted :test #'eq)) keys))))
    (let ((keys (loop for key in initargs by #'cddr
                      unless (or (eq key :allow-other-keys)
                                 (loop for entry in (wrapper-entries wrapper)
                                         thereis (member key (slot-entry-initargs entry) :test #'eq)))
                        collect key)))
      (when (and keys
                 (not (getf initargs :allow-other-keys))
                 (rejected keys (getf (wrapper-method-keywords wrapper) operation)))
        (rejected keys (learn-method-keywords wrapper operation (funcall list-calls)))))))

(defun check-initargs (wrapper initargs operation list-calls)
  (check-keyword-pairs initargs)
  (let ((invalid (invalid-initargs wrapper initargs operation list-calls)))
    ;; A slip in the initargs of a condition must not hide the error that it reports.
    (when (and invalid (not (%subclassp (wrapper-class wrapper) (find-class 'condition))))
      (%simple-program-error "~S is not a valid initialization argument for ~S."
                             (first invalid) (wrapper-class wrapper)))))

(defun creation-calls (class)
  "Return the calls that make an instance of CLASS, with a blank instance in place of the new one."
  (let ((instance (if (instance-of-p class 'structure-class)
                      (allocate-structure class)
                      (%allocate-standard-instance class))))
    `((make-instance ,class) (allocate-instance ,class)
      (initialize-instance ,instance) (shared-initialize ,instance t))))

(defun missing-default-initargs (class initargs)
  "Return the (key form function) defaults of CLASS whose keys are not in INITARGS."
  (loop for default in (%class-default-initargs class)
        unless (loop for key in initargs by #'cddr thereis (eq key (first default)))
          collect default))

(defun allocate-and-initialize (class initargs)
  (let ((instance (apply #'allocate-instance class initargs)))
    (apply #'initialize-instance instance initargs)
    instance))

(defun append-default-initargs (initargs defaults)
  (if defaults
      (append initargs (loop for (key nil function) in defaults collect key collect (funcall function)))
      initargs))

(defun make-standard-instance (class initargs)
  (let* ((generation *cache-generation*)
         (wrapper (finalized-wrapper class))
         (defaults (missing-default-initargs class initargs)))
    ;; The defaults must be those of the wrapper's definition, though another thread may be making a new one.
    (if (eq generation *cache-generation*)
        (let ((initargs (append-default-initargs initargs defaults)))
          (check-initargs wrapper initargs 'make-instance (lambda () (creation-calls class)))
          (allocate-and-initialize class initargs))
        (make-standard-instance class initargs))))

(defun %reinitialize-instance (instance initargs)
  (check-initargs (current-wrapper instance) initargs 'reinitialize-instance
                  (lambda () `((reinitialize-instance ,instance) (shared-initialize ,instance nil))))
  (apply #'shared-initialize instance '() initargs)
  instance)

;;; Changes of shape

(defun check-callability (instance class)
  (unless (eq (functionp instance) (eq (%class-kind class) :funcallable))
    (error "An instance of ~S that is ~:[not ~;~]funcallable cannot become one of ~S, whose instances are~:[~; not~]."
           (class-of instance) (functionp instance) class (functionp instance))))

(defun check-metaobject-kind (old-wrapper new-wrapper)
  "The library relies on a class staying a class, and on having initialized it. So it is with other metaobjects."
  (let ((metaobject (%info 'metaobject :class)))
    (when (or (member metaobject (wrapper-precedence old-wrapper) :test #'eq)
              (member metaobject (wrapper-precedence new-wrapper) :test #'eq))
      (dolist (kind '(class generic-function method slot-definition))
        (unless (eq (%subclassp (wrapper-class old-wrapper) (find-class kind))
                    (%subclassp (wrapper-class new-wrapper) (find-class kind)))
          (error "An instance of ~S cannot become one of ~S, because only one of them would be a ~S."
                 (wrapper-class old-wrapper) (wrapper-class new-wrapper) kind))))))

(defun added-slot-names (old-wrapper new-wrapper &optional redefined-p)
  "Return the names of the slots that are new to an instance. REDEFINED-P says that its class has been redefined, which
does not carry a value into or out of a slot that a metaclass keeps."
  (loop for entry in (wrapper-entries new-wrapper)
        for location = (slot-entry-location entry)
        for old = (find-slot-entry old-wrapper (slot-entry-name entry))
        when (and (not (consp location))
                  (or (null old) (and redefined-p (not (eq (null location) (null (slot-entry-location old)))))))
          collect (slot-entry-name entry)))

(defun discarded-slots (previous old-wrapper new-wrapper)
  "Return the names of the slots of its own that PREVIOUS loses with NEW-WRAPPER, and a property list of their values."
  (loop for old in (wrapper-entries old-wrapper)
        for new = (find-slot-entry new-wrapper (slot-entry-name old))
        for value = (if (local-slot-p old) (entry-contents previous old) (%unbound))
        when (if (local-slot-p old)
                 (not (and new (local-slot-p new)))
                 (and (null (slot-entry-location old)) (or (null new) (slot-entry-location new))))
          collect (slot-entry-name old) into names
          and unless (eq value (%unbound))
                collect (slot-entry-name old) into values and collect value into values
        finally (return (values names values))))

(defun-exclusive update-obsolete-instance (instance old-wrapper)
  "Give INSTANCE the slots that its class now has, as section 4.3.6 says, unless another thread has done so."
  (when (and (wrapper-obsolete-p old-wrapper) (eq (object-wrapper instance) old-wrapper))
    (let ((wrapper (finalized-wrapper (wrapper-class old-wrapper)))
          (others *instances-being-updated*))
      (check-callability instance (wrapper-class wrapper))
      (flet ((finish (previous)
               (multiple-value-call #'update-instance-for-redefined-class
                 instance (added-slot-names old-wrapper wrapper t) (discarded-slots previous old-wrapper wrapper))))
        (without-interrupts
          (setf *instances-being-updated* (cons instance others))
          (unwind-protect (with-local-interrupts (call-with-new-shape instance old-wrapper wrapper '() #'finish))
            (setf *instances-being-updated* others)))))))

(defun slots-copied-by-protocol (old-wrapper new-wrapper)
  "Return the entries of NEW-WRAPPER whose values come from OLD-WRAPPER, with a method taking part on either side."
  (and *custom-slot-access-p*
       (loop for new in (wrapper-entries new-wrapper)
             for old = (find-slot-entry old-wrapper (slot-entry-name new))
             when (and old
                       (not (consp (slot-entry-location new)))
                       (not (and (direct-slot-access-p old) (direct-slot-access-p new))))
               collect new)))

(defun %change-class (instance class initargs)
  (loop (let* ((old-wrapper (current-wrapper instance))
               (wrapper (finalized-wrapper class))
               (withheld (slots-copied-by-protocol old-wrapper wrapper)))
          (check-callability instance class)
          (check-metaobject-kind old-wrapper wrapper)
          (flet ((finish (previous)
                   (dolist (new withheld)
                     (let ((old (find-slot-entry old-wrapper (slot-entry-name new))))
                       (when (entry-boundp previous old)
                         (setf (entry-value instance new) (entry-value previous old)))))
                   (apply #'update-instance-for-different-class previous instance initargs)
                   (dolist (new (wrapper-entries wrapper))
                     (when (and (slot-entry-check new) (local-slot-p new))
                       (checked-slot-value new (entry-contents instance new))))))
            (when (call-with-new-shape instance old-wrapper wrapper withheld #'finish)
              (return instance))))))
