;;;; The linker's rules for classes, generic functions and methods. See rules.lisp.

(in-package "FUNCL-INTERNALS")

(defun all-classes ()
  (let ((classes '())
        (seen (make-hash-table :test 'eq)))
    (labels ((visit (class)
               (unless (shiftf (gethash class seen) t)
                 (push class classes)
                 (mapc #'visit (%class-direct-subclasses class)))))
      (visit (find-class t)))
    (nreverse classes)))

(defun all-specializers (classes)
  (append classes (loop for specializer being the hash-values of *eql-specializers* collect specializer)))

(defun distinct-instances (class-name objects)
  (remove-duplicates (remove-if-not (lambda (object) (instance-of-p object class-name)) objects)))

(defun metaobject-slots (metaobjects &rest names)
  "Return an (object . index) that tells where each of the slots NAMES of each of METAOBJECTS is."
  (loop for metaobject in metaobjects
        nconc (loop for name in names
                    for entry = (find-slot-entry (standard-instance-wrapper metaobject) name)
                    for index = (and entry (slot-entry-location entry))
                    for storage = (instance-storage metaobject)
                    when (typep index 'fixnum)
                      collect (if storage (cons storage (1+ index)) (cons metaobject index)))))

(defun sieves (conditions holders reader keys)
  "Return the rule that keeps an element of the list that READER finds in each of HOLDERS only if all that KEYS
returns for it are kept."
  (list* :sieves conditions
         (loop for holder in holders
               for list = (funcall reader holder)
               when list
                 collect (cons list (mapcar keys list)))))

(defun method-classes (method)
  (remove-if-not #'%classp (%method-specializers method)))

(defun format-callable-p (generic-function)
  (let ((signature (%generic-function-signature generic-function)))
    (and (symbolp (%generic-function-name generic-function))
         (or (signature-variadic-p signature) (>= (signature-positional-count signature) 4)))))

(defun class-slot-definitions (class)
  (append (%class-direct-slots class) (%class-slots class)))

(defun slot-entries (classes)
  (loop for class in classes
        when (%class-wrapper class)
          append (wrapper-entries (%class-wrapper class))))

(defun metaobject-rules (classes methods generic-functions)
  "A class does not keep its subclasses, its methods or its accessors, and a method is of no use without its classes."
  (let ((slots (loop for class in classes append (class-slot-definitions class)))
        (signatures (remove nil (append (mapcar #'%method-signature methods)
                                        (mapcar #'%generic-function-signature generic-functions))))
        (inspection '(:named describe describe-object inspect)))
    (list (list* :opaque (append classes methods generic-functions))
          (list* :format-callables
                 (mapcar #'%generic-function-name (remove-if-not #'format-callable-p generic-functions)))
          (sieves `(,inspection (:named class-direct-subclasses subtypep)) classes #'%class-direct-subclasses #'list)
          (sieves '((:named specializer-direct-methods specializer-direct-generic-functions))
                  (all-specializers classes) #'%specializer-direct-methods #'list)
          (sieves '() classes #'%class-accessor-methods #'list)
          (sieves `(,inspection (:named generic-function-methods))
                  generic-functions #'%generic-function-methods #'method-classes)
          (sieves '() generic-functions #'%generic-function-initial-methods #'list)
          (list* :cleared '((:fact :function-documentation))
                 (metaobject-slots (append classes slots methods generic-functions) '%metaobject-documentation))
          (list* :names '((:named slot-definition-readers slot-definition-writers))
                 (metaobject-slots slots '%slot-definition-readers '%slot-definition-writers))
          (list* :names '((:named slot-definition-initform method-lambda-list generic-function-lambda-list))
                 (nconc (metaobject-slots slots '%slot-definition-name '%slot-definition-initform)
                        (metaobject-slots methods '%method-lambda-list)
                        (metaobject-slots generic-functions '%generic-function-lambda-list)
                        (structure-slots (slot-entries classes) 'name)
                        (structure-slots signatures 'required 'specializers 'optional 'rest 'keys))))))

;;; The effective methods of the standard's combinations need no compiler.

(defun standard-combinations-only-p (library)
  (and (null (rest (%generic-function-methods #'compute-effective-method)))
       (notany (lambda (symbol) (%info symbol :method-combination))
               (home-symbols (set-difference (list-all-packages) library)))))

(defun effective-method-rules ()
  (list (optional-functions '((:named %define-method-combination compute-effective-method)) 'compiled-effective-method)))

;;; Programs that make instances and call generic functions, but neither change nor examine metaobjects.

(defun metaobject-conditions ()
  `((:named ,@(%present-symbols (find-package "FUNCL-MOP") t)
            %define-method %define-generic-function %define-method-combination ensure-generic-function
            standard-class standard-generic-function standard-method reinitialize-instance change-class
            make-instances-obsolete add-method remove-method compute-applicable-methods describe describe-object inspect)))

(defun settled-heap-p (classes generic-functions library)
  "Return true if the metaobjects are of the standard's classes, and need nothing more done to them."
  (and (not *custom-slot-access-p*)
       (every (lambda (class) (and (%class-finalized-p class) (name-within-p (%class-name (class-of class)) library)))
              classes)
       (every (lambda (function) (direct-instance-p function 'standard-generic-function)) generic-functions)
       (null (%class-direct-subclasses (find-class 'standard-generic-function)))))

(defun settled-rules (classes plain-p)
  (let ((conditions (metaobject-conditions)))
    (list (optional-functions conditions
                              'initialize-class 'initialize-generic-function 'initialize-method 'finalize-inheritance
                              '%finalize-inheritance 'reinitialize-instance 'protocol-dispatcher
                              'compute-discriminating-function 'compute-effective-method 'compute-applicable-methods
                              'compute-applicable-methods-using-classes 'decide-slot-access 'slot-value-using-class
                              '(setf slot-value-using-class) 'slot-boundp-using-class 'slot-makunbound-using-class)
          (list* :cleared conditions (metaobject-slots classes '%class-direct-slots '%class-slots))
          (list* :cleared (if plain-p (object-system-conditions) `((:called compute-constructor-function) ,@conditions))
                 (structure-slots (slot-entries classes) 'definition)))))

;;; Programs that do not use the object system at all. The library then only makes and prints conditions.

(defun name-within-p (name packages)
  (typecase name
    (null nil)
    (symbol (member (symbol-package name) packages))
    ((cons (eql setf) cons) (name-within-p (second name) packages))))

(defun plain-heap-p (classes generic-functions library)
  "Return true if what has run so far has defined no class or generic function, other than by DEFSTRUCT."
  (and (every (lambda (class) (or (name-within-p (%class-name class) library) (eq (%class-kind class) :structure)))
              classes)
       (every (lambda (function) (name-within-p (%generic-function-name function) library)) generic-functions)
       (loop for function in (list #'make-instance #'allocate-instance #'initialize-instance #'shared-initialize)
             never (loop for method in (%generic-function-methods function)
                         for specializer = (first (%method-specializers method))
                         thereis (or (eql-specializer-p specializer) (%subclassp specializer (find-class 'condition)))))))

(defun make-plain-instance (designator &rest initargs)
  "Stand in for MAKE-INSTANCE where it makes only conditions, and no method of a program's applies."
  (let ((class (designated-class designator)))
    (%shared-initialize (%allocate-standard-instance class) t
                        (append-default-initargs initargs (missing-default-initargs class initargs)))))

(defun uncached-slot-value (object cache)
  (slot-value object (slot-cache-name cache)))

(defun set-uncached-slot-value (value object cache)
  (setf (slot-value object (slot-cache-name cache)) value))

(defun slot-cache-rules (conditions)
  "The few slots of conditions that only the library reads are not worth their caches."
  (let ((conditions `((:named %cached-slot-value %set-cached-slot-value) ,@conditions)))
    (list (list :optional conditions #'uncached-slot-value #'%cached-slot-value)
          (list :optional conditions #'set-uncached-slot-value #'%set-cached-slot-value))))

(defun plain-dispatch-p (generic-function)
  (let ((methods (%generic-function-methods generic-function)))
    (and (needs-no-combination-p generic-function methods)
         (loop for method in methods never (some #'eql-specializer-p (%method-specializers method))))))

(defun hidden-structure-p (description)
  "Return true if no program that leaves the object system alone can print an instance or make a structure include it."
  (and (internal-symbol-p (structure-description-name description))
       (not (eq (structure-description-name description) 'wild-pattern))))

(defun general-constructor-function (designator keys)
  (lambda (&rest values)
    (apply #'make-instance designator (pair-initargs keys values))))

(defun object-system-conditions ()
  `((:named ,@(%present-symbols (find-package "FUNCL-GRAY") t)
            %find-constructor %site-constructor-function find-class make-instance allocate-instance)
    ,@(metaobject-conditions)))

(defun abstract-wrappers ()
  "Return the wrappers of the classes of metaobjects that have no direct instances unless a program makes them."
  (mapcar (lambda (name) (%class-wrapper (find-class name)))
          '(metaobject specializer class slot-definition direct-slot-definition effective-slot-definition
            standard-slot-definition method standard-accessor-method generic-function)))

(defun vector-class-rule (conditions name)
  "Return the rule by which the class NAME stands for its own subclasses for the kinds of vector."
  (flet ((layout (class)
           (wrapper-layout (%class-wrapper class))))
    (list* :optional conditions (layout (find-class name))
           (loop for class in (mapcar #'find-class *vector-class-names*)
                 when (and (internal-symbol-p (%class-name class))
                           (member (find-class name) (%class-direct-superclasses class)))
                   collect (layout class)))))

(defun plain-rules (generic-functions library)
  (let* ((conditions (object-system-conditions))
         (combining `((:called ,@(loop for function in generic-functions
                                       unless (plain-dispatch-p function)
                                         collect (%function-record (%generic-function-name function))))
                      ,@conditions)))
    (list (optional-functions conditions
                              'update-obsolete-instance 'renewed-slot-entry 'allocate-structure
                              'fill-structure-defaults 'method-object 'call-method-function 'call-closure
                              '(setf find-class) 'gray-stream-control 'stream-read-char 'stream-write-char
                              'stream-read-char-no-hang 'stream-read-line 'stream-terpri 'stream-fresh-line
                              'stream-read-sequence 'stream-write-sequence)
          (list :optional '((:named make-condition error cerror signal warn)) (constantly nil) #'condition-class-within)
          (list :optional conditions #'make-plain-instance #'make-instance)
          (list :optional conditions (constantly nil) #'accessor-shortcut)
          (list :optional conditions #'%copy-instance #'copy-inline-instance)
          (list* :cleared conditions (structure-slots (abstract-wrappers) 'entries))
          (vector-class-rule `((:named class-of) ,@conditions) 'simple-string)
          (vector-class-rule `((:named class-of) ,@conditions) 'simple-rank-one-array)
          (optional-functions combining 'combined-methods-function 'effective-method-closure 'eql-dispatcher)
          (optional-functions `((:named slot-value %set-cached-slot-value) ,@conditions) 'store-in-structure)
          (list :facts combining nil :method-combination)
          (list* :cleared `((:named equalp %install-structure-functions) ,@conditions)
                 (structure-slots (remove-if-not #'hidden-structure-p (structure-descriptions library)) 'slots))
          (list :optional conditions #'general-constructor-function #'compute-constructor-function))))

(defun %link-rules ()
  "Return the rules for the present heap. The linker calls this."
  ;; What dispatch has learned would keep methods and classes.
  (reset-layout-caches)
  (let* ((classes (all-classes))
         (methods (distinct-instances 'standard-method (loop for specializer in (all-specializers classes)
                                                             append (%specializer-direct-methods specializer))))
         (generic-functions (distinct-instances 'standard-generic-function
                                                (mapcar #'%method-generic-function methods)))
         (library (library-packages))
         (settled-p (settled-heap-p classes generic-functions library))
         (plain-p (and settled-p (plain-heap-p classes generic-functions library))))
    (append (lookup-rules) (optional-function-rules) (fact-rules) (top-level-rules)
            (and (standard-combinations-only-p library) (effective-method-rules))
            (structure-rules (structure-descriptions library) '())
            (structure-rules (structure-descriptions (set-difference (list-all-packages) library))
                             '((:called %declare-structure %install-structure-functions))
                             '((:called fill-structure-defaults)))
            (metaobject-rules classes methods generic-functions)
            (and settled-p (settled-rules classes plain-p))
            (and plain-p (plain-rules generic-functions library))
            (and plain-p (slot-cache-rules (object-system-conditions)))
            (and plain-p (not *print-pretty*) (printer-rules)))))

;; No program then has to.
(mapc #'ensure-finalized (all-classes))
