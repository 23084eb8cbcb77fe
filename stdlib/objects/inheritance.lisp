;;;; Objects (sections 4.3 and 7.5.3): what a class inherits, and how a change reaches its subclasses.

(in-package "FUNCL-INTERNALS")

;;; The class precedence list (section 4.3.5)

(defun topological-order (root successors)
  "Return ROOT and all that the function SUCCESSORS reaches from it, each before its successors."
  (let ((seen (make-hash-table :test 'eq))
        (order '()))
    (labels ((visit (node)
               (unless (gethash node seen)
                 (setf (gethash node seen) t)
                 (mapc #'visit (funcall successors node))
                 (push node order))))
      (visit root))
    order))

(defun class-and-subclasses (class)
  "Return CLASS and all that inherit from it, each before its own subclasses."
  (if (%class-direct-subclasses class)
      (topological-order class #'%class-direct-subclasses)
      (list class)))

(defun linearize-superclasses (class direct-superclasses)
  "Return the precedence list of CLASS, given the function DIRECT-SUPERCLASSES."
  (let ((classes (topological-order class direct-superclasses))
        (followers (make-hash-table :test 'eq))
        (predecessor-counts (make-hash-table :test 'eq))
        (result (list class)))
    (dolist (class classes)
      (loop for (before after) on (cons class (funcall direct-superclasses class))
            while after
            do (push after (gethash before followers))
               (incf (gethash after predecessor-counts 0))))
    (flet ((next-class ()
             ;; Of the classes that are free to come next, take the one with the latest direct subclass.
             (dolist (placed result nil)
               (dolist (superclass (funcall direct-superclasses placed))
                 (when (eql (gethash superclass predecessor-counts) 0)
                   (remhash superclass predecessor-counts)
                   (return-from next-class superclass))))))
      (loop repeat (1- (length classes))
            do (dolist (follower (gethash (first result) followers))
                 (decf (gethash follower predecessor-counts)))
               (push (or (next-class)
                         (error "The superclasses of ~S cannot be ordered: their local precedence orders ~
                                 disagree about ~{~S~^, ~}."
                                class (set-difference classes result)))
                     result)))
    (nreverse result)))

(defun undefined-superclass (class)
  "Return a forward-referenced class among CLASS and its superclasses, or NIL."
  (find :forward (topological-order class #'%class-direct-superclasses) :key #'%class-kind))

(defun inheritable-p (class)
  "Return true if DEFCLASS can name CLASS as a superclass."
  (or (member (%class-kind class) '(:standard :funcallable :forward)) (instance-of-p class 'system-class)))

(defun %compute-class-precedence-list (class)
  (let ((undefined (undefined-superclass class)))
    (when undefined
      (error "~S cannot be used until its superclass ~S is defined." class (%class-name undefined))))
  (linearize-superclasses class #'%class-direct-superclasses))

;;; Slots and default initargs

(defun %direct-slot-definition-class (class &rest initargs)
  (declare (ignore class initargs))
  (find-class 'standard-direct-slot-definition))

(defun %effective-slot-definition-class (class &rest initargs)
  (declare (ignore class initargs))
  (find-class 'standard-effective-slot-definition))

(defun make-direct-slot (class initargs)
  (apply #'make-metaobject
         (apply (if *protocol-ready-p* 'direct-slot-definition-class '%direct-slot-definition-class)
                class initargs)
         initargs))

(defun %compute-effective-slot-definition (class name direct-slots)
  (let* ((initializer (find-if #'%slot-definition-initfunction direct-slots))
         (types (remove-duplicates (remove t (mapcar #'%slot-definition-type direct-slots)) :test #'equal))
         (initargs `(:name ,name
                     :allocation ,(via-protocol (slot-definition-allocation (first direct-slots)))
                     :initargs ,(remove-duplicates (loop for slot in direct-slots
                                                         append (%slot-definition-initargs slot))
                                                   :from-end t)
                     :type ,(cond ((null types) t) ((rest types) `(and ,@types)) (t (first types)))
                     :documentation ,(some #'%metaobject-documentation direct-slots)
                     ,@(when initializer
                         (list :initform (%slot-definition-initform initializer)
                               :initfunction (%slot-definition-initfunction initializer))))))
    (apply #'make-metaobject
           (apply (if *protocol-ready-p* 'effective-slot-definition-class '%effective-slot-definition-class)
                  class initargs)
           initargs)))

(defun %compute-slots (class)
  "Return the effective slots of CLASS, those of its least specific superclass first."
  (let ((direct-slots (make-hash-table :test 'eq))
        (names '()))
    (dolist (superclass (reverse (%class-precedence-list class)))
      (dolist (slot (via-protocol (class-direct-slots superclass)))
        (let ((name (%slot-definition-name slot)))
          (unless (gethash name direct-slots)
            (push name names))
          (push slot (gethash name direct-slots)))))
    (loop for name in (nreverse names)
          collect (via-protocol (compute-effective-slot-definition class name (gethash name direct-slots))))))

(defun shared-slot-cell (class slot)
  "Return the cell of the shared effective SLOT of CLASS. It belongs to the first class that names the slot."
  (let* ((name (%slot-definition-name slot))
         (owner (or (find-if (lambda (superclass)
                               (find name (%class-direct-slots superclass) :key #'%slot-definition-name))
                             (%class-precedence-list class))
                    class)))
    (or (assoc name (%class-shared-cells owner))
        (let* ((initfunction (%slot-definition-initfunction slot))
               (check (and initfunction (slot-type-check class slot)))
               (cell (cons name (if initfunction (funcall initfunction) (%unbound)))))
          (when check
            (funcall check (cdr cell)))
          (push cell (%class-shared-cells owner))
          cell))))

(defun assign-slot-locations (class slots)
  (let ((index -1))
    (dolist (slot slots slots)
      (setf (%slot-definition-location slot)
            (case (via-protocol (slot-definition-allocation slot))
              (:instance (incf index))
              (:class (shared-slot-cell class slot)))))))

(defun %compute-default-initargs (class)
  (remove-duplicates (loop for superclass in (%class-precedence-list class)
                           append (%class-direct-default-initargs superclass))
                     :key #'first :from-end t))

;;; Finalization

(defun slot-type-check (class slot)
  "Return the function that checks the values of the effective SLOT of CLASS, or NIL if they are not checked."
  (let ((type (%slot-definition-type slot)))
    (and (%class-safe-p class)
         (not (eq type t))
         ;; A slip in the slots of a condition must not hide the error that it reports.
         (not (%subclassp class (find-class 'condition)))
         (lambda (value)
           (unless (%typep value type)
             (%type-error value type))))))

(defun slot-definition-entry (class slot)
  (make-slot-entry :name (%slot-definition-name slot)
                   :location (%slot-definition-location slot)
                   :initargs (via-protocol (slot-definition-initargs slot))
                   :initfunction (via-protocol (slot-definition-initfunction slot))
                   :definition slot
                   :check (slot-type-check class slot)))

(defun fresh-slot-entry (entry)
  "Return a copy of ENTRY for another wrapper."
  (let ((copy (copy-structure entry)))
    (setf (slot-entry-access copy) :unknown)
    copy))

(defun same-slots-p (entries other-entries)
  "Return true if two lists of entries have the same slots, with the same allocation and the same indices."
  (and (= (length entries) (length other-entries))
       (every (lambda (entry other)
                (let ((location (slot-entry-location entry))
                      (other-location (slot-entry-location other)))
                  (and (eq (slot-entry-name entry) (slot-entry-name other))
                       (if (consp location) (consp other-location) (eql location other-location)))))
              entries other-entries)))

(defun-atomic replace-wrapper (class entries)
  (let ((old (%class-wrapper class))
        (new (make-wrapper class (and (symbolp (%class-name class)) (%class-name class)) entries)))
    (setf (wrapper-precedence new) (%class-precedence-list class)
          (%class-wrapper class) new
          (%class-prototype class) nil)
    (when old
      (setf (wrapper-obsolete-p old) t)
      (reset-layout-caches))))

(defun-atomic retire-wrapper (class)
  "Make the instances of CLASS, which is not finalized, wait for that when they are next used."
  (when (%class-wrapper class)
    (setf (wrapper-obsolete-p (%class-wrapper class)) t)
    (reset-layout-caches)))

(defun-atomic %make-instances-obsolete (class)
  (dolist (subclass (class-and-subclasses class) class)
    (if (%class-finalized-p subclass)
        (replace-wrapper subclass (mapcar #'fresh-slot-entry (wrapper-entries (%class-wrapper subclass))))
        (retire-wrapper subclass))))

(defun install-class-slots (class slots)
  "Make the instances of CLASS have SLOTS. Those that exist become obsolete if their slots change."
  (let ((wrapper (%class-wrapper class))
        (entries (mapcar (lambda (slot) (slot-definition-entry class slot)) slots)))
    (setf (%class-slots class) slots)
    (cond ((or (null wrapper) (wrapper-obsolete-p wrapper))
           (replace-wrapper class entries))
          ((same-slots-p entries (wrapper-entries wrapper))
           (adopt-slot-entries wrapper entries)
           (setf (wrapper-precedence wrapper) (%class-precedence-list class))
           (reset-layout-caches))
          (t
           (make-instances-obsolete class)
           (replace-wrapper class entries)))))

(defun lacks-funcallable-metaclass-p (class)
  "Return true if the instances of CLASS would belong to FUNCTION, and yet could not be called."
  (and (eq (%class-kind class) :standard) (%subclassp class (find-class 'function))))

(defun %finalize-inheritance (class)
  (with-rollback ()
    (remember-class class)
    (setf (%class-precedence-list class) (via-protocol (compute-class-precedence-list class)))
    (%forget-type-facts)
    (when (lacks-funcallable-metaclass-p class)
      (error "~S inherits from FUNCTION, so its metaclass must be ~S." class 'funcallable-standard-class))
    (mapc #'ensure-finalized (%class-direct-superclasses class))
    (install-class-slots class (if *protocol-ready-p*
                                   (compute-slots class)
                                   (assign-slot-locations class (%compute-slots class))))
    (let ((defaults (via-protocol (compute-default-initargs class))))
      (setf (%class-default-initargs class) defaults)
      (when (shiftf (%class-finalized-p class) t)
        (reset-initialization-caches))))
  (values))

(defun unfinalize-class (class)
  (setf (%class-finalized-p class) nil
        (%class-precedence-list class) '())
  (%forget-type-facts))

(defun ensure-finalized (class)
  (unless (%class-finalized-p class)
    (with-definition-lock
      (unless (%class-finalized-p class)
        (via-protocol (finalize-inheritance class)))))
  class)

(defun finalized-wrapper (class)
  (%class-wrapper (ensure-finalized class)))

(defun update-inheritance (class)
  "Bring CLASS, which has been defined or redefined, and its subclasses up to date.
A class with a metaclass of its own waits for its first use, so that its initialization methods can finish."
  (let* ((classes (class-and-subclasses class))
         (due (remove-if-not (lambda (class)
                               (or (%class-finalized-p class) (direct-instance-p class 'standard-class)))
                             classes)))
    (mapc #'unfinalize-class classes)
    (dolist (class due)
      (if (or (undefined-superclass class) (lacks-funcallable-metaclass-p class))
          (retire-wrapper class)
          (ensure-finalized class)))))

;;; Initialization and reinitialization of a class

(defun %validate-superclass (class superclass)
  (flet ((standard-p (class)
           (or (direct-instance-p class 'standard-class) (direct-instance-p class 'funcallable-standard-class))))
    (or (eq superclass (find-class t))
        (eq superclass (find-class 'stream))
        (and (eq superclass (find-class 'function)) (eq (%class-kind class) :funcallable))
        (eq (%class-kind superclass) :forward)
        (and (eq (%class-kind class) (%class-kind superclass))
             (eq (class-of class) (class-of superclass)))
        (and (standard-p class) (standard-p superclass)))))

(defun check-superclasses (class superclasses)
  (loop for (superclass . others) on superclasses
        do (check-instance superclass 'class)
           (cond ((member superclass others)
                  (%simple-program-error "~S appears twice among the superclasses of ~S." superclass class))
                 ((%subclassp superclass class)
                  (%simple-program-error "~S would be a superclass of itself." class))
                 ((not (validate-superclass class superclass))
                  (error "~S cannot inherit from ~S. A method on ~S can allow it."
                         class superclass 'validate-superclass)))))

(defun set-direct-superclasses (class superclasses)
  (let ((old (%class-direct-superclasses class))
        (root (find-class (if (eq (%class-kind class) :funcallable)
                              'funcallable-standard-object
                              'standard-object))))
    (check-superclasses class superclasses)
    (when (every (lambda (superclass) (eq (%class-kind superclass) :built-in)) superclasses)
      (setf superclasses (cons root superclasses)))
    (setf (%class-direct-superclasses class) superclasses)
    (dolist (superclass (set-difference old superclasses))
      (remove-direct-subclass superclass class))
    (dolist (superclass (set-difference superclasses old))
      (add-direct-subclass superclass class))))

(defun set-direct-slots (class specifications)
  (let ((slots (mapcar (lambda (initargs) (make-direct-slot class initargs)) specifications)))
    (dolist (method (shiftf (%class-accessor-methods class) '()))
      (when (%method-generic-function method)
        (remember-generic-function (%method-generic-function method))
        (remove-method (%method-generic-function method) method)))
    (setf (%class-direct-slots class) slots
          (%class-shared-cells class)
          (loop for slot in slots
                when (and (eq (slot-definition-allocation slot) :class)
                          (assoc (%slot-definition-name slot) (%class-shared-cells class)))
                  collect it))
    (dolist (slot slots)
      (dolist (name (slot-definition-readers slot))
        (remember-generic-function-name name)
        (add-accessor-method name class slot :reader))
      (dolist (name (slot-definition-writers slot))
        (remember-generic-function-name name)
        (add-accessor-method name class slot :writer)))))

(defun initialize-class (class &key (direct-superclasses '() superclasses-p) (direct-slots '() slots-p)
                                 ((%safe-p safe-p))
                         &allow-other-keys)
  "Finish the initialization of CLASS. SAFE-P says that its slots are defined in safe code, which checks their types."
  (with-rollback ((class-subject class))
    (remember-class-and-subclasses class)
    (when (or superclasses-p (null (%class-direct-superclasses class)))
      (set-direct-superclasses class direct-superclasses))
    (when slots-p
      (setf (%class-safe-p class) safe-p)
      (set-direct-slots class direct-slots))
    (update-inheritance class)))
