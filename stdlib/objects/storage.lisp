;;;; Objects (chapter 7): where an instance keeps its slots.
;;;;
;;;; A standard object holds its slots inline, followed by a word that is NIL. If CHANGE-CLASS or a redefinition
;;;; would move a slot, that word gets the instance's storage instead: a vector of its wrapper and its slots. The
;;;; instance then has the wrapper's indirect layout. A funcallable instance always has both.
;;;;
;;;; So an inline position never holds the value of another slot, and a storage says which slots it holds. That is
;;;; what lets a thread use an instance, with no lock, while another changes its shape.

(in-package "FUNCL-INTERNALS")

(defconstant +inline-slot-limit+ 3999)

(defstruct (slot-entry (:copier nil) (:predicate nil))
  "What slot access and initialization need from an effective slot definition.
LOCATION is an index, the (name . value) cell of a shared slot, a structure's slot description, or NIL."
  (name nil :type symbol)
  (location nil)
  (initargs '() :type list)
  (initfunction nil :type (or null function))
  (definition nil)
  (wrapper nil)                         ; The wrapper that has this entry.
  (check nil :type (or null function))  ; Signals if it is given a value that the slot may not hold.
  (access :unknown :type (member :unknown :direct :protocol)))

(defstruct (wrapper (:constructor %make-wrapper (class)) (:copier nil))
  "One version of a class, as its instances see it. It is the descriptor of their layouts."
  (class nil)
  (layout nil)
  (indirect-layout nil)
  (precedence '() :type list)
  (entries '() :type list)
  (size 0 :type index)
  (blank nil)                           ; An instance with every slot unbound, to copy.
  (obsolete-p nil)
  (makers '() :type list)               ; See MAKE-INSTANCE-FROM-INITARGS.
  (method-keywords '() :type list))     ; For each operation, the initargs that its methods accept.

(defun make-wrapper-layout (wrapper name)
  (let ((layout (%make-layout name)))
    (setf (%layout-descriptor layout) wrapper)
    layout))

(define-inline local-slot-p (entry)
  (typep (slot-entry-location entry) 'fixnum))

(defun local-slot-count (entries)
  (loop with count = 0
        for entry in entries
        when (local-slot-p entry)
          do (setf count (max count (1+ (slot-entry-location entry))))
        finally (return count)))

(defun adopt-slot-entries (wrapper entries)
  "Make ENTRIES, which no other wrapper has, those of WRAPPER."
  (dolist (entry entries)
    (setf (slot-entry-wrapper entry) wrapper))
  (setf (wrapper-entries wrapper) entries))

(defun make-wrapper (class name entries)
  "Return a wrapper, with a new layout called NAME, for instances of CLASS that have the slots ENTRIES."
  (let ((wrapper (%make-wrapper class)))
    (setf (wrapper-layout wrapper) (make-wrapper-layout wrapper name)
          (wrapper-size wrapper) (local-slot-count entries))
    (adopt-slot-entries wrapper entries)
    wrapper))

(define-inline find-slot-entry (wrapper name)
  (dolist (entry (wrapper-entries wrapper) nil)
    (when (eq (slot-entry-name entry) name)
      (return entry))))

(define-inline standard-instance-wrapper (object)
  "Return the wrapper of OBJECT, obsolete or not, if it is a standard object, and otherwise NIL."
  (let ((layout (typecase object
                  (%instance (%instance-layout object))
                  (%funcallable (%funcallable-layout object)))))
    (when (typep layout '%layout)
      (let ((descriptor (%layout-descriptor layout)))
        (and (wrapper-p descriptor) descriptor)))))

(defmacro storage-word (instance)
  "The place that has the storage of the variable INSTANCE, which is a standard object but not funcallable."
  `(%instance-ref ,instance (1- (%instance-length ,instance))))

(define-inline instance-storage (instance)
  "Return the storage of the standard object INSTANCE, or NIL if its slots are inline."
  (%truly-the (or null simple-vector)
              (if (typep instance '%instance) (storage-word instance) (%funcallable-slots instance))))

(defmacro storage-wrapper (storage)
  `(%vector-ref (%truly-the simple-vector ,storage) 0))

(defmacro storage-slot (storage location)
  `(svref (%truly-the simple-vector ,storage) (1+ (the index ,location))))

(defun checked-instance-storage (instance location)
  "Check that INSTANCE has a local slot at LOCATION, and return its storage or NIL."
  (let* ((wrapper (or (standard-instance-wrapper instance) (%type-error instance 'standard-object)))
         (storage (instance-storage instance))
         (size (wrapper-size (if storage (storage-wrapper storage) wrapper))))
    (unless (and (typep location 'index) (< location size))
      (%type-error location `(integer 0 (,size))))
    storage))

(defun standard-instance-access (instance location)
  "Return the contents of the local slot of INSTANCE at LOCATION, bypassing the slot protocol."
  (let ((storage (checked-instance-storage instance location)))
    (if storage
        (storage-slot storage location)
        (%instance-ref instance location))))

(defun (setf standard-instance-access) (value instance location)
  (let ((storage (checked-instance-storage instance location)))
    (if storage
        (setf (storage-slot storage location) value)
        (setf (%instance-ref instance location) value))))

(defun %swap-instance-location (old new instance location)
  (let ((storage (checked-instance-storage instance location)))
    (if storage
        (%swap-checked-svref old new storage (1+ location))
        (%swap-instance-ref old new instance location))))

(defun funcallable-standard-instance-access (instance location)
  "Return the contents of the local slot of the funcallable INSTANCE at LOCATION."
  (standard-instance-access instance location))

(defun (setf funcallable-standard-instance-access) (value instance location)
  (setf (standard-instance-access instance location) value))

(defun set-funcallable-instance-function (instance function)
  "Make calls to the funcallable INSTANCE go to FUNCTION."
  (declare (type function function))
  (unless (typep instance '%funcallable)
    (%type-error instance 'funcallable-standard-object))
  (when (instance-of-p instance 'standard-generic-function)
    (withdraw-offered-table instance))
  (setf (%funcallable-function instance) function))

;;; New instances

(defun make-storage (wrapper)
  "Return a storage for the local slots of WRAPPER, all unbound."
  (let ((storage (make-array (1+ (wrapper-size wrapper)) :initial-element (%unbound))))
    (setf (storage-wrapper storage) wrapper)
    storage))

(defun ensure-indirect-layout (wrapper)
  (unless (wrapper-indirect-layout wrapper)
    (compare-and-swap (wrapper-indirect-layout wrapper)
                      nil (make-wrapper-layout wrapper (%layout-name (wrapper-layout wrapper)))))
  (wrapper-indirect-layout wrapper))

(defun publish-storage (instance storage)
  "Give INSTANCE the class and the slots of STORAGE, and return it. A thread that sees the layout sees the storage, and
one that finds an inline slot emptied sees both."
  (let ((layout (ensure-indirect-layout (storage-wrapper storage))))
    (cond ((typep instance '%funcallable)
           (setf (%funcallable-slots instance) storage
                 (%funcallable-layout instance) layout))
          (t
           (setf (storage-word instance) storage
                 (%instance-layout instance) layout)
           (empty-inline-slots instance 0))))
  instance)

(defun empty-inline-slots (instance start)
  (loop for index from start below (1- (%instance-length instance))
        do (setf (%instance-ref instance index) (%unbound))))

(defun copy-inline-instance (instance)
  "Copy INSTANCE, a standard object that has no storage. Small ones are allocated in line."
  (declare (optimize (safety 0)))
  (macrolet ((copy-by-length (limit)
               `(case (%instance-length instance)
                  ,@(loop for size from 0 to limit
                          collect `(,(1+ size)
                                    (%make-instance (%instance-layout instance) 0 0
                                                    ,@(loop for index below size
                                                            collect `(%instance-ref instance ,index))
                                                    nil)))
                  (t (%copy-instance instance)))))
    (copy-by-length 10)))

(defun make-blank-instance (wrapper)
  "Return a new standard object of WRAPPER with every local slot unbound."
  (flet ((allocate (size)
           (let ((instance (%allocate-instance (wrapper-layout wrapper) (1+ size) 0 0)))
             (empty-inline-slots instance 0)
             (setf (storage-word instance) nil)
             instance)))
    (if (> (wrapper-size wrapper) +inline-slot-limit+)
        (publish-storage (allocate 0) (make-storage wrapper))
        (copy-inline-instance (or (wrapper-blank wrapper)
                                  (setf (wrapper-blank wrapper) (allocate (wrapper-size wrapper))))))))

(defun make-blank-funcallable (wrapper)
  "Return a new funcallable instance of WRAPPER with every local slot unbound."
  (let ((instance (%make-funcallable)))
    (setf (%funcallable-function instance)
          (lambda (&rest arguments)
            (declare (ignore arguments))
            (error "~S was called before it was given a function." instance)))
    (publish-storage instance (make-storage wrapper))))

;;; The contents of a slot. Its ENTRY comes from a wrapper that the object has, or once had.

(defvar *instances-being-updated* '()
  "The instances that have a new shape, and whose added slots the holder of the definition lock is yet to fill.")

(defun renewed-slot-entry (instance entry)
  "Return the entry that INSTANCE, whose shape has changed, now has for the slot ENTRY."
  (or (find-slot-entry (current-wrapper instance) (slot-entry-name entry))
      (error "~S lost its slot ~S while that was in use." instance (slot-entry-name entry))))

(define-inline storage-holds-p (storage entry)
  (eq (storage-wrapper storage) (slot-entry-wrapper entry)))

(defun local-slot-contents (instance entry)
  ;; The inline slot is read first, since what it holds is right if there is no storage afterwards.
  (let* ((location (%truly-the index (slot-entry-location entry)))
         (inline (and (typep instance '%instance)
                      (< location (%instance-length instance))
                      (%instance-ref instance location)))
         (storage (instance-storage instance)))
    (cond ((null storage) inline)
          ((storage-holds-p storage entry) (storage-slot storage location))
          (t (entry-contents instance (renewed-slot-entry instance entry))))))

(defun entry-contents (object entry)
  "Return what the slot ENTRY of OBJECT holds, which may be the unbound marker."
  (let ((location (slot-entry-location entry)))
    (typecase location
      (fixnum (let ((value (local-slot-contents object entry)))
                (cond ((and (eq value (%unbound)) (instance-storage object))
                       (when (member object *instances-being-updated* :test #'eq)
                         (with-definition-lock))
                       (local-slot-contents object entry))
                      (t value))))
      (cons (cdr location))
      (null (slot-without-storage-error object))
      (t (%structure-slot-value object location)))))

(defun store-in-structure (value object slot)
  (setf (%structure-slot-value object slot) value))

(define-inline checked-slot-value (entry value)
  "Return VALUE, which must be one that the slot ENTRY may hold."
  (let ((check (slot-entry-check entry)))
    (when (and check (not (eq value (%unbound))))
      (funcall check value))
    value))

(defun (setf entry-contents) (value object entry)
  (checked-slot-value entry value)
  (let ((location (slot-entry-location entry)))
    (typecase location
      (fixnum (let ((storage (instance-storage object)))
                (cond ((null storage) (setf (%instance-ref object location) value))
                      ((storage-holds-p storage entry) (setf (storage-slot storage location) value))
                      (t (setf (entry-contents object (renewed-slot-entry object entry)) value)))))
      (cons (setf (cdr location) value))
      (null (slot-without-storage-error object))
      (t (store-in-structure value object location)))))

(defun swap-entry-contents (old new instance entry)
  "Compare and swap the local or shared slot ENTRY of INSTANCE."
  (checked-slot-value entry new)
  (let ((location (slot-entry-location entry))
        (storage (instance-storage instance)))
    (cond ((consp location) (%swap-cdr old new location))
          ((null location) (slot-without-storage-error instance))
          ((null storage) (%swap-instance-ref old new instance location))
          ((storage-holds-p storage entry) (%swap-checked-svref old new storage (1+ location)))
          (t (swap-entry-contents old new instance (renewed-slot-entry instance entry))))))

(defun slot-without-storage-error (object)
  (error "A slot of ~S has neither :INSTANCE nor :CLASS allocation, and no method says how to reach it."
         (class-of object)))
