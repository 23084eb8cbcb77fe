;;;; Objects (sections 4.3.6 and 7.1 to 7.3): creating instances, filling their slots, and changing their shape.

(in-package "FUNCL-INTERNALS")

(defun %allocate-standard-instance (class)
  (let ((wrapper (%class-wrapper class)))
    (if (instance-of-p class 'funcallable-standard-class)
        (make-blank-funcallable wrapper)
        (make-blank-instance wrapper))))

(defun check-keyword-pairs (arguments)
  (loop for tail on arguments by #'cddr
        do (cond ((null (rest tail)) (%odd-keywords-error))
                 ((not (symbolp (first tail))) (%unknown-keyword-error (first tail))))))

(defun find-initarg (entry initargs)
  "Return the tail of INITARGS that starts with the first initarg for the slot ENTRY, or NIL."
  (let ((names (slot-entry-initargs entry)))
    (when names
      (loop for tail on initargs by #'cddr
            when (member (first tail) names :test #'eq)
              return tail))))

(defun %shared-initialize (instance slot-names initargs)
  (declare (type (or list (eql t)) slot-names))
  (check-keyword-pairs initargs)
  (dolist (entry (wrapper-entries (current-wrapper instance)) instance)
    (let ((supplied (find-initarg entry initargs))
          (initfunction (slot-entry-initfunction entry)))
      (cond (supplied
             (setf (entry-value instance entry) (second supplied)))
            ((and initfunction
                  (or (eq slot-names t) (member (slot-entry-name entry) slot-names :test #'eq))
                  (not (entry-boundp instance entry)))
             (setf (entry-value instance entry) (funcall initfunction)))))))

;;; The validity of initargs (section 7.1.2)

(defun applicable-keywords (calls)
  "Return the keywords that the methods for CALLS accept, or T for all. A call is (function-name . arguments)."
  (accepted-keywords (loop for (name . arguments) in calls
                           append (mapcar #'%method-signature
                                          (%compute-applicable-methods (fdefinition name) arguments)))))

(defun invalid-initargs (wrapper initargs operation list-calls)
  "Return the keys in INITARGS that neither a slot of WRAPPER nor a method accepts.
LIST-CALLS returns the calls whose methods count. The wrapper remembers their keywords under OPERATION."
  (flet ((rejected (keys accepted)
           (if (eq accepted t)
               '()
               (remove-if (lambda (key) (member key accepted :test #'eq)) keys))))
    (let ((keys (loop for key in initargs by #'cddr
                      unless (or (eq key :allow-other-keys)
                                 (loop for entry in (wrapper-entries wrapper)
                                         thereis (member key (slot-entry-initargs entry) :test #'eq)))
                        collect key)))
      (when (and keys
                 (not (getf initargs :allow-other-keys))
                 (rejected keys (getf (wrapper-method-keywords wrapper) operation)))
        (let ((calls (funcall list-calls)))
          (with-definition-lock
            (when (notany (lambda (call) (has-eql-methods-p (fdefinition (first call)))) calls)
              (unless (wrapper-method-keywords wrapper)
                (push (lambda () (setf (wrapper-method-keywords wrapper) '())) *initialization-cache-resets*))
              (setf (getf (wrapper-method-keywords wrapper) operation) (applicable-keywords calls))))
          (rejected keys (applicable-keywords calls)))))))

(defun check-initargs (wrapper initargs operation list-calls)
  (check-keyword-pairs initargs)
  (let ((invalid (invalid-initargs wrapper initargs operation list-calls)))
    ;; A slip in the initargs of a condition must not hide the error that it reports.
    (when (and invalid (not (%subclassp (wrapper-class wrapper) (find-class 'condition))))
      (%simple-program-error "~S is not a valid initialization argument for ~S."
                             (first invalid) (wrapper-class wrapper)))))

(defun creation-calls (class)
  "Return the calls that make an instance of CLASS, with a blank instance in place of the new one."
  (let ((instance (%allocate-standard-instance class)))
    `((make-instance ,class) (allocate-instance ,class)
      (initialize-instance ,instance) (shared-initialize ,instance t))))

(defun missing-default-initargs (class initargs)
  "Return the (key form function) defaults of CLASS whose keys are not in INITARGS."
  (loop for default in (%class-default-initargs class)
        unless (loop for key in initargs by #'cddr thereis (eq key (first default)))
          collect default))

(defun allocate-and-initialize (class initargs)
  (let ((instance (apply #'allocate-instance class initargs)))
    (apply #'initialize-instance instance initargs)
    instance))

(defun append-default-initargs (initargs defaults)
  (if defaults
      (append initargs (loop for (key nil function) in defaults collect key collect (funcall function)))
      initargs))

(defun make-standard-instance (class initargs)
  (let ((wrapper (finalized-wrapper class))
        (initargs (append-default-initargs initargs (missing-default-initargs class initargs))))
    (check-initargs wrapper initargs 'make-instance (lambda () (creation-calls class)))
    (allocate-and-initialize class initargs)))

;;; Changes of shape

(defmacro with-restored-shape ((instance snapshot) &body body)
  "Run BODY. If it does not return, give INSTANCE the class and the slots of SNAPSHOT again."
  (with-gensyms (complete)
    `(let ((,complete nil))
       (unwind-protect (progn ,@body (setf ,complete t))
         (unless ,complete
           (restore-instance ,instance ,snapshot))))))

(defun added-slot-names (old-wrapper new-wrapper)
  (loop for entry in (wrapper-entries new-wrapper)
        when (and (not (consp (slot-entry-location entry)))
                  (not (find-slot-entry old-wrapper (slot-entry-name entry))))
          collect (slot-entry-name entry)))

(defun update-obsolete-instance (instance old-wrapper)
  "Give INSTANCE the slots that its class now has, as section 4.3.6 says."
  (let ((wrapper (finalized-wrapper (wrapper-class old-wrapper)))
        (previous (snapshot-instance instance))
        (discarded '())
        (values '()))
    (reshape-instance instance wrapper)
    (dolist (old (wrapper-entries old-wrapper))
      (when (slot-entry-location old)
        (let* ((name (slot-entry-name old))
               (new (find-slot-entry wrapper name))
               (value (location-contents previous (slot-entry-location old))))
          (cond ((and new (local-slot-p new))
                 (setf (standard-instance-access instance (slot-entry-location new)) value))
                ((local-slot-p old)
                 (push name discarded)
                 (unless (eq value (%unbound))
                   (setf values (list* value name values))))))))
    (with-restored-shape (instance previous)
      (update-instance-for-redefined-class instance (added-slot-names old-wrapper wrapper)
                                           (nreverse discarded) (nreverse values)))))

(defun %change-class (instance class initargs)
  (let ((old-wrapper (current-wrapper instance))
        (wrapper (finalized-wrapper class)))
    (unless (eq (functionp instance) (eq (%class-kind class) :funcallable))
      (error "~S cannot become an instance of ~S, because only one of them is funcallable." instance class))
    (let ((previous (snapshot-instance instance)))
      (with-restored-shape (instance previous)
        (reshape-instance instance wrapper)
        (dolist (new (wrapper-entries wrapper))
          (let ((old (find-slot-entry old-wrapper (slot-entry-name new))))
            (when (and old (not (consp (slot-entry-location new))) (entry-boundp previous old))
              (setf (entry-value instance new) (entry-value previous old)))))
        (apply #'update-instance-for-different-class previous instance initargs)))
    instance))
