;;;; Objects: the checks that the metaobject protocol asks for when a program makes a slot definition or a method.

(in-package "FUNCL-INTERNALS")

(defun check-metaobject-initarg (kind key value valid-p expected)
  (unless valid-p
    (%simple-program-error "A ~A was given ~S ~S; expected ~A." kind key value expected)))

(defun list-of-p (predicate object)
  (and (%proper-list-p object) (every predicate object)))

(defun check-slot-initargs (&key (name nil name-p) initargs (allocation :instance) documentation
                              (initform nil initform-p) initfunction
                            &allow-other-keys)
  (flet ((check (key value valid-p expected)
           (check-metaobject-initarg "slot definition" key value valid-p expected)))
    (unless name-p
      (%simple-program-error "A slot definition needs a :NAME."))
    (check :name name (symbolp name) "a symbol")
    (check :initargs initargs (list-of-p #'symbolp initargs) "a list of symbols")
    (check :allocation allocation (symbolp allocation) "a symbol")
    (check :documentation documentation (typep documentation '(or string null)) "a string")
    (check :initform initform (or initfunction (null initform)) "an :INITFUNCTION with it")
    (check :initfunction initfunction (or initform-p (null initfunction)) "an :INITFORM with it")))

(defun check-method-initargs (&key qualifiers (lambda-list nil lambda-list-p) specializers function documentation
                              &allow-other-keys)
  (declare (ignore lambda-list))
  (flet ((check (key value valid-p expected)
           (check-metaobject-initarg "method" key value valid-p expected)))
    (unless lambda-list-p
      (%simple-program-error "A method needs a :LAMBDA-LIST."))
    (check :qualifiers qualifiers (list-of-p (lambda (qualifier) (not (listp qualifier))) qualifiers)
           "a list of objects that are not lists")
    (check :specializers specializers (%proper-list-p specializers) "a list of specializers")
    (check :function function (functionp function) "a function")
    (check :documentation documentation (typep documentation '(or string null)) "a string")))

(defmethod initialize-instance :before ((slot standard-slot-definition) &rest initargs)
  (apply #'check-slot-initargs initargs))

(defmethod initialize-instance :before ((method standard-method) &rest initargs)
  (apply #'check-method-initargs initargs))
