;;;; Structures (chapter 8): what is known about a structure type, and access to an instance through that.

(in-package "FUNCL-INTERNALS")

(defmacro %define-primitive-structure (name &body slot-names)
  "Define one of the structures that DEFSTRUCT itself needs, with a constructor that takes all the slots."
  (let ((index -1))
    `(progn
       ,(%at-all-times `(setf (%info ',name :structure) '((,name . 1))))
       (defun ,(%symbolicate "MAKE-" name) ,slot-names
         (%make-instance (%layout ,name 1) 0 0 ,@slot-names))
       ,@(mapcan (lambda (slot-name)
                   (let ((accessor (%symbolicate name "-" slot-name)))
                     (incf index)
                     `((define-inline ,accessor (instance)
                         (%instance-ref (the ,name instance) ,index))
                       (define-inline (setf ,accessor) (value instance)
                         (setf (%instance-ref (the ,name instance) ,index) value)
                         value))))
                 slot-names)
       (push (cons ',name ',slot-names) *primitive-structures*))))

(defvar *primitive-structures* '()
  "The name and the slot names of each structure that is defined without DEFSTRUCT.")

(%define-primitive-structure slot-description
  name
  accessor                              ; NIL if an included structure's accessor has the same name.
  index
  type
  pinned-type                           ; TYPE as it was meant at the definition. See types/pinning.lisp.
  raw-p                                 ; :DOUBLE or :WORD if it holds one unboxed, in the raw run.
  read-only
  trusted-p                             ; True if no writer or constructor can leave it outside its type.
  initform)

(%define-primitive-structure structure-description
  name
  parent                                ; The description of the included structure, or NIL.
  slots                                 ; In the order of definition, the included ones first.
  representation                        ; The :TYPE option, or NIL for an instance.
  length
  tags                                  ; With a representation, an (index . name) for each :NAMED.
  raw-start
  raw-count
  fingerprint
  constructors                          ; Each is (name . lambda-list), or (name . :KEYWORDS).
  predicate
  copier
  forward-names                         ; The types that its slots name and that were not defined before it.
  layout
  class)                                ; A cache for the object system.

(defun %find-structure-description (name)
  "Return the description of the structure type NAME, or NIL."
  (and (%info name :structure) (%info name :structure-description)))

(defun structure-description-constructor (description)
  "Return the name of a constructor that takes keyword arguments, or NIL."
  (car (rassoc :keywords (structure-description-constructors description))))

(define-inline %structure-instance-p (object)
  "Return true if OBJECT is an instance of a structure type."
  (and (typep object '%instance)
       (typep (%layout-descriptor (%instance-layout object)) 'structure-description)))

(define-inline %instance-word (instance index)
  "Return the 64 bits of a slot of the raw run."
  (logand (%double-bits (%instance-double instance index)) #xFFFFFFFFFFFFFFFF))

(define-inline (setf %instance-word) (word instance index)
  (declare (type (unsigned-byte 64) word))
  (setf (%instance-double instance index) (%bits-double word))
  word)

(defun %structure-slot-value (instance slot)
  "Return the value in INSTANCE of the slot that SLOT describes."
  (let ((index (the index (slot-description-index slot))))
    (cond ((not (slot-description-raw-p slot)) (%instance-ref instance index))
          ((eq (slot-description-raw-p slot) :word) (%instance-word instance index))
          (t (%instance-double instance index)))))

(defun %store-slot-value (value instance slot)
  "Store VALUE, which must be of the type of SLOT."
  (let ((index (the index (slot-description-index slot))))
    (cond ((not (slot-description-raw-p slot)) (setf (%instance-ref instance index) value))
          ((eq (slot-description-raw-p slot) :word) (setf (%instance-word instance index) value))
          (t (setf (%instance-double instance index) (the double-float value))))))

(defun %checked-slot-value (value slot)
  (let ((type (slot-description-pinned-type slot)))
    (if (or (eq type t) *booting* (%typep value type))
        value
        (%type-error value (slot-description-type slot)))))

(defun (setf %structure-slot-value) (value instance slot)
  (%store-slot-value (%checked-slot-value value slot) instance slot)
  value)

(defun copy-structure (structure)
  "Return a new structure of the same type as STRUCTURE, with the same slot values."
  (unless (%structure-instance-p structure)
    (%type-error structure 'structure-object))
  (%copy-instance structure))

;;; A description travels from DEFSTRUCT to the loaded program as a list, its specification.

(defun %structure-specification (description)
  (let ((parent (structure-description-parent description)))
    (list (structure-description-name description)
          (and parent (structure-description-name parent))
          (mapcar (lambda (slot)
                    (list (slot-description-name slot) (slot-description-accessor slot)
                          (slot-description-index slot) (slot-description-type slot)
                          (slot-description-pinned-type slot)
                          (slot-description-raw-p slot) (slot-description-read-only slot)
                          (slot-description-trusted-p slot) (slot-description-initform slot)))
                  (structure-description-slots description))
          (and parent (structure-description-fingerprint parent))
          (structure-description-representation description)
          (structure-description-length description)
          (structure-description-tags description)
          (structure-description-raw-start description)
          (structure-description-raw-count description)
          (structure-description-fingerprint description)
          (structure-description-constructors description)
          (structure-description-predicate description)
          (structure-description-copier description)
          (structure-description-forward-names description))))

(defun %included-description (name child)
  (or (and (symbolp name) (%info name :structure-description))
      (%simple-program-error "The structure ~S includes ~S, which is not a structure." child name)))

(defun %specified-description (specification)
  (destructuring-bind (name parent-name slots parent-fingerprint &rest others) specification
    (let ((parent (and parent-name (%included-description parent-name name))))
      (when (and parent (/= (structure-description-fingerprint parent) parent-fingerprint))
        (%simple-program-error "The structure ~S was compiled with another definition of ~S. Recompile it."
                               name parent-name))
      (apply #'make-structure-description name parent
             (mapcar (lambda (slot) (apply #'make-slot-description slot)) slots)
             (append others '(nil nil))))))

(defun %structure-path (description)
  (when description
    `(,@(%structure-path (structure-description-parent description))
      (,(structure-description-name description) . ,(structure-description-fingerprint description)))))

(defun %note-substructure (name parent)
  "Record, for CLASS-DIRECT-SUBCLASSES, that NAME is about to include the description PARENT, or nothing."
  (let ((old (%info name :structure-description)))
    (unless (and old (eq (structure-description-parent old) parent))
      (push name (%info (if parent (structure-description-name parent) 'structure-object) :substructures)))))

(defun %register-structure (description)
  (let ((name (structure-description-name description))
        (parent (structure-description-parent description)))
    (%note-substructure name parent)
    (setf (%info name :structure-description) description)
    (if (structure-description-representation description)
        (setf (%info name :structure) nil)
        (let* ((layout (%find-layout name (structure-description-fingerprint description)))
               (old (%layout-descriptor layout)))
          (when (typep old 'structure-description)
            (setf (structure-description-class description) (structure-description-class old)))
          (%set-layout-parent layout (and parent (structure-description-layout parent)))
          (setf (structure-description-layout description) layout
                (%layout-descriptor layout) description
                (%info name :deftype) nil
                (%info name :class) nil
                (%info name :structure) (%structure-path description))))
    (%forget-type-facts)
    name))

(defun %declare-structure (specification documentation)
  "Make the structure type of SPECIFICATION known, without defining its functions."
  (let ((name (first specification)))
    (%check-type-name name)
    (when (and (%standard-symbol-p name) (not (%library-code-p)))
      (%simple-program-error "~S is a standard name, which a program may not define as a structure." name))
    (let ((description (%specified-description specification)))
      (flet ((register ()
               (setf (%info name :structure-documentation) documentation
                     (%info name :slot-initializers) '())
               (%register-structure description)))
        (if *booting* (register) (call-atomically #'register))))))

(defun %describe-primitive-structure (name slot-names)
  (let ((index -1))
    (%register-structure
     (make-structure-description
      name nil
      (mapcar (lambda (slot-name) (make-slot-description slot-name nil (incf index) t t nil nil t nil))
              slot-names)
      nil (+ index 1) '() 0 0 1 '() nil nil '() nil nil))))

(dolist (entry *primitive-structures*)
  (%describe-primitive-structure (car entry) (cdr entry)))
