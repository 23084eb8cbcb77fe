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

(defun local-slot-names (object)
  (loop for entry in (wrapper-entries (current-wrapper object))
        unless (consp (slot-entry-location entry))
          collect (slot-entry-name entry)))

(defun make-load-form-saving-slots (object &key (slot-names '() slot-names-p) environment)
  "Return a form that allocates an object of the class of OBJECT, and one that restores its slots SLOT-NAMES.
By default those are its local slots."
  (declare (ignore environment) (type list slot-names))
  (let ((names '()) (values '()) (unbound-names '()))
    (flet ((save (name value)
             (push name names)
             (push value values)))
      (if (and (%structure-instance-p object) (not slot-names-p))
          (dolist (slot (structure-description-slots (%layout-descriptor (%instance-layout object))))
            (save (slot-description-name slot) (%structure-slot-value object slot)))
          (dolist (name (if slot-names-p slot-names (local-slot-names object)))
            (if (slot-boundp object name)
                (save name (slot-value object name))
                (push name unbound-names)))))
    (values `(allocate-instance ,(make-load-form (class-of object)))
            `(%restore-slots ',object ',(nreverse names) ',(nreverse values) ',(nreverse unbound-names)))))
