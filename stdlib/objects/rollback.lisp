;;;; Objects: taking back a definition that an error, a method or an interrupt leaves in mid-course.
;;;;
;;;; The protocol runs the program's methods at every step of a definition, so it cannot put interrupts off. Instead it
;;;; first remembers the classes and generic functions that it will change. Putting them back calls no method.

(in-package "FUNCL-INTERNALS")

(defstruct (attempt (:constructor make-attempt (subject)) (:copier nil) (:predicate nil))
  "A definition that is under way."
  (subject nil :read-only t)
  (undoers '() :type list))             ; Functions, latest first.

(defvar *attempt* nil "The innermost definition that this thread is making.")

(defun-exclusive call-with-rollback (subject function)
  (let ((outer *attempt*)
        (attempt (make-attempt subject))
        (complete nil))
    (without-interrupts
      (unwind-protect (multiple-value-prog1 (let ((*attempt* attempt))
                                              (with-local-interrupts (funcall function)))
                        (setf complete t))
        (cond ((not complete)
               (mapc #'funcall (attempt-undoers attempt)))
              ((and subject outer (eq subject (attempt-subject outer)))
               (setf (attempt-undoers outer) (append (attempt-undoers attempt) (attempt-undoers outer)))))
        (%forget-type-facts)))))

(defmacro with-rollback ((&optional subject) &body body)
  "Run BODY under the definition lock. If it does not return, run what it has given to ON-ROLLBACK. If it does, its
work is final, unless the enclosing WITH-ROLLBACK has the same SUBJECT and takes it over."
  `(call-with-rollback ,subject (lambda () ,@body)))

(defmacro on-rollback (&body body)
  "Have BODY run, without interrupts, if the present definition fails. It comes before the change that it undoes."
  `(push (lambda () ,@body) (attempt-undoers *attempt*)))

;;; Classes

(defun class-subject (class)
  "Return the subject of the attempts that define CLASS."
  (or (%class-name class) class))

(defun restore-class (class snapshot)
  "Give CLASS the definition that SNAPSHOT has. What other metaobjects have recorded in it since stays."
  (setf (%class-direct-subclasses snapshot) (%class-direct-subclasses class)
        (%specializer-direct-methods snapshot) (%specializer-direct-methods class)
        (%metaobject-dependents snapshot) (%metaobject-dependents class)
        (%class-constructors snapshot) (%class-constructors class))
  (dolist (superclass (set-difference (%class-direct-superclasses class) (%class-direct-superclasses snapshot)))
    (%remove-direct-subclass superclass class))
  (dolist (superclass (%class-direct-superclasses snapshot))
    (%add-direct-subclass superclass class))
  (retire-wrapper class)
  (restore-instance class snapshot))

(defun remember-class (class)
  "Have a rollback put back CLASS, and what its wrapper says of its instances."
  (let ((snapshot (snapshot-instance class))
        (wrapper (%class-wrapper class)))
    (when wrapper
      (let ((entries (wrapper-entries wrapper))
            (precedence (wrapper-precedence wrapper))
            (obsolete-p (wrapper-obsolete-p wrapper)))
        (on-rollback
          (setf (wrapper-entries wrapper) entries
                (wrapper-precedence wrapper) precedence
                (wrapper-obsolete-p wrapper) obsolete-p))))
    (on-rollback (restore-class class snapshot))))

(defun remember-class-and-subclasses (class)
  (mapc #'remember-class (class-and-subclasses class))
  ;; A method may define a subclass meanwhile, which then has to inherit again.
  (on-rollback
    (dolist (subclass (class-and-subclasses class))
      (unfinalize-class subclass)
      (retire-wrapper subclass))))

(defun remember-class-name (name)
  "Have a rollback put back what NAME means as a type."
  (let ((class (%info name :class))
        (structure (%info name :structure))
        (expander (%info name :deftype)))
    (on-rollback
      (setf (%info name :class) class
            (%info name :structure) structure
            (%info name :deftype) expander)
      (reset-initialization-caches))))

;;; Generic functions

(defun withdraw-methods (generic-function kept)
  "Make the methods of GENERIC-FUNCTION, other than those KEPT, unknown to their specializers and free to be added."
  (dolist (method (set-difference (%generic-function-methods generic-function) kept))
    (setf (%method-generic-function method) nil)
    (dolist (specializer (%method-specializers method))
      (%remove-direct-method specializer method))))

(defun restore-generic-function (generic-function snapshot)
  (let ((methods (%generic-function-methods snapshot)))
    (withdraw-methods generic-function methods)
    (dolist (method methods)
      (setf (%method-generic-function method) generic-function)
      (dolist (specializer (%method-specializers method))
        (pushnew method (%specializer-direct-methods specializer)))))
  (setf (%metaobject-dependents snapshot) (%metaobject-dependents generic-function)
        (%generic-function-offered-table snapshot) (%generic-function-offered-table generic-function))
  (restore-instance generic-function snapshot)
  (reset-protocol-caches generic-function)
  (postpone-dispatch generic-function))

(defun remember-generic-function (generic-function)
  "Have a rollback put back GENERIC-FUNCTION and its methods."
  (when (instance-of-p generic-function 'standard-generic-function)
    (let ((snapshot (snapshot-instance generic-function)))
      (on-rollback (restore-generic-function generic-function snapshot)))))

(defun remember-generic-function-name (name)
  "Have a rollback put back the generic function called NAME, or undefine NAME if there is none yet."
  (let ((generic-function (existing-generic-function name)))
    (if generic-function
        (remember-generic-function generic-function)
        (on-rollback
          (let ((function (and (fboundp name) (fdefinition name))))
            (when (instance-of-p function 'standard-generic-function)
              (withdraw-methods function '())
              (fmakunbound name)))))))
