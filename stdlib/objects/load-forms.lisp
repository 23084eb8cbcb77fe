;;;; Objects (section 3.2.4.4): forms that rebuild an object when a compiled file is loaded.

(in-package "FUNCL-INTERNALS")

(defun missing-load-form-error (object)
  (error "~S cannot be a literal in a compiled file, because its class has no method on MAKE-LOAD-FORM." object))

(defgeneric make-load-form (object &optional environment)
  (:documentation "Return a form that creates an object like OBJECT, and perhaps one that initializes it.")
  (:method ((object standard-object) &optional environment)
    (declare (ignore environment))
    (missing-load-form-error object))
  (:method ((object structure-object) &optional environment)
    (declare (ignore environment))
    (missing-load-form-error object))
  (:method ((class class) &optional environment)
    (declare (ignore environment))
    `(find-class ',(or (%class-proper-name class)
                       (error "~S cannot be a literal in a compiled file, because it has no proper name." class))))
  (:method ((specializer eql-specializer) &optional environment)
    (declare (ignore environment))
    `(intern-eql-specializer ',(eql-specializer-object specializer))))

(defun %restore-slots (object names values unbound-names)
  "Give the slots NAMES of OBJECT their VALUES, and make the slots UNBOUND-NAMES unbound."
  (loop for name in names
        for value in values
        do (setf (slot-value object name) value))
  (dolist (name unbound-names object)
    (slot-makunbound object name)))

(defun make-load-form-saving-slots (object &key (slot-names '() slot-names-p) environment)
  "Return a form that allocates an object of the class of OBJECT, and one that restores its slots SLOT-NAMES.
By default those are its local slots."
  (declare (ignore environment) (type list slot-names))
  (let* ((names (if slot-names-p
                    slot-names
                    (loop for entry in (wrapper-entries (current-wrapper object))
                          unless (consp (slot-entry-location entry))
                            collect (slot-entry-name entry))))
         (bound (remove-if-not (lambda (name) (slot-boundp object name)) names)))
    (values `(allocate-instance ,(make-load-form (class-of object)))
            `(%restore-slots ',object ',bound
                             (list ,@(loop for name in bound collect `',(slot-value object name)))
                             ',(remove-if (lambda (name) (member name bound)) names)))))
