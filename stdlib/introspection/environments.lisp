;;;; What macros can learn of an environment, as section 8.5 of "Common Lisp the Language", 2nd edition, has it.
;;;; docs/library.md describes the entries of an environment.

(in-package "FUNCL-INTERNALS")

(defun %run-declaration-handlers (environment)
  "Return ENVIRONMENT with what handlers make of the declarations in its first entry."
  (reduce (lambda (environment specifier) (%declared-information specifier environment))
          (cddr (first environment)) :initial-value environment))

(defun %define-declaration (name handler)
  (declare (type symbol name) (type function handler))
  (%proclaim-declaration name)
  (setf (%info name :declaration) handler)
  name)

(defmacro define-declaration (name lambda-list &body body)
  "Define what the declaration NAME means. BODY gets a specifier and an environment. It returns :VARIABLE or :FUNCTION
and a list of (name key value), or :DECLARE and a (key . value) for DECLARATION-INFORMATION."
  (%at-all-times `(%define-declaration ',name (lambda ,lambda-list ,@body))))

;;; Variables and functions

(defun specifier-facts (specifier namespace name)
  "Return what the standard declaration SPECIFIER says of NAME, a :VARIABLE or a :FUNCTION, as an association list."
  (destructuring-bind (&optional identifier &rest arguments) specifier
    (flet ((fact (names key value)
             (and (member name names :test #'equal) (list (cons key value)))))
      (if (eq namespace :variable)
          (case identifier
            ((special ignore dynamic-extent) (fact arguments identifier t))
            (type (fact (rest arguments) 'type (first arguments)))
            (t (and (%defined-type-p identifier) (fact arguments 'type identifier))))
          (case identifier
            ((inline notinline) (fact arguments 'inline identifier))
            (ftype (fact (rest arguments) 'ftype (first arguments)))
            (dynamic-extent (fact (mapcar #'second (remove-if-not #'consp arguments)) identifier t)))))))

(defun entry-facts (entry namespace name)
  (destructuring-bind (kind subject . data) entry
    (cond ((or (eq kind 'declare) (and (eq kind :variable) (eq namespace kind) (eq subject name)))
           (loop for specifier in (reverse data) append (specifier-facts specifier namespace name)))
          ((and (eq kind :information) (eq (first data) namespace))
           (loop for (other key value) in (rest data)
                 when (equal other name)
                   collect (cons key value))))))

(defun find-binding (name namespace kinds environment)
  "Return the innermost entry of one of KINDS for NAME or NIL, and the facts that are declared of NAME inside it."
  (loop for entry in environment
        append (entry-facts entry namespace name) into facts
        when (and (member (first entry) kinds) (equal (second entry) name))
          return (values entry facts)
        finally (return (values nil facts))))

(defun proclaimed-facts (name namespace &rest keys-and-values)
  (append (loop for (key value) on keys-and-values by #'cddr
                when value collect (cons key value))
          (nth-value 1 (find-binding name namespace '() *proclaimed-information*))))

(defun merge-facts (facts type-key)
  "Return FACTS with one entry for each key: the first, or for TYPE-KEY the intersection of them all."
  (let ((types (remove-duplicates (loop for (key . value) in facts when (eq key type-key) collect value)
                                  :test #'equal)))
    (loop for (key . value) in (remove-duplicates facts :key #'car :from-end t)
          unless (eq key 'special)
            collect (cons key (if (and (eq key type-key) (rest types)) `(and ,@types) value)))))

