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
               (cell (cons name (if initfunction (funcall initfunction) (%unbound)))))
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

(defun slot-definition-entry (slot)
  (make-slot-entry :name (%slot-definition-name slot)
                   :location (%slot-definition-location slot)
                   :initargs (via-protocol (slot-definition-initargs slot))
                   :initfunction (via-protocol (slot-definition-initfunction slot))
                   :definition slot))

(defun same-local-slots-p (entries other-entries)
  (flet ((places (entries)
           (loop for entry in entries
                 when (local-slot-p entry)
                   collect (cons (slot-entry-name entry) (slot-entry-location entry)))))
    (equal (places entries) (places other-entries))))

(defun replace-wrapper (class entries)
  (let ((old (%class-wrapper class))
        (new (make-wrapper class (and (symbolp (%class-name class)) (%class-name class)) entries)))
    (setf (wrapper-precedence new) (%class-precedence-list class)
          (%class-wrapper class) new
          (%class-prototype class) nil)
    (when old
      (setf (wrapper-obsolete-p old) t)
      (reset-layout-caches))))

(defun-exclusive %make-instances-obsolete (class)
  (when (%class-wrapper class)
    (replace-wrapper class (wrapper-entries (%class-wrapper class))))
  class)

(defun install-class-slots (class slots)
  "Make the instances of CLASS have SLOTS. Those that exist become obsolete if their local slots change."
  (let ((wrapper (%class-wrapper class))
        (entries (mapcar #'slot-definition-entry slots)))
    (setf (%class-slots class) slots)
    (cond ((or (null wrapper) (wrapper-obsolete-p wrapper))
           (replace-wrapper class entries))
          ((same-local-slots-p entries (wrapper-entries wrapper))
           (setf (wrapper-entries wrapper) entries
                 (wrapper-precedence wrapper) (%class-precedence-list class))
           (reset-layout-caches))
          (t
           (make-instances-obsolete class)
           (replace-wrapper class entries)))))

(defun-exclusive %finalize-inheritance (class)
  (setf (%class-precedence-list class) (via-protocol (compute-class-precedence-list class)))
  (mapc #'ensure-finalized (%class-direct-superclasses class))
  (install-class-slots class (if *protocol-ready-p*
                                 (compute-slots class)
                                 (assign-slot-locations class (%compute-slots class))))
  (setf (%class-default-initargs class) (via-protocol (compute-default-initargs class))
        (%class-finalized-p class) t)
  (values))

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
  (let* ((classes (topological-order class #'%class-direct-subclasses))
         (due (remove-if-not (lambda (class)
                               (or (%class-finalized-p class) (direct-instance-p class 'standard-class)))
                             classes))
         (complete nil))
    (dolist (class classes)
      (setf (%class-finalized-p class) nil
            (%class-precedence-list class) '()))
    (unwind-protect
         (dolist (class due (setf complete t))
           (if (undefined-superclass class)
               (retire-wrapper class)
               (ensure-finalized class)))
      (unless complete
        (mapc #'retire-wrapper (remove-if #'%class-finalized-p classes))))))

(defun retire-wrapper (class)
  "Make the instances of CLASS, which cannot be finalized yet, try again when they are next used."
  (when (%class-wrapper class)
    (setf (wrapper-obsolete-p (%class-wrapper class)) t)
    (reset-layout-caches)))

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
        (remove-method (%method-generic-function method) method)))
    (setf (%class-direct-slots class) slots
          (%class-shared-cells class)
          (loop for slot in slots
                when (and (eq (slot-definition-allocation slot) :class)
                          (assoc (%slot-definition-name slot) (%class-shared-cells class)))
                  collect it))
    (dolist (slot slots)
      (dolist (name (slot-definition-readers slot))
        (add-accessor-method name class slot :reader))
      (dolist (name (slot-definition-writers slot))
        (add-accessor-method name class slot :writer)))))

(defun-exclusive initialize-class (class &key (direct-superclasses '() superclasses-p) (direct-slots '() slots-p)
                                   &allow-other-keys)
  (when (or superclasses-p (null (%class-direct-superclasses class)))
    (set-direct-superclasses class direct-superclasses))
  (when slots-p
    (set-direct-slots class direct-slots))
  (update-inheritance class))
