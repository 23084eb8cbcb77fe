;;;; Objects (section 7.5): access to slots by name. A constant name goes through a cache, kept for that
;;;; name, which maps layouts to locations.

(in-package "FUNCL-INTERNALS")

(defvar *custom-slot-access-p* nil
  "True once a program has changed the methods of SLOT-VALUE-USING-CLASS or its relatives.")

(defun-exclusive decide-slot-access (object entry)
  (let ((arguments (list (class-of object) object (slot-entry-definition entry))))
    (push (lambda () (setf (slot-entry-access entry) :unknown)) *layout-cache-resets*)
    (setf (slot-entry-access entry)
          (if (and (sole-method-p #'slot-value-using-class arguments)
                   (sole-method-p #'(setf slot-value-using-class) (cons nil arguments))
                   (sole-method-p #'slot-boundp-using-class arguments)
                   (sole-method-p #'slot-makunbound-using-class arguments))
              :direct
              :protocol))))

(defun direct-slot-access-p (object entry)
  "Return true if no method of the program takes part in access to the slot ENTRY of OBJECT."
  (let ((access (slot-entry-access entry)))
    (not (eq (if (and *custom-slot-access-p* (eq access :unknown)) (decide-slot-access object entry) access)
             :protocol))))

(defun bound-slot-contents (object location name)
  (let ((value (location-contents object location)))
    (if (eq value (%unbound))
        (values (slot-unbound (class-of object) object name))
        value)))

(defun make-location-unbound (object location)
  (unless (standard-instance-wrapper object)
    (error "The slots of the structure ~S cannot be made unbound." object))
  (setf (location-contents object location) (%unbound))
  object)

(defun entry-value (object entry)
  (if (direct-slot-access-p object entry)
      (bound-slot-contents object (slot-entry-location entry) (slot-entry-name entry))
      (values (slot-value-using-class (class-of object) object (slot-entry-definition entry)))))

(defun (setf entry-value) (value object entry)
  (if (direct-slot-access-p object entry)
      (setf (location-contents object (slot-entry-location entry)) value)
      (setf (slot-value-using-class (class-of object) object (slot-entry-definition entry)) value))
  value)

(defun entry-boundp (object entry)
  (if (direct-slot-access-p object entry)
      (not (eq (location-contents object (slot-entry-location entry)) (%unbound)))
      (values (slot-boundp-using-class (class-of object) object (slot-entry-definition entry)))))

(defun object-slot-entry (object name)
  (declare (type symbol name))
  (find-slot-entry (current-wrapper object) name))

(defun slot-value (object slot-name)
  "Return the value of the slot of OBJECT called SLOT-NAME."
  (let ((entry (object-slot-entry object slot-name)))
    (if entry
        (entry-value object entry)
        (values (slot-missing (class-of object) object slot-name 'slot-value)))))

(defun (setf slot-value) (value object slot-name)
  (let ((entry (object-slot-entry object slot-name)))
    (if entry
        (setf (entry-value object entry) value)
        (slot-missing (class-of object) object slot-name 'setf value))
    value))

(defun slot-boundp (object slot-name)
  "Return true if the slot of OBJECT called SLOT-NAME has a value."
  (let ((entry (object-slot-entry object slot-name)))
    (if entry
        (entry-boundp object entry)
        (and (slot-missing (class-of object) object slot-name 'slot-boundp) t))))

(defun slot-makunbound (object slot-name)
  "Take the value away from the slot of OBJECT called SLOT-NAME, and return OBJECT."
  (let ((entry (object-slot-entry object slot-name)))
    (cond ((null entry)
           (slot-missing (class-of object) object slot-name 'slot-makunbound))
          ((direct-slot-access-p object entry)
           (make-location-unbound object (slot-entry-location entry)))
          (t
           (slot-makunbound-using-class (class-of object) object (slot-entry-definition entry))))
    object))

(defun slot-exists-p (object slot-name)
  "Return true if OBJECT has a slot called SLOT-NAME."
  (and (object-slot-entry object slot-name) t))

;;; Caches

(defstruct (slot-cache (:include layout-table) (:constructor make-slot-cache (name)) (:copier nil)
                       (:predicate nil))
  "Maps the layouts of instances to the locations of their slot NAME."
  (name nil :type symbol))

(defun-exclusive %slot-cache (name)
  (or (%info name :slot-cache)
      (setf (%info name :slot-cache) (make-slot-cache name))))

(defun cacheable-slot-location (object name)
  "Return the location of the slot NAME of OBJECT if that alone says how to reach it, and otherwise NIL.
An index is one into the instance itself."
  (let* ((wrapper (current-wrapper object))
         (entry (find-slot-entry wrapper name)))
    (and entry
         (typep object '%instance)
         (not (eq (%instance-layout object) (wrapper-indirect-layout wrapper)))
         (direct-slot-access-p object entry)
         (slot-entry-location entry))))

(defun-exclusive cache-slot-location (cache object)
  (let ((location (cacheable-slot-location object (slot-cache-name cache))))
    (when location
      (when (zerop (layout-table-count cache))
        (push (lambda () (layout-table-clear cache)) *layout-cache-resets*))
      (layout-table-store cache (%instance-layout object) location))))

(defun fill-slot-cache (cache object)
  "Enter the layout of OBJECT in CACHE if that is possible, and return the name of the slot."
  (when (cacheable-slot-location object (slot-cache-name cache))
    (cache-slot-location cache object))
  (slot-cache-name cache))

(define-inline cached-slot-location (object cache)
  (and (typep object '%instance)
       (layout-table-lookup cache (%instance-layout object))))

(define-inline cached-slot-contents (object cache)
  "Return the contents of the slot, or the unbound marker if CACHE does not know where it is."
  (declare (optimize (safety 0)))
  (let ((location (cached-slot-location object cache)))
    (typecase location
      (fixnum (%instance-ref object location))
      (null (%unbound))
      (cons (cdr location))
      (t (%structure-slot-value object location)))))

(defun %cached-slot-value (object cache)
  (let* ((location (instance-first-guess (%truly-the layout-table cache) object))
         (value (if (typep location 'fixnum) (%instance-ref object location) (%unbound))))
    (if (eq value (%unbound))
        (search-cached-slot-value object cache)
        value)))

(defun search-cached-slot-value (object cache)
  (declare (notinline slot-value))
  (let ((value (cached-slot-contents object cache)))
    (if (eq value (%unbound))
        (slot-value object (fill-slot-cache cache object))
        value)))

(defun %cached-slot-boundp (object cache)
  (declare (notinline slot-boundp))
  (if (cached-slot-location object cache)
      (not (eq (cached-slot-contents object cache) (%unbound)))
      (slot-boundp object (fill-slot-cache cache object))))

(defun %set-cached-slot-value (value object cache)
  (declare (notinline (setf slot-value)))
  (let ((location (cached-slot-location object cache)))
    (typecase location
      (fixnum (setf (%instance-ref object location) value))
      (null (setf (slot-value object (fill-slot-cache cache object)) value))
      (cons (setf (cdr location) value))
      (t (store-in-structure value object location)))))

(defun literal-symbol-p (form)
  "Return true if FORM is a keyword or a quoted symbol."
  (typep form '(or keyword (cons (eql quote) (cons symbol null)))))

(define-source-transform slot-value (&whole form object name)
  (if (literal-symbol-p name)
      `(%cached-slot-value ,object (load-time-value (%slot-cache ,name)))
      form))

(define-source-transform (setf slot-value) (&whole form value object name)
  (if (literal-symbol-p name)
      `(%set-cached-slot-value ,value ,object (load-time-value (%slot-cache ,name)))
      form))

(define-source-transform slot-boundp (&whole form object name)
  (if (literal-symbol-p name)
      `(%cached-slot-boundp ,object (load-time-value (%slot-cache ,name)))
      form))

;;; Slots as variables

(defun expand-slot-variables (entries instance body expand-entry)
  "Bind a symbol macro around BODY for each of ENTRIES. EXPAND-ENTRY takes an entry and the instance's variable."
  (unless (%proper-list-p entries)
    (%simple-program-error "~S is not a list of slot entries." entries))
  (with-gensyms (object)
    `(let ((,object ,instance))
       (declare (ignorable ,object))
       (symbol-macrolet ,(mapcar (lambda (entry) (funcall expand-entry entry object)) entries)
         ,@body))))

(defmacro with-slots (entries instance &body body)
  "Run BODY with variables that stand for slots of INSTANCE. An entry is a slot's name or (variable name)."
  (expand-slot-variables
   entries instance body
   (lambda (entry object)
     (typecase entry
       (symbol `(,entry (slot-value ,object ',entry)))
       ((cons symbol (cons symbol null)) `(,(first entry) (slot-value ,object ',(second entry))))
       (t (%simple-program-error "WITH-SLOTS entry ~S is neither a name nor (variable name)." entry))))))

(defmacro with-accessors (entries instance &body body)
  "Run BODY with variables that stand for accessors of INSTANCE. An entry is (variable accessor)."
  (expand-slot-variables
   entries instance body
   (lambda (entry object)
     (unless (typep entry '(cons symbol (cons symbol null)))
       (%simple-program-error "WITH-ACCESSORS entry ~S is not (variable accessor)." entry))
     `(,(first entry) (,(second entry) ,object)))))
