;;;; Objects (chapter 7): where an instance keeps its slots.
;;;;
;;;; A standard object holds its slots inline. If CHANGE-CLASS or a redefinition needs more room than it has,
;;;; it takes its wrapper's indirect layout, and its first slot holds a vector of the slots. A funcallable
;;;; instance always has such a vector.

(in-package "FUNCL-INTERNALS")

(defconstant +inline-slot-limit+ 4000)

(defstruct (slot-entry (:copier nil) (:predicate nil))
  "What slot access and initialization need from an effective slot definition.
LOCATION is an index, the (name . value) cell of a shared slot, a structure's slot description, or NIL."
  (name nil :type symbol)
  (location nil)
  (initargs '() :type list)
  (initfunction nil :type (or null function))
  (definition nil)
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

(defun local-slot-count (entries)
  (loop with count = 0
        for entry in entries
        when (local-slot-p entry)
          do (setf count (max count (1+ (slot-entry-location entry))))
        finally (return count)))

(defun make-wrapper (class name entries)
  "Return a wrapper, with a new layout called NAME, for instances of CLASS that have the slots ENTRIES."
  (let ((wrapper (%make-wrapper class)))
    (setf (wrapper-layout wrapper) (make-wrapper-layout wrapper name)
          (wrapper-entries wrapper) entries
          (wrapper-size wrapper) (local-slot-count entries))
    wrapper))

(defun local-slot-p (entry)
  (typep (slot-entry-location entry) 'fixnum))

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

(defun instance-slot-vector (instance index)
  "Check that INSTANCE has a slot at INDEX. Return the vector that holds it, or NIL if it is inline."
  (let ((wrapper (or (standard-instance-wrapper instance) (%type-error instance 'standard-object))))
    (unless (and (typep index 'index) (< index (wrapper-size wrapper)))
      (%type-error index `(integer 0 (,(wrapper-size wrapper)))))
    (cond ((typep instance '%funcallable) (%funcallable-slots instance))
          ((eq (%instance-layout instance) (wrapper-layout wrapper)) nil)
          (t (%instance-ref instance 0)))))

(defun standard-instance-access (instance location)
  "Return the contents of the local slot of INSTANCE at LOCATION, bypassing the slot protocol."
  (let ((vector (instance-slot-vector instance location)))
    (if vector
        (svref vector location)
        (%instance-ref instance location))))

(defun (setf standard-instance-access) (value instance location)
  (let ((vector (instance-slot-vector instance location)))
    (if vector
        (setf (svref vector location) value)
        (setf (%instance-ref instance location) value))))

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
  (setf (%funcallable-function instance) function))

(defun reshape-instance (instance wrapper)
  "Give INSTANCE the slots of WRAPPER, all unbound, and return it."
  (let ((size (wrapper-size wrapper)))
    (flet ((slot-vector ()
             (make-array size :initial-element (%unbound))))
      (cond ((typep instance '%funcallable)
             (setf (%funcallable-slots instance) (slot-vector)
                   (%funcallable-layout instance) (wrapper-layout wrapper)))
            (t
             (dotimes (index (%instance-length instance))
               (setf (%instance-ref instance index) (%unbound)))
             (if (<= size (%instance-length instance))
                 (setf (%instance-layout instance) (wrapper-layout wrapper))
                 (setf (%instance-ref instance 0) (slot-vector)
                       (%instance-layout instance) (ensure-indirect-layout wrapper)))))))
  instance)

(defun ensure-indirect-layout (wrapper)
  (or (wrapper-indirect-layout wrapper)
      (setf (wrapper-indirect-layout wrapper)
            (make-wrapper-layout wrapper (%layout-name (wrapper-layout wrapper))))))

(defun copy-inline-instance (instance)
  "Copy INSTANCE, which has no raw slots. Small ones are allocated in line."
  (declare (optimize (safety 0)))
  (macrolet ((copy-by-length (limit)
               `(case (%instance-length instance)
                  ,@(loop for length from 1 to limit
                          collect `(,length
                                    (%make-instance (%instance-layout instance) 0 0
                                                    ,@(loop for index below length
                                                            collect `(%instance-ref instance ,index)))))
                  (t (%copy-instance instance)))))
    (copy-by-length 10)))

(defun make-blank-instance (wrapper)
  "Return a new standard object of WRAPPER with every local slot unbound."
  (flet ((allocate (length)
           (reshape-instance (%allocate-instance (wrapper-layout wrapper) length 0 0) wrapper)))
    (if (> (wrapper-size wrapper) +inline-slot-limit+)
        (allocate 1)
        (copy-inline-instance (or (wrapper-blank wrapper)
                                  (setf (wrapper-blank wrapper) (allocate (max 1 (wrapper-size wrapper)))))))))

(defun make-blank-funcallable (wrapper)
  "Return a new funcallable instance of WRAPPER with every local slot unbound."
  (let ((instance (%make-funcallable)))
    (setf (%funcallable-function instance)
          (lambda (&rest arguments)
            (declare (ignore arguments))
            (error "~S was called before it was given a function." instance)))
    (reshape-instance instance wrapper)))

(defun restore-instance (instance snapshot)
  "Give INSTANCE the class and the slots of SNAPSHOT, which has the same length, and return it."
  (cond ((typep instance '%funcallable)
         (setf (%funcallable-function instance) (%funcallable-function snapshot)
               (%funcallable-layout instance) (%funcallable-layout snapshot)
               (%funcallable-slots instance) (%funcallable-slots snapshot)))
        (t
         (dotimes (index (%instance-length instance))
           (setf (%instance-ref instance index) (%instance-ref snapshot index)))
         (setf (%instance-layout instance) (%instance-layout snapshot))))
  instance)

(defun snapshot-instance (instance)
  "Return an object that keeps the class and the slots that INSTANCE has before it is reshaped."
  (if (typep instance '%funcallable)
      (restore-instance (%make-funcallable) instance)
      (%copy-instance instance)))

(defun location-contents (object location)
  "Return what the slot of OBJECT at LOCATION holds, which may be the unbound marker."
  (typecase location
    (fixnum (standard-instance-access object location))
    (cons (cdr location))
    (null (slot-without-storage-error object))
    (t (%structure-slot-value object location))))

(defun store-in-structure (value object slot)
  (setf (%structure-slot-value object slot) value))

(defun (setf location-contents) (value object location)
  (typecase location
    (fixnum (setf (standard-instance-access object location) value))
    (cons (setf (cdr location) value))
    (null (slot-without-storage-error object))
    (t (store-in-structure value object location))))

(defun slot-without-storage-error (object)
  (error "A slot of ~S has neither :INSTANCE nor :CLASS allocation, and no method says how to reach it."
         (class-of object)))
