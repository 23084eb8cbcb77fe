;;;; Objects (section 7.6.6): standard method combination, the operator combinations and
;;;; DEFINE-METHOD-COMBINATION.
;;;;
;;;; The :METHOD-COMBINATION of a name is a function of a generic function, its applicable methods and the
;;;; options, which returns an effective method form.

(in-package "FUNCL-INTERNALS")

(defvar *combining-generic-function* nil
  "The generic function whose methods are being combined.")

(defun method-combination-error (format-control &rest arguments)
  "Signal that the applicable methods cannot be combined."
  (error "The methods of ~S cannot be combined: ~?" *combining-generic-function* format-control arguments))

(defun invalid-method-error (method format-control &rest arguments)
  "Signal that METHOD has no place in the method combination."
  (error "The method ~S is not valid: ~?" method format-control arguments))

(defun-atomic register-method-combination (name documentation function &optional valid-options)
  "VALID-OPTIONS are the lists of options that the combination takes. NIL leaves it to FUNCTION to check them."
  (when (shiftf (%info name :method-combination) function)
    (reset-layout-caches))
  (setf (%info name :method-combination-documentation) documentation
        (%info name :method-combination-options) valid-options)
  name)

(defun %define-method-combination (name documentation function &optional valid-options)
  "Register a program's own combination, whose forms may need the compiler."
  (setf *effective-method-compiler* #'compile-effective-method)
  (register-method-combination name documentation function valid-options))

(defun check-combination-options (name options)
  (let ((valid (%info name :method-combination-options)))
    (unless (or (null valid) (member options valid :test #'equal))
      (%simple-program-error "The method combination ~S has the options ~:S; expected ~{~:S~^ or ~}."
                             name options valid))))

(defvar *standard-method-combination* (make-metaobject 'method-combination :name 'standard))

(defun %find-method-combination (generic-function name options)
  (declare (ignore generic-function) (type symbol name) (type list options))
  (check-combination-options name options)
  (cond ((not (%info name :method-combination))
         (error "There is no method combination called ~S." name))
        ((and (eq name 'standard) (null options))
         *standard-method-combination*)
        (t
         (make-metaobject 'method-combination
                          :name name :options options
                          :documentation (%info name :method-combination-documentation)))))

(defun %compute-effective-method (generic-function combination methods)
  (let ((*combining-generic-function* generic-function))
    (funcall (%info (%method-combination-name combination) :method-combination)
             generic-function methods (%method-combination-options combination))))

;;; Method groups

(defun qualifiers-match-p (pattern qualifiers)
  (cond ((eq pattern '*) t)
        ((or (atom pattern) (null qualifiers)) (and (null pattern) (null qualifiers)))
        (t (and (or (eq (first pattern) '*) (equal (first pattern) (first qualifiers)))
                (qualifiers-match-p (rest pattern) (rest qualifiers))))))

(defun %group-methods (methods selectors)
  "Return a list of METHODS for each of SELECTORS. A method joins the first group whose selector takes it.
A selector is the name of a predicate or a list of qualifier patterns."
  (let ((groups (make-list (length selectors))))
    (dolist (method methods (mapcar #'nreverse groups))
      (let ((qualifiers (if (direct-instance-p method 'standard-method)
                            (%method-qualifiers method)
                            (via-protocol (method-qualifiers method)))))
        (loop for selector in selectors
              for group on groups
              when (if (symbolp selector)
                       (funcall selector qualifiers)
                       (some (lambda (pattern) (qualifiers-match-p pattern qualifiers)) selector))
                return (push method (first group))
              finally (invalid-method-error method "the method combination has no role for the qualifiers ~:S."
                                            qualifiers))))))

(defun %arrange-method-group (name methods order required-p)
  (when (and required-p (null methods))
    (method-combination-error "no ~(~A~) method is applicable." name))
  (case order
    (:most-specific-first methods)
    (:most-specific-last (reverse methods))
    (t (method-combination-error "the order is ~S; expected :MOST-SPECIFIC-FIRST or :MOST-SPECIFIC-LAST."
                                 order))))

(defun %arrange-custom-group (name methods order required-p sole-p)
  "Arrange a method group of the long form. Two methods that nothing orders are an error, unless the combination does
that itself: its ORDER is NIL, or SOLE-P says that this group takes every method."
  (when (and order (not sole-p))
    (loop for (method next) on methods
          for specializers = (%method-specializers method)
          when (and next specializers (equal specializers (%method-specializers next)))
            do (method-combination-error "~S and ~S have the same role and the same specializers." method next)))
  (%arrange-method-group name methods (or order :most-specific-first) required-p))

;;; The standard and the operator combinations

(defun method-calls (methods)
  (mapcar (lambda (method) `(call-method ,method)) methods))

(defun wrap-in-around-methods (form around)
  (if around
      `(call-method ,(first around) (,@(rest around) (make-method ,form)))
      form))

(defun combine-standard-methods (generic-function methods options)
  (declare (ignore generic-function options))
  (destructuring-bind (primary around before after)
      (%group-methods methods '((()) ((:around)) ((:before)) ((:after))))
    (%arrange-method-group 'primary primary :most-specific-first t)
    (let ((form `(call-method ,(first primary) ,(rest primary))))
      (when after
        (setf form `(multiple-value-prog1 ,form ,@(method-calls (reverse after)))))
      (when before
        (setf form `(progn ,@(method-calls before) ,form)))
      (wrap-in-around-methods form around))))

(defparameter *order-options* '(() (:most-specific-first) (:most-specific-last))
  "The options that a combination of the short form takes.")

(defun %operator-combination (name operator identity-p)
  "Return the combining function of the short form of DEFINE-METHOD-COMBINATION."
  (lambda (generic-function methods options)
    (declare (ignore generic-function))
    (destructuring-bind (&optional (order :most-specific-first)) options
      (destructuring-bind (around primary) (%group-methods methods `(((:around)) ((,name))))
        (let ((calls (method-calls (%arrange-method-group 'primary primary order t))))
          (wrap-in-around-methods (if (and identity-p (null (rest calls)))
                                      (first calls)
                                      `(,operator ,@calls))
                                  around))))))

(register-method-combination 'standard nil #'combine-standard-methods '(()))

(dolist (name '(+ and append list max min nconc or progn))
  (register-method-combination name nil (%operator-combination name name (not (eq name 'list))) *order-options*))

;;; The long form

(defun %argument-forms (generic-function count select)
  "Return COUNT forms for the variables of an :ARGUMENTS option. SELECT returns a list of their values, given all
the arguments of a call to GENERIC-FUNCTION, the required ones, the optional ones and the rest."
  (let* ((signature (%generic-function-signature generic-function))
         (required (length (signature-required signature)))
         (positional (signature-positional-count signature)))
    (flet ((variable-value (index arguments)
             (let ((more (nthcdr positional arguments)))
               (nth index (funcall select arguments (subseq arguments 0 required)
                                   (ldiff (nthcdr required arguments) more) more)))))
      (loop for index below count
            collect `(funcall ',#'variable-value ,index (%effective-method-arguments))))))

(defun expand-arguments-option (lambda-list generic-function body)
  "Wrap BODY in the bindings that (:ARGUMENTS . LAMBDA-LIST) asks for."
  (with-gensyms (all required optional more)
    (let* ((whole (and (eq (first lambda-list) '&whole) (list (second lambda-list))))
           (parameters (if whole (cddr lambda-list) lambda-list))
           (signature (parse-signature parameters :method))
           (variables (append whole
                              (signature-variables signature)
                              (loop for binding in (signature-auxiliary signature)
                                    collect (if (consp binding) (first binding) binding))))
           (selector `(lambda (,all ,required ,optional ,more)
                        (declare (ignorable ,all ,required ,optional))
                        (let* (,@(and whole `((,(first whole) ,all)))
                               ,@(loop for name in (signature-required signature)
                                       collect `(,name (pop ,required)))
                               ,@(loop for (name initform supplied) in (signature-optional signature)
                                       when supplied
                                         collect `(,supplied (consp ,optional))
                                       collect `(,name (if ,optional (pop ,optional) ,initform))))
                          (apply (lambda ,(lenient-lambda-list-tail parameters signature) (list ,@variables))
                                 ,(if (signature-variadic-p signature) more `(and ,more '())))))))
      `(destructuring-bind ,variables (%argument-forms ,generic-function ,(length variables) ,selector)
         (declare (ignorable ,@variables))
         ,body))))

(defun lenient-lambda-list-tail (lambda-list signature)
  "Return what follows the positional parameters of LAMBDA-LIST, made to allow any keyword."
  (let ((tail (member-if (lambda (item) (member item '(&rest &key &aux))) lambda-list)))
    (if (and (signature-key-p signature) (not (signature-allow-other-keys-p signature)))
        `(,@(ldiff tail (member '&aux tail)) &allow-other-keys ,@(member '&aux tail))
        tail)))

(defun parse-method-group (specifier)
  "Return the variable of the method group SPECIFIER, its selector, its order form and whether it is required."
  (unless (and (%proper-list-p specifier) (typep specifier '(cons symbol (cons (or symbol cons)))))
    (%simple-program-error "~S is not a method group specifier." specifier))
  (let* ((options (member-if #'keywordp (rest specifier)))
         (patterns (ldiff (rest specifier) options)))
    (destructuring-bind (&key description (order :most-specific-first) required) options
      (declare (ignore description))
      (list (first specifier)
            (if (typep patterns '(cons (and symbol (not (member nil *))) null)) (first patterns) patterns)
            order
            (and required t)))))

(defun variable-name-p (object)
  (and (symbolp object) (not (constantp object))))

(defun arguments-option-p (lambda-list)
  "Return false if LAMBDA-LIST lacks the variable of its &WHOLE, or has a required parameter that is not a variable."
  (and (%proper-list-p lambda-list)
       (not (equal lambda-list '(&whole)))
       (loop for item in (if (eq (first lambda-list) '&whole) (rest lambda-list) lambda-list)
             until (member item lambda-list-keywords)
             always (variable-name-p item))))

(defun check-long-form-options (name options)
  (loop for (option . more) on options
        for (key . values) = option
        do (when (assoc key more)
             (%simple-program-error "The method combination ~S has the option ~S twice." name key))
           (unless (if (eq key :arguments)
                       (arguments-option-p values)
                       (and (typep values '(cons t null)) (variable-name-p (first values))))
             (%simple-program-error "The method combination ~S has the option ~S; expected ~:[one variable~;a lambda ~
                                     list~] after ~S."
                                    name option (eq key :arguments) key))))

(defun expand-long-method-combination (name lambda-list specifiers body)
  (let ((options (loop while (typep (first body) '(cons (member :arguments :generic-function)))
                       collect (pop body)))
        (groups (mapcar #'parse-method-group specifiers)))
    (check-long-form-options name options)
    (multiple-value-bind (forms declarations documentation) (%parse-body body t)
      (with-gensyms (generic-function methods combination-options members)
        (let* ((function-variable (second (assoc :generic-function options)))
               (auxiliary (member '&aux lambda-list))
               ;; The groups are &AUX variables, so that the declarations reach every variable.
               (form `(apply (lambda (,@lambda-list
                                      ,@(unless auxiliary '(&aux))
                                      ,@(when function-variable `((,function-variable ,generic-function)))
                                      ,@(loop for (variable selector order required-p) in groups
                                              collect `(,variable
                                                        (%arrange-custom-group
                                                         ',variable (pop ,members) ,order ,required-p
                                                         ,(and (null (rest groups)) (equal selector '(*)))))))
                               (declare (ignorable ,@(mapcar #'first groups)))
                               ,@declarations
                               (block ,name ,@forms))
                             ,combination-options)))
          `(%define-method-combination
            ',name ,documentation
            (lambda (,generic-function ,methods ,combination-options)
              (declare (ignorable ,generic-function))
              (let ((,members (%group-methods ,methods ',(mapcar #'second groups))))
                (declare (ignorable ,members))
                ,(if (assoc :arguments options)
                     (expand-arguments-option (rest (assoc :arguments options)) generic-function form)
                     form)))))))))

(defmacro define-method-combination (name &rest definition)
  "Define the method combination NAME: from an operator, or from method groups and a body that combines them."
  (unless (and name (symbolp name))
    (%simple-program-error "The name of a method combination is ~S; expected a symbol other than NIL." name))
  (when (and (%standard-symbol-p name) (%info name :method-combination))
    (%simple-program-error "~S is a standard method combination, which a program may not define." name))
  (if (and definition (listp (first definition)))
      (destructuring-bind (lambda-list specifiers &body body) definition
        (expand-long-method-combination name lambda-list specifiers body))
      (destructuring-bind (&key documentation identity-with-one-argument (operator name)) definition
        (unless (typep documentation '(or string null))
          (%simple-program-error "The documentation of the method combination ~S is ~S; expected a string."
                                 name documentation))
        `(%define-method-combination
          ',name ',documentation
          (%operator-combination ',name ',operator ',identity-with-one-argument)
          *order-options*))))
