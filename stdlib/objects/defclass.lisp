;;;; Objects (section 4.3): DEFCLASS and ENSURE-CLASS.

(in-package "FUNCL-INTERNALS")

(defun-exclusive ensure-class (name &rest options &key &allow-other-keys)
  "Create or redefine the class called NAME, and return it."
  (let ((class (find-class name nil)))
    (apply #'ensure-class-using-class (and class (eq (%class-name class) name) class) name options)))

(defun superclass-for-definition (designator)
  (cond ((not (symbolp designator)) designator)
        ((find-class designator nil))
        (t (remember-class-name designator)
           (setf (find-class designator) (make-metaobject 'forward-referenced-class :name designator)))))

(defun %ensure-class-using-class (class name &rest options
                                  &key (metaclass 'standard-class) (direct-superclasses '() superclasses-p)
                                  &allow-other-keys)
  (when (symbolp name)
    (%check-type-name name))
  (when (member name direct-superclasses)
    (%simple-program-error "The class ~S would be a superclass of itself." name))
  (when (and class (or (member (%class-kind class) '(:built-in :structure)) (assoc name *predefined-classes*)))
    (error "~S cannot be redefined as a standard class." class))
  (let ((metaclass (designated-class metaclass))
        (initargs (remove-initargs options :metaclass :direct-superclasses)))
    (unless (or (%subclassp metaclass (find-class 'standard-class))
                (%subclassp metaclass (find-class 'funcallable-standard-class))
                (eq metaclass (find-class 'forward-referenced-class)))
      (error "The metaclass of ~S is ~S; expected a subclass of STANDARD-CLASS or ~S."
             name metaclass 'funcallable-standard-class))
    (with-rollback (name)
      (when superclasses-p
        (setf initargs (list* :direct-superclasses (mapcar #'superclass-for-definition direct-superclasses)
                              initargs)))
      (cond ((null class)
             (remember-class-name name)
             (setf (find-class name) (apply #'make-metaobject metaclass :name name initargs)))
            ((eq (class-of class) metaclass)
             (apply #'reinitialize-instance class initargs)
             class)
            (t
             (let ((defaults (missing-default-initargs (ensure-finalized metaclass) initargs)))
               (remember-class-and-subclasses class)
               (change-class class metaclass)
               (apply #'reinitialize-instance class (append-default-initargs initargs defaults))
               class))))))

(defun initfunction-form (form)
  (if (%literal-form-p form)
      `(constantly ,form)
      `(function (lambda () ,form))))

(defun slot-option-values (options key)
  (loop for (option value) on options by #'cddr
        when (eq option key)
          collect value))

(defun check-slot-options (class-name slot-name options standard-p)
  (flet ((check (valid-p key value expected)
           (unless valid-p
             (%simple-program-error "The slot ~S of ~S has ~S ~S; expected ~A."
                                    slot-name class-name key value expected))))
    (loop for (key value . more) on options by #'cddr
          do (when (and (member key '(:allocation :initform :type :documentation))
                        (slot-option-values more key))
               (%simple-program-error "The slot ~S of ~S has the option ~S twice." slot-name class-name key))
             (case key
               ((:reader :accessor) (check (and value (symbolp value)) key value "a symbol other than NIL"))
               (:writer (function-name-block value :writer))
               (:initarg (check (symbolp value) key value "a symbol"))
               (:documentation (check (stringp value) key value "a string"))
               (:allocation (check (or (not standard-p) (member value '(:instance :class)))
                                   key value ":INSTANCE or :CLASS"))
               ((:initform :type))
               (t (check (and (symbolp key) (not standard-p)) key value "a standard slot option"))))))

(defun slot-specification-form (class-name specifier standard-p)
  "Return a form for the initargs of the direct slot that SPECIFIER describes, and a (name argument-count) for each of
its accessors."
  (let ((specifier (if (consp specifier) specifier (list specifier))))
    (unless (and (%proper-list-p specifier) (symbolp (first specifier)) (oddp (length specifier)))
      (%simple-program-error "~S is not a valid slot specifier in the class ~S." specifier class-name))
    (destructuring-bind (name &rest options) specifier
      (check-slot-options class-name name options standard-p)
      (let ((readers (loop for (key value) on options by #'cddr
                           when (member key '(:reader :accessor)) collect value))
            (writers (loop for (key value) on options by #'cddr
                           when (eq key :writer) collect value
                           when (eq key :accessor) collect `(setf ,value)))
            (others (remove-duplicates (loop for key in (remove-initargs options :reader :writer :accessor :initarg)
                                               by #'cddr
                                             collect key))))
        (values `(list :name ',name :readers ',readers :writers ',writers
                       :initargs ',(slot-option-values options :initarg)
                       ,@(loop for key in others
                               for values = (slot-option-values options key)
                               append `(',key ',(if (rest values) values (first values)))
                               when (eq key :initform)
                                 append `(:initfunction ,(initfunction-form (first values)))))
                (append (loop for reader in readers collect (list reader 1))
                        (loop for writer in writers collect (list writer 2))))))))

(defun default-initargs-form (class-name initargs)
  (unless (evenp (length initargs))
    (%simple-program-error "The default initargs ~S of the class ~S do not come in pairs." initargs class-name))
  `(list ,@(loop for (key form . more) on initargs by #'cddr
                 do (unless (symbolp key)
                      (%simple-program-error "The default initarg ~S of ~S is not a symbol." key class-name))
                    (when (slot-option-values more key)
                      (%simple-program-error "The class ~S has the default initarg ~S twice." class-name key))
                 collect `(list ',key ',form ,(initfunction-form form)))))

(defun class-option-forms (class-name options standard-p)
  "Return forms for the arguments of ENSURE-CLASS that the class OPTIONS stand for."
  (loop for (option . more) on options
        for (key . values) = option
        do (when (assoc key more)
             (%simple-program-error "The class ~S has the option ~S twice." class-name key))
           (unless (case key
                     (:default-initargs t)
                     (:documentation (typep values '(cons string null)))
                     (:metaclass (typep values '(cons symbol null)))
                     (t (not standard-p)))
             (%simple-program-error "~S is not a valid option of the class ~S." option class-name))
        append (case key
                 (:default-initargs '())
                 ((:documentation :metaclass) `(,key ',(first values)))
                 (t `(',key ',values)))))

(defmacro defclass (name superclasses slots &rest options &environment environment)
  "Define or redefine the class NAME, with the given direct SUPERCLASSES and SLOTS."
  (unless (and name (symbolp name))
    (%simple-program-error "The name of a class is ~S; expected a symbol other than NIL." name))
  (unless (and (%proper-list-p superclasses) (every (lambda (name) (and name (symbolp name))) superclasses))
    (%simple-program-error "The superclasses of ~S are ~S; expected a list of names." name superclasses))
  (unless (%proper-list-p slots)
    (%simple-program-error "The slots of ~S are ~S; expected a list." name slots))
  (dolist (option options)
    (unless (typep option '(cons symbol))
      (%simple-program-error "~S is not a valid option of the class ~S." option name)))
  (loop for (slot-name . more) on (mapcar (lambda (slot) (if (consp slot) (first slot) slot)) slots)
        when (and (typep slot-name '(or keyword boolean)) (notany #'condition-type-p superclasses))
          do (%simple-program-error "The class ~S has the slot ~S; expected a name that a variable can have."
                                    name slot-name)
        when (member slot-name more)
          do (%simple-program-error "The class ~S has the slot ~S twice." name slot-name))
  (let ((standard-p (not (assoc :metaclass options)))
        (slot-forms '())
        (accessors '()))
    (dolist (slot slots)
      (multiple-value-bind (form names) (slot-specification-form name slot standard-p)
        (push form slot-forms)
        (setf accessors (revappend names accessors))))
    `(progn
       (eval-when (:compile-toplevel)
         ,@(loop for (accessor count) in (nreverse accessors)
                 collect `(%note-accessor ',accessor ,count)))
       (ensure-class ',name
                     :direct-superclasses ',superclasses
                     :direct-slots (list ,@(nreverse slot-forms))
                     :direct-default-initargs ,(default-initargs-form name (rest (assoc :default-initargs options)))
                     ,@(when (safe-code-p '() environment) '('%safe-p t))
                     ,@(class-option-forms name options standard-p)))))