(defun variable-information (name &optional environment)
  "Return whether NAME is :LEXICAL, :SPECIAL, :GLOBAL, a :SYMBOL-MACRO, a :CONSTANT or NIL for unknown; whether it is
bound locally; and an association list of what is declared of it, such as its TYPE."
  (declare (type symbol name) (type list environment))
  (multiple-value-bind (entry facts) (find-binding name :variable '(:variable :symbol-macro) environment)
    (let ((kind (cond ((eq (first entry) :symbol-macro) :symbol-macro)
                      ((%info name :global) :global)
                      ((or (%special-variable-p name) (assoc 'special (entry-facts (or entry '(t t)) :variable name)))
                       :special)
                      (entry :lexical)
                      ((constantp name) :constant)
                      ((%info name :symbol-macro) :symbol-macro))))
      (values kind
              (and entry (not (eq kind :special)))
              (merge-facts (append facts (and (or (null entry) (eq kind :special))
                                              (proclaimed-facts name :variable 'type (%info name :type))))
                           'type)))))

(defun spelled-out-function-type (type)
  "Return TYPE with its result as a VALUES type, which is the one form that callers written for SBCL take apart."
  (if (typep type '(cons (eql function) (cons t (cons (not (or (eql *) (cons (eql values)))) null))))
      `(function ,(second type) (values &optional ,(third type) &rest t))
      type))

(defun function-information (name &optional environment)
  "Return whether NAME is a :FUNCTION, a :MACRO, a :SPECIAL-FORM or NIL for unknown; whether it is defined locally;
and an association list of what is declared of it, such as its FTYPE and whether it is INLINE."
  (declare (type list environment))
  (multiple-value-bind (entry facts) (find-binding name :function '(:function :macro) environment)
    (let* ((record (%function-record name))
           (inline (case (%info record :inline) (:inline 'inline) (:notinline 'notinline))))
      (values (cond (entry (first entry))
                    ((special-operator-p record) :special-form)
                    ((%global-macro-p record) :macro)
                    ((or (fboundp name) (%info record :ftype)
                         (and (listp *unit-definitions*)
                              (member (cons :function name) *unit-definitions* :test #'equal)))
                     :function))
              (and entry t)
              (merge-facts (loop for (key . value)
                                   in (append facts (and (null entry) (proclaimed-facts name :function 'inline inline
                                                                                        'ftype (%info record :ftype))))
                                 collect (cons key (if (eq key 'ftype) (spelled-out-function-type value) value)))
                           'ftype)))))

(defun enclosing-function-names (environment)
  "Return the names of the functions whose bodies ENVIRONMENT is in, innermost first, as backtraces show them."
  (declare (type list environment))
  (loop for (kind nil . name) in environment
        when (eq kind '%named-lambda)
          collect name))

;;; Other declarations

(defun declaration-information (name &optional environment)
  "Return what holds of the declaration NAME: for OPTIMIZE a (quality level) for each quality, for DECLARATION the
names that are proclaimed to be declarations, and for one of DEFINE-DECLARATION the value that its handler gave."
  (declare (type symbol name) (type list environment))
  (case name
    (optimize (loop for (quality . level)
                      in (remove-duplicates (append (%environment-policy environment)
                                                    (loop for quality in '(speed safety space debug compilation-speed)
                                                          collect (cons quality 1)))
                                            :key #'car :from-end t)
                    for (least . most) = (cdr (assoc quality *policy-limits*))
                    when (integerp level)
                      collect (list quality (min (max level (or least 0)) (or most 3)))))
    (declaration (copy-list *declaration-names*))
    (t (loop for (kind nil . data) in (append environment *proclaimed-information*)
             when (and (eq kind :information) (eq (first data) :declare) (eq (second data) name))
               return (cddr data)
             finally (unless (functionp (%info name :declaration))
                       (error "~S is not a declaration that DEFINE-DECLARATION has defined." name))))))

;;; Making environments

(defun augment-environment (environment &key variable symbol-macro function macro declare)
  "Return ENVIRONMENT with lists of names of VARIABLEs and of FUNCTIONs, of (name expansion) for SYMBOL-MACRO, of
(name expander) for MACRO, and of specifiers to DECLARE."
  (declare (type list environment variable symbol-macro function macro declare))
  (let* ((specials (loop for (identifier . names) in declare when (eq identifier 'special) append names))
         (bound (append (loop for name in (union variable specials) collect (list* :variable name declare))
                        (loop for (name expansion) in symbol-macro collect (list* :symbol-macro name expansion))
                        (loop for name in function collect (list :function name))
                        (loop for (name expander) in macro collect (list* :macro name expander))
                        environment)))
    (if declare (%run-declaration-handlers (%declaring-environment declare bound)) bound)))

(defun parse-macro (name lambda-list body &optional environment)
  "Return the lambda expression of the expander of such a macro."
  (declare (ignore environment))
  (second (%function-form (%macro-lambda name lambda-list body))))

(defun enclose (lambda-expression &optional environment)
  "Return the function of LAMBDA-EXPRESSION, which may use the macros and symbol macros of ENVIRONMENT."
  (eval (macroexpand-all `#',lambda-expression environment)))
