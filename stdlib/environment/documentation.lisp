;;;; The environment (chapter 25): documentation strings.
;;;; A string lives with a function's code, with the name that it was defined under, or in a metaobject.

(in-package "FUNCL-INTERNALS")

(defgeneric documentation (object doc-type)
  (:documentation "Return the documentation string of OBJECT, seen as a DOC-TYPE, or NIL.")
  (:argument-precedence-order doc-type object))

(defgeneric (setf documentation) (new-value object doc-type)
  (:documentation "Make NEW-VALUE the documentation string of OBJECT, seen as a DOC-TYPE.")
  (:argument-precedence-order doc-type object new-value))

(defmacro define-documentation ((object &rest classes) (&rest doc-types) place)
  "Define methods that read and write PLACE, for an OBJECT of each of CLASSES and each of DOC-TYPES."
  `(progn
     ,@(loop for class in classes
             append (loop for doc-type in doc-types
                          for parameters = `((,object ,class) (doc-type (eql ',doc-type)))
                          collect `(defmethod documentation ,parameters
                                     (values ,place))
                          collect `(defmethod (setf documentation) (new-value ,@parameters)
                                     (setf ,place (the (or null string) new-value)))))))

(defvar *other-documentation* (make-hash-table :test 'equal :synchronized t)
  "The strings that have no other home, by (object . doc-type).")

(defmethod documentation (object doc-type)
  (values (gethash (cons object doc-type) *other-documentation*)))

(defmethod (setf documentation) (new-value object doc-type)
  (setf (gethash (cons object doc-type) *other-documentation*) (the (or null string) new-value)))

(defmacro define-documentation-home (name (object) &body clauses)
  "Define NAME and its SETF function. Each clause is (test place), and the first whose test is true applies."
  `(progn
     (defun ,name (,object)
       (cond ,@clauses))
     (defun (setf ,name) (new-value ,object)
       (cond ,@(loop for (test place) in clauses
                     collect `(,test (setf ,place new-value)))))))

;;; Functions

(defun global-operator (name)
  "Return the macro function or the function that NAME has globally, or NIL."
  (let* ((record (%function-record name))
         (function (%symbol-function record)))
    (if (eq function (%unbound))
        (%info record :macro)
        function)))

(defun operator-name (function)
  "Return the name under which FUNCTION was defined, if it is still the global definition of that name."
  (let* ((label (%function-name function))
         (name (if (typep label '(cons (eql macro-function))) (second label) label)))
    (and (%function-name-p name) (eq (global-operator name) function) name)))

(defun function-documentation (function)
  (multiple-value-bind (replacement replaced-p) (gethash (cons function t) *other-documentation*)
    (cond ((%generic-function-p function) (%metaobject-documentation function))
          (replaced-p replacement)
          ((carried-documentation function))
          ((operator-name function) (%info (%function-record (operator-name function)) :function-documentation)))))

(defun (setf function-documentation) (new-value function)
  (let ((name (operator-name function)))
    (when name
      (setf (%info (%function-record name) :function-documentation) nil)))
  (if (%generic-function-p function)
      (setf (%metaobject-documentation function) new-value)
      (setf (gethash (cons function t) *other-documentation*) new-value)))

(defun untraced-operator (name)
  (untraced-function (global-operator name)))

(defun function-name-documentation (name)
  "A name has a string of its own only where its function has none for it."
  (let ((operator (untraced-operator name)))
    (or (and (not (%generic-function-p operator)) (%info (%function-record name) :function-documentation))
        (and (functionp operator) (function-documentation operator)))))

(defun (setf function-name-documentation) (new-value name)
  (let ((operator (untraced-operator name)))
    (if (or (%generic-function-p operator)
            (and (functionp operator)
                 (member (%function-name operator) `(,name (macro-function ,name)) :test #'equal)))
        (setf (%info (%function-record name) :function-documentation) nil
              (function-documentation operator) new-value)
        (setf (%info (%function-record name) :function-documentation) new-value))))

(define-documentation (function function) (t function) (function-documentation function))
(define-documentation (name symbol list) (function) (function-name-documentation name))
(define-documentation (name symbol list) (compiler-macro)
  (%info (%function-record name) :compiler-macro-documentation))
(define-documentation (name symbol) (setf) (%info name :setf-documentation))

;;; Types

(define-documentation-home type-name-documentation (name)
  ((%find-structure-description name) (%info name :structure-documentation))
  ((find-class name nil) (%metaobject-documentation (find-class name)))
  (t (%info name :type-documentation)))

(define-documentation-home class-documentation (class)
  ((and (typep class 'structure-class) (%find-structure-description (class-name class)))
   (%info (class-name class) :structure-documentation))
  (t (%metaobject-documentation class)))

(define-documentation (name symbol) (type) (type-name-documentation name))
(define-documentation (name symbol) (structure) (%info name :structure-documentation))
(define-documentation (class class standard-class structure-class) (t type) (class-documentation class))

;;; The rest

(define-documentation (name symbol) (variable) (%info name :variable-documentation))
(define-documentation (name symbol) (method-combination) (%info name :method-combination-documentation))
(define-documentation (package package) (t) (%package-documentation package))
(define-documentation (object standard-method slot-definition) (t) (%metaobject-documentation object))
(define-documentation (object method-combination) (t method-combination) (%metaobject-documentation object))
