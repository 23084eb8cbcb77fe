;;;; Where a name is defined, and who uses it.

(in-package "FUNCL-INTERNALS")

(defun table-position (table key)
  (etypecase table
    (hash-table (values (gethash key table)))
    ((simple-array fixnum (*)) (loop for index from 0 below (length table) by 2
                                     when (= (aref table index) key)
                                       return (aref table (1+ index))))))

(defun recorded-location (kind name)
  "Return the location of the latest definition of NAME as KIND that was in a file, or NIL."
  (loop with key = (definition-key kind name)
        for (hash file in-library-p table) in (%info '%add-definition-table :tables)
        for position = (table-position table key)
        when position
          return (place-location hash file position in-library-p)))

(defun code-location (function)
  (and (functionp function) (listed-location (%function-place (untraced-function function)))))

(defun specializer-designator (specializer)
  (cond ((typep specializer 'eql-specializer) (list 'eql (eql-specializer-object specializer)))
        ((typep specializer 'class) (or (class-name specializer) specializer))
        (t specializer)))

(defun method-name (method)
  "Return (name qualifiers specializers) for METHOD."
  (list (and (method-generic-function method) (generic-function-name (method-generic-function method)))
        (method-qualifiers method)
        (mapcar #'specializer-designator (method-specializers method))))

(defun method-description (method &optional (operator 'defmethod))
  (destructuring-bind (name qualifiers specializers) (method-name method)
    `(,operator ,name ,@qualifiers ,specializers)))

(defun method-code (method)
  (or (and (typep method 'standard-method) (%method-maker method)) (method-function method)))

(defun source-location (object)
  "Return where the function, method, class or package OBJECT is defined, or else its class. It is NIL if not known."
  (typecase object
    (standard-accessor-method (source-location (first (last (method-specializers object)))))
    (method (or (recorded-location :method (method-name object)) (code-location (method-code object))))
    (generic-function (recorded-location :function (generic-function-name object)))
    (function (or (code-location object)
                  (let ((name (%function-name object)))
                    (recorded-location :function (if (typep name '(cons (eql macro-function))) (second name) name)))))
    (class (recorded-location :type (class-name object)))
    (package (recorded-location :package (package-name object)))
    (t (source-location (class-of object)))))

(defun method-definitions (methods)
  (loop for method in methods collect (list (method-description method) (source-location method))))

(defun operator-definitions (name)
  (let ((operator (untraced-operator name))
        (compiler-macro (compiler-macro-function name)))
    (append (cond ((typep operator 'generic-function)
                   (let ((own (source-location operator))
                         (methods (method-definitions (reverse (generic-function-methods operator)))))
                     (if (or own (null methods)) (cons `((defgeneric ,name) ,own) methods) methods)))
                  ((functionp operator)
                   `(((,(if (and (symbolp name) (macro-function name)) 'defmacro 'defun) ,name)
                      ,(or (code-location operator) (recorded-location :function name))))))
            (and compiler-macro `(((define-compiler-macro ,name) ,(recorded-location :compiler-macro name)))))))

(defun type-definer (name)
  (let ((class (find-class name nil)))
    (cond ((null class) (and (%info name :deftype) 'deftype))
          ((typep class 'structure-class) 'defstruct)
          ((subtypep class 'condition) 'define-condition)
          (t 'defclass))))

(defun symbol-definitions (symbol)
  (loop for (definer kind name)
          in `((,(cond ((%info symbol :symbol-macro) 'define-symbol-macro)
                       ((keywordp symbol) nil)
                       ((constantp symbol) 'defconstant)
                       ((%special-variable-p symbol) 'defvar))
                :variable ,symbol)
               (,(type-definer symbol) :type ,symbol)
               (,(and (%info symbol :setf-expander) 'define-setf-expander) :setf ,symbol)
               (,(and (%info symbol :method-combination) 'define-method-combination) :method-combination ,symbol)
               (,(and (find-package symbol) 'defpackage) :package
                ,(and (find-package symbol) (package-name (find-package symbol)))))
        when definer
          collect `((,definer ,symbol) ,(recorded-location kind name))))

(defun find-definitions (name)
  "Return a list of a description, such as (DEFUN AREA), and a location or NIL, for each definition of NAME."
  (declare (type (or symbol (cons (eql setf) (cons symbol null))) name))
  (append (operator-definitions name)
          (and (symbolp name) (append (operator-definitions `(setf ,name)) (symbol-definitions name)))))

;;; Uses

(defun recorded-uses (name kind)
  "Code that has been replaced is found until it is freed."
  (declare (type symbol name))
  (%collect t)
  (loop for (user . place) in (remove-duplicates (%uses-of name kind) :test #'equal :from-end t)
        when user
          collect (list user (listed-location place))))

(defun who-calls (name)
  "Return a list of a function's name and a location or NIL for each call of the function NAME, or reference to it."
  (declare (type (or symbol (cons (eql setf) (cons symbol null))) name))
  (if (consp name) (recorded-uses (second name) :calls-setf) (recorded-uses name :calls)))

(defun who-references (name)
  "Like WHO-CALLS, for reading the global variable NAME."
  (recorded-uses name :references))

(defun who-binds (name)
  "Like WHO-CALLS, for binding the special variable NAME."
  (recorded-uses name :binds))

(defun who-sets (name)
  "Like WHO-CALLS, for assigning the global variable NAME."
  (recorded-uses name :sets))

(defun who-macroexpands (name)
  "Like WHO-CALLS, for the macro NAME."
  (recorded-uses name :expands))

(defun who-specializes (name)
  "Like FIND-DEFINITIONS, for the methods that specialize on the class NAME."
  (let ((class (find-class name nil)))
    (and class (method-definitions (reverse (specializer-direct-methods class))))))

(defun callee-names (function)
  "Return the names of the program's global functions that FUNCTION calls, or that its methods do."
  (let ((function (untraced-function function)))
    (loop for record in (remove-duplicates (if (typep function 'generic-function)
                                               (loop for method in (generic-function-methods function)
                                                     append (%callees (method-code method)))
                                               (%callees function))
                                           :from-end t)
          collect (%record-name record))))
