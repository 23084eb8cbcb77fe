;;;; Objects (section 7.5): access to slots by name. It goes through a cache, kept for that name, which maps
;;;; layouts to locations.

(in-package "FUNCL-INTERNALS")

(defvar *custom-slot-access-p* nil
  "True once a program has changed the methods of SLOT-VALUE-USING-CLASS or its relatives.")

(defun customizes-slot-p (generic-function entry)
  "Return true if a method of GENERIC-FUNCTION other than the standard one can apply to the slot ENTRY of some instance,
with some new value."
  (let ((wrapper (slot-entry-wrapper entry)))
    (flet ((may-apply-p (method)
             (destructuring-bind (class object slot) (last (%method-specializers method) 3)
               (and (specializer-accepts-p class (wrapper-class wrapper))
                    (or (eql-specializer-p object) (member object (wrapper-precedence wrapper)))
                    (specializer-accepts-p slot (slot-entry-definition entry))))))
      (/= (count-if #'may-apply-p (%generic-function-methods generic-function)) 1))))

(defun decide-slot-access (entry)
  (filling-cache (access (if (some (lambda (generic-function) (customizes-slot-p generic-function entry))
                                   (list #'slot-value-using-class #'(setf slot-value-using-class)
                                         #'slot-boundp-using-class #'slot-makunbound-using-class))
                             :protocol
                             :direct))
    (push (lambda () (setf (slot-entry-access entry) :unknown)) *layout-cache-resets*)
    (setf (slot-entry-access entry) access)))

(defun direct-slot-access-p (entry)
  "Return true if no method of the program takes part in access to the slot ENTRY."
  (let ((access (slot-entry-access entry)))
    (not (eq (if (and *custom-slot-access-p* (eq access :unknown)) (decide-slot-access entry) access)
             :protocol))))

(defun bound-slot-contents (object entry)
  (let ((value (entry-contents object entry)))
    (if (eq value (%unbound))
        (values (slot-unbound (class-of object) object (slot-entry-name entry)))
        value)))

(defun make-entry-unbound (object entry)
  (unless (standard-instance-wrapper object)
    (error "The slots of the structure ~S cannot be made unbound." object))
  (setf (entry-contents object entry) (%unbound))
  object)

(defun entry-value (object entry)
  (if (direct-slot-access-p entry)
      (bound-slot-contents object entry)
      (values (slot-value-using-class (class-of object) object (slot-entry-definition entry)))))

(defun (setf entry-value) (value object entry)
  (if (direct-slot-access-p entry)
      (setf (entry-contents object entry) value)
      (setf (slot-value-using-class (class-of object) object (slot-entry-definition entry)) value))
  value)

(defun entry-boundp (object entry)
  (if (direct-slot-access-p entry)
      (not (eq (entry-contents object entry) (%unbound)))
      (values (slot-boundp-using-class (class-of object) object (slot-entry-definition entry)))))

(defun object-slot-entry (object name)
  (declare (type symbol name))
  (let ((wrapper (standard-instance-wrapper object)))
    (find-slot-entry (if (and wrapper (not (wrapper-obsolete-p wrapper))) wrapper (current-wrapper object)) name)))

(defun uncached-slot-value (object name)
  (let ((entry (object-slot-entry object name)))
    (if entry
        (entry-value object entry)
        (values (slot-missing (class-of object) object name 'slot-value)))))

(defun (setf uncached-slot-value) (value object name)
  (let ((entry (object-slot-entry object name)))
    (if entry
        (setf (entry-value object entry) value)
        (slot-missing (class-of object) object name 'setf value))
    value))

(defun uncached-slot-boundp (object name)
  (let ((entry (object-slot-entry object name)))
    (if entry
        (entry-boundp object entry)
        (and (slot-missing (class-of object) object name 'slot-boundp) t))))

(defun %swap-slot-value (old new object name)
  "Compare and swap the slot NAME of OBJECT, which must have a value."
  (slot-value object name)
  (let ((entry (object-slot-entry object name)))
    (unless (and entry (standard-instance-wrapper object) (direct-slot-access-p entry))
      (error "The slot ~S of ~S cannot be changed atomically." name object))
    (let ((found (swap-entry-contents old new object entry)))
      ;; The slots have moved, or another thread has made this one unbound.
      (if (eq found (%unbound))
          (%swap-slot-value old new object name)
          found))))

;;; Caches

(defstruct (slot-cache (:include layout-table) (:constructor make-slot-cache (name writing-p)) (:copier nil)
                       (:predicate nil))
  "Maps the layouts of instances to the ways to read their slot NAME, or to write it."
  (name nil :type symbol)
  (writing-p nil :type boolean))

(defun-exclusive %slot-cache (name &optional writing-p)
  (let ((key (if writing-p :slot-writing-cache :slot-cache)))
    (or (%info name key)
        (setf (%info name key) (make-slot-cache name writing-p)))))

(defun cacheable-slot-location (layout name writing-p)
  "Return how to reach the slot NAME of the instances that have LAYOUT, or NIL if they lack it or a method takes part.
That is its location if this says all, so an index is one into the instance itself. Otherwise it is its entry."
  (let* ((wrapper (layout-wrapper layout))
         (entry (find-slot-entry wrapper name)))
    (cond ((not (and entry (direct-slot-access-p entry))) nil)
          ((and writing-p (slot-entry-check entry)) entry)
          ((and (local-slot-p entry) (not (eq layout (wrapper-layout wrapper)))) entry)
          (t (slot-entry-location entry)))))

(defun fill-slot-cache (cache object)
  "Enter the layout of OBJECT in CACHE if that is possible, and return the name of the slot."
  (let ((name (slot-cache-name cache))
        (layout (current-layout object)))
    (flet ((find-location ()
             (and (not (wrapper-obsolete-p (layout-wrapper layout)))
                  (cacheable-slot-location layout name (slot-cache-writing-p cache)))))
      (when (and (typep object '%instance) (not (layout-table-lookup cache layout)) (find-location))
        (filling-cache (location (find-location))
          (when location
            (when (zerop (layout-table-count cache))
              (push (lambda () (layout-table-clear cache)) *layout-cache-resets*))
            (layout-table-store cache layout location)))))
    name))

(define-inline cached-slot-location (object cache)
  (and (typep object '%instance)
       (layout-table-lookup cache (%instance-layout object))))

(define-inline located-slot-contents (object location)
  "Return the contents of the slot that a cache has at LOCATION, or the unbound marker if that is NIL."
  (declare (optimize (safety 0)))
  (typecase location
    (fixnum (%instance-ref object location))
    (null (%unbound))
    (cons (cdr location))
    (slot-entry (entry-contents object location))
    (t (%structure-slot-value object location))))

(defun %cached-slot-value (object cache)
  (declare (optimize (safety 0)))
  (when-first-guess (location cache object)
    (let ((value (typecase location
                   (fixnum (%instance-ref object location))
                   (slot-entry (let ((storage (storage-word object)))
                                 (if (storage-holds-p storage location)
                                     (storage-slot storage (slot-entry-location location))
                                     (%unbound))))
                   (cons (cdr location))
                   (t (if (slot-description-raw-p location)
                          (%unbound)
                          (%instance-ref object (slot-description-index location)))))))
      (unless (eq value (%unbound))
        (return-from %cached-slot-value value))))
  (search-cached-slot-value object cache))

(defun search-cached-slot-value (object cache)
  (let ((value (located-slot-contents object (cached-slot-location object cache))))
    (if (eq value (%unbound))
        (uncached-slot-value object (fill-slot-cache cache object))
        value)))

(defun %cached-slot-boundp (object cache)
  (when-first-guess (location cache object)
    (when (and (typep location 'fixnum) (not (eq (%instance-ref object location) (%unbound))))
      (return-from %cached-slot-boundp t)))
  (search-cached-slot-boundp object cache))

(defun search-cached-slot-boundp (object cache)
  (let ((location (cached-slot-location object cache)))
    (cond ((not (eq (located-slot-contents object location) (%unbound))) t)
          ;; An inline slot is also emptied when its value moves to a storage.
          ((and location (not (and (typep location 'fixnum) (storage-word object)))) nil)
          (t (uncached-slot-boundp object (fill-slot-cache cache object))))))

(defun %set-cached-slot-value (value object cache)
  (declare (optimize (safety 0)))
  (when-first-guess (location cache object)
    (typecase location
      (fixnum (return-from %set-cached-slot-value (setf (%instance-ref object location) value)))
      (cons (return-from %set-cached-slot-value (setf (cdr location) value)))
      (slot-entry (let ((storage (storage-word object)))
                    (when (and (null (slot-entry-check location)) (storage-holds-p storage location))
                      (return-from %set-cached-slot-value
                        (setf (storage-slot storage (slot-entry-location location)) value)))))))
  (search-and-set-cached-slot value object cache))

(defun search-and-set-cached-slot (value object cache)
  (let ((location (cached-slot-location object cache)))
    (typecase location
      (fixnum (setf (%instance-ref object location) value))
      (null (setf (uncached-slot-value object (fill-slot-cache cache object)) value))
      (cons (setf (cdr location) value))
      (slot-entry (setf (entry-contents object location) value))
      (t (store-in-structure value object location)))))

(define-inline computed-slot-cache (name key)
  (do ((facts (%symbol-info (the symbol name)) (%cdr (%cdr facts))))
      ((null facts) (%slot-cache name (eq key :slot-writing-cache)))
    (when (eq (%car facts) key)
      (return (%car (%cdr facts))))))

(defun slot-value (object slot-name)
  "Return the value of the slot of OBJECT called SLOT-NAME."
  (%cached-slot-value object (computed-slot-cache slot-name :slot-cache)))

(defun (setf slot-value) (value object slot-name)
  (%set-cached-slot-value value object (computed-slot-cache slot-name :slot-writing-cache)))

(defun slot-boundp (object slot-name)
  "Return true if the slot of OBJECT called SLOT-NAME has a value."
  (%cached-slot-boundp object (computed-slot-cache slot-name :slot-cache)))

(defun slot-makunbound (object slot-name)
  "Take the value away from the slot of OBJECT called SLOT-NAME, and return OBJECT."
  (let* ((cache (computed-slot-cache slot-name :slot-writing-cache))
         (location (cached-slot-location object cache)))
    (if (typep location 'fixnum)
        (setf (%instance-ref object location) (%unbound))
        (let ((entry (object-slot-entry object (fill-slot-cache cache object))))
          (cond ((null entry) (slot-missing (class-of object) object slot-name 'slot-makunbound))
                ((direct-slot-access-p entry) (make-entry-unbound object entry))
                (t (slot-makunbound-using-class (class-of object) object (slot-entry-definition entry))))))
    object))

(defun slot-exists-p (object slot-name)
  "Return true if OBJECT has a slot called SLOT-NAME."
  (and (object-slot-entry object slot-name) t))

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
