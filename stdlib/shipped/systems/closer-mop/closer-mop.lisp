;;;; The interface of closer-mop: FUNCL-MOP, the standard's names for metaobjects, and a few utilities.

(macrolet ((define-package (name (&rest sources) &rest options)
             "Define a package that uses SOURCES, and exports what they do."
             `(defpackage ,name
                ,@options
                (:use ,@sources)
                (:export ,@(loop for source in sources
                                 append (sort (loop for symbol being the external-symbols of source
                                                    collect (symbol-name symbol))
                                              #'string<))))))
  (define-package "CLOSER-MOP" ("FUNCL-MOP")
    (:nicknames "C2MOP")
    (:use "COMMON-LISP")
    (:export "BUILT-IN-CLASS" "CLASS" "DEFCLASS" "DEFGENERIC" "DEFINE-METHOD-COMBINATION" "DEFMETHOD"
             "ENSURE-GENERIC-FUNCTION" "GENERIC-FUNCTION" "METHOD" "METHOD-COMBINATION" "STANDARD-CLASS"
             "STANDARD-GENERIC-FUNCTION" "STANDARD-METHOD" "STANDARD-OBJECT" "SUBTYPEP" "TYPEP")
    (:export "CLASSP" "COMPUTE-EFFECTIVE-METHOD-FUNCTION" "ENSURE-FINALIZED" "ENSURE-METHOD" "FIX-SLOT-INITARGS"
             "REQUIRED-ARGS" "SUBCLASSP" "WARN-ON-DEFMETHOD-WITHOUT-GENERIC-FUNCTION"))
  (define-package "CLOSER-COMMON-LISP" ("COMMON-LISP" "CLOSER-MOP")
    (:nicknames "C2CL")))

(defpackage "CLOSER-COMMON-LISP-USER"
  (:nicknames "C2CL-USER")
  (:use "CLOSER-COMMON-LISP"))

(in-package "CLOSER-MOP")

(define-symbol-macro warn-on-defmethod-without-generic-function nil)

(defun classp (object)
  "Return true if OBJECT is a class."
  (typep object 'class))

(defun ensure-finalized (class &optional (error-p t))
  "Return CLASS, with its inheritance finalized. If it is no class, that is an error only if ERROR-P is true."
  (cond ((not (classp class)) (when error-p (error 'type-error :datum class :expected-type 'class)))
        ((not (class-finalized-p class)) (finalize-inheritance class)))
  class)

(defun subclassp (class superclass)
  "Return true if CLASS is or inherits from SUPERCLASS. Each is a class or its name, and need not be finalized."
  (flet ((designated-class (designator)
           (if (symbolp designator) (find-class designator) designator)))
    (or (eq (designated-class class) (designated-class superclass))
        (some (lambda (parent) (subclassp parent superclass))
              (class-direct-superclasses (designated-class class))))))

(defun required-args (lambda-list &optional (key #'identity))
  "Return what KEY makes of each required parameter of LAMBDA-LIST."
  (mapcar key (ldiff lambda-list (member-if (lambda (word) (member word lambda-list-keywords)) lambda-list))))

(defun fix-slot-initargs (initargs)
  "Return INITARGS, in which DEFCLASS has already gathered the values of a repeated option into a list."
  initargs)

(defun ensure-method (generic-function lambda-expression
                      &key (method-class (generic-function-method-class generic-function)) qualifiers
                        (lambda-list (second lambda-expression))
                        (specializers (required-args lambda-list (constantly (find-class t)))))
  "Add to GENERIC-FUNCTION a method whose parameters and body are those of LAMBDA-EXPRESSION, and return it."
  (let ((prototype (class-prototype (ensure-finalized method-class))))
    (destructuring-bind (function &optional initargs)
        (multiple-value-list (make-method-lambda generic-function prototype lambda-expression nil))
      (let ((method (apply #'make-instance method-class :function (coerce function 'function) :qualifiers qualifiers
                                                        :lambda-list lambda-list :specializers specializers
                           initargs)))
        (add-method generic-function method)
        method))))

(defgeneric compute-effective-method-function (generic-function effective-method options)
  (:documentation "Return a function that runs the form EFFECTIVE-METHOD on the arguments of a call.")
  (:method ((generic-function generic-function) effective-method options)
    (when options
      (error "The effective method of ~S has the options ~S; expected none." generic-function options))
    (funcl-internals::effective-method-closure effective-method nil)))
