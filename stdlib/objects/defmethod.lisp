;;;; Objects (section 7.6): DEFMETHOD and DEFGENERIC.
;;;;
;;;; A method's body becomes a maker: given the method and the next function, it returns a closure that takes
;;;; the arguments of the generic function as they are. CALL-NEXT-METHOD is a plain call of the next function.

(in-package "FUNCL-INTERNALS")

;;; Method functions

(defun safe-code-p (declarations environment)
  "Return true if DECLARATIONS, or else ENVIRONMENT, or else the global policy, ask for safety 3."
  (let ((specifiers (mapcan (lambda (declaration) (copy-list (rest declaration))) declarations)))
    (eql (cdr (assoc 'safety (%environment-policy (%declaring-environment specifiers environment)))) 3)))

(defun received-parameter (parameter)
  "Return (variable nil supplied-variable), with new variables, to receive the argument for PARAMETER."
  (list (gensym (symbol-name (first parameter))) nil (gensym "SUPPLIED")))

(defun defaulting-bindings (parameters received)
  "Return LET* bindings of the optional or keyword PARAMETERS to what the RECEIVED parameters hold."
  (loop for (name initform supplied) in parameters
        for (value nil value-p) in received
        collect `(,name (if ,value-p ,value ,initform))
        when supplied
          collect `(,supplied ,value-p)))

(defun forwarding-form (function required optional rest)
  "Return a form that calls FUNCTION on the arguments that the given parameters have received."
  (cond (optional
         (destructuring-bind (value initform value-p) (first optional)
           (declare (ignore initform))
           `(if ,value-p
                ,(forwarding-form function (append required (list value)) (rest optional) rest)
                (funcall ,function ,@required))))
        (rest `(apply ,function ,@required ,rest))
        (t `(funcall ,function ,@required))))

(defun call-next-method-definition (method next required optional rest check-p)
  "Return the FLET definition of CALL-NEXT-METHOD. If CHECK-P is true, it checks new arguments."
  (let ((function `(%truly-the function (or ,next (%missing-next-method ,method)))))
    (if (or optional rest check-p (null required))
        (with-gensyms (arguments)
          `(call-next-method (&rest ,arguments)
             (cond (,arguments
                    ,@(when check-p `((%check-next-method-arguments ,method (list ,@required) ,arguments)))
                    (apply ,function ,arguments))
                   (t ,(forwarding-form function required optional rest)))))
        (let ((parameters (loop for old in required collect (list (gensym "NEW") old (gensym "SUPPLIED")))))
          `(call-next-method (&optional ,@parameters)
             (declare (ignorable ,@(mapcar #'third parameters)))
             ,@(when (rest parameters)
                 `((unless (eq ,(third (first parameters)) ,(third (first (last parameters))))
                     (%program-error "CALL-NEXT-METHOD was given too few arguments."))))
             (funcall ,function ,@(mapcar #'first parameters)))))))

(defun method-maker-form (name signature declarations form environment)
  "Return a form for the maker of the method NAME, whose parameters are SIGNATURE and whose body is FORM."
  (let* ((required (mapcar (lambda (name) (gensym (symbol-name name))) (signature-required signature)))
         (optional (mapcar #'received-parameter (signature-optional signature)))
         (rest (and (signature-variadic-p signature) (gensym "REST")))
         (key-parameters (mapcar #'rest (signature-keys signature)))
         (keys (mapcar #'received-parameter key-parameters)))
    (with-gensyms (method next)
      `(function
        (lambda (,method ,next)
          (function
           (lambda
               (,@required
                ,@(when optional `(&optional ,@optional))
                ,@(when rest `(&rest ,rest))
                ,@(when (signature-key-p signature)
                    `(&key ,@(loop for keyword in (signature-keywords signature)
                                   for (value . more) in keys
                                   collect `((,keyword ,value) ,@more))
                           &allow-other-keys)))
             (declare (%named-lambda ,name))
             (flet (,(call-next-method-definition method next required optional rest
                                                  (safe-code-p declarations environment))
                    (next-method-p () (and ,next t)))
               (declare (ignorable #'call-next-method #'next-method-p) (inline call-next-method next-method-p))
               (let* (,@(mapcar #'list (signature-required signature) required)
                      ,@(defaulting-bindings (signature-optional signature) optional)
                      ,@(when (signature-rest signature) `((,(signature-rest signature) ,rest)))
                      ,@(defaulting-bindings key-parameters keys)
                      ,@(signature-auxiliary signature))
                 (declare (ignorable ,@(signature-required signature))
                          (%parameters (,@(signature-required signature) ,@(mapcar #'first
                                                                                   (signature-optional signature)))
                                       ,(remove nil (list (signature-rest signature)))
                                       ,(mapcar #'first key-parameters)))
                 ,@declarations
                 ,form)))))))))

(defun %make-method-lambda (lambda-expression)
  (destructuring-bind (lambda-list &rest body) (rest lambda-expression)
    (let* ((signature (parse-signature lambda-list :method))
           (head (ldiff lambda-list (member-if (lambda (item) (member item '(&rest &key &aux))) lambda-list))))
      (with-gensyms (arguments next-methods new-arguments method)
        (values `(lambda (,arguments ,next-methods)
                   (let ((,method *last-method*))
                     (declare (ignorable ,method))
                     (flet ((call-next-method (&rest ,new-arguments)
                              (%call-next-method-function ,method ,next-methods (or ,new-arguments ,arguments)))
                            (next-method-p ()
                              (consp ,next-methods)))
                       (declare (ignorable #'call-next-method #'next-method-p))
                       (apply (lambda (,@head ,@(lenient-lambda-list-tail lambda-list signature)) ,@body)
                              ,arguments))))
                '())))))

(defun custom-method-prototype (generic-function method-class)
  "Return a prototype of METHOD-CLASS if the program has methods on MAKE-METHOD-LAMBDA that apply to it."
  (when (and *protocol-ready-p* generic-function method-class
             (rest (%generic-function-methods #'make-method-lambda)))
    (let ((prototype (class-prototype (ensure-finalized method-class))))
      (and (not (sole-method-p #'make-method-lambda (list generic-function prototype '(lambda ()) nil)))
           prototype))))

;;; DEFMETHOD

(defun function-name-block (name operator)
  "Return the name of the block around a method of the function NAME, which OPERATOR is defining."
  (typecase name
    (symbol name)
    ((cons (eql setf) (cons symbol null)) (second name))
    (t (%simple-program-error "~S was given ~S; expected a function name." operator name))))

(defun %list (&rest items)
  "LIST, for top-level forms. It is not open-coded, so the linker can see what it is given."
  items)

(defun specializer-form (name)
  (cond ((typep name '(cons (eql eql) (cons t null))) `(list 'eql ,(second name)))
        ((or (symbolp name) (instance-of-p name 'specializer)) `',name)
        (t (%simple-program-error "~S is not a specializer; expected a class name or (EQL form)." name))))

(defun constant-body-p (signature declarations forms)
  "Return true if all that a method does is to return a literal."
  (and (signature-arity signature)
       (null (signature-auxiliary signature))
       (loop for declaration in declarations
             always (loop for specifier in (rest declaration)
                          always (typep specifier '(cons (member ignore ignorable)))))
       (null (rest forms))
       (%literal-form-p (first forms))))

(defun method-description-form (name description generic-function method-class environment)
  "Return a form for the list (specializers maker . initargs) of the method that DESCRIPTION describes.
GENERIC-FUNCTION and METHOD-CLASS are what is known of them at compile time, or NIL."
  (let ((qualifiers (loop while (and description (not (listp (first description))))
                          collect (pop description))))
    (unless description
      (%simple-program-error "A method of ~S has no lambda list." name))
    (multiple-value-bind (forms declarations documentation) (%parse-body (rest description) t)
      (let* ((signature (parse-signature (first description) :method))
             (lambda-list (extract-lambda-list (first description)))
             (specializers (signature-specializers signature))
             (form `(block ,(function-name-block name 'defmethod) ,@forms))
             (prototype (custom-method-prototype generic-function method-class)))
        `(%list (list ,@(mapcar #'specializer-form specializers))
               ,@(if prototype
                     (multiple-value-bind (method-lambda initargs)
                         (make-method-lambda generic-function prototype
                                             `(lambda ,lambda-list
                                                (declare (ignorable ,@(signature-required signature)))
                                                ,@declarations
                                                ,form)
                                             environment)
                       `(nil :function #',method-lambda ,@(loop for item in initargs collect `',item)))
                     (list (method-maker-form `(method ,name ,@qualifiers ,specializers)
                                              signature declarations form environment)))
               :qualifiers ',qualifiers
               :lambda-list ',lambda-list
               ,@(when (constant-body-p signature declarations forms) '('%constant-p t))
               ,@(when documentation `(:documentation ,documentation)))))))

(defun %define-method (name description)
  (destructuring-bind (specializers maker &rest initargs) description
    (let* ((initargs (list* :specializers (mapcar #'designated-specializer specializers) initargs))
           (generic-function (generic-function-for-methods name))
           (class (via-protocol (generic-function-method-class generic-function)))
           (method (if maker
                       (make-fast-method class maker initargs)
                       (apply #'make-metaobject class initargs))))
      (via-protocol (add-method generic-function method))
      method)))

(defmacro defmethod (name &rest description &environment environment)
  "Add a method to the generic function NAME. DESCRIPTION is its qualifiers, specialized lambda list and body."
  (function-name-block name 'defmethod)
  (let* ((function (and (fboundp name) (not (and (symbolp name) (macro-function name)))
                        (not (and (symbolp name) (special-operator-p name)))
                        (fdefinition name)))
         (generic-function (and (instance-of-p function 'standard-generic-function) function)))
    `(progn
       (eval-when (:compile-toplevel)
         (%note-definition :function ',name)
         (multiple-value-call #'%note-arity ',name (lambda-list-arity ',(find-if #'listp description))))
       (%define-method ',name
                       ,(method-description-form
                         name description generic-function
                         (and generic-function (%generic-function-method-class generic-function))
                         environment)))))

;;; DEFGENERIC

(defun default-combination-option (options)
  "Return the option that gives a redefined generic function the combination of a new one, unless OPTIONS name one."
  (unless (getf options :method-combination)
    (let* ((class (ensure-finalized (designated-class (getf options :generic-function-class))))
           (default (assoc :method-combination (%class-default-initargs class))))
      (list :method-combination (if default (funcall (third default)) '(standard))))))

(defun %define-generic-function (name options &rest descriptions)
  (with-rollback ()
    (remember-generic-function-name name)
    (let ((old (existing-generic-function name)))
      (when old
        (dolist (method (shiftf (%generic-function-initial-methods old) '()))
          (remove-method old method))
        (setf options (append options (default-combination-option options)))))
    (let ((generic-function (apply #'ensure-generic-function name options)))
      (dolist (description descriptions generic-function)
        (push (%define-method name description) (%generic-function-initial-methods generic-function))))))

(defun check-generic-declarations (name specifiers)
  (dolist (specifier specifiers)
    (when (or (atom specifier)
              (member (first specifier) '(special ftype function inline notinline declaration)))
      (%simple-program-error "The generic function ~S may not declare ~S." name specifier))))

(defun generic-function-initargs (name lambda-list options)
  "Check the OPTIONS of a DEFGENERIC form, and return the arguments for ENSURE-GENERIC-FUNCTION."
  (let ((signature (parse-signature lambda-list :generic))
        (declarations '())
        (initargs '()))
    (dolist (option options)
      (flet ((record (valid-p value)
               (unless valid-p
                 (%simple-program-error "~S is not a valid option of the generic function ~S." option name))
               (when (get-properties initargs (list (first option)))
                 (%simple-program-error "The generic function ~S has the option ~S twice." name (first option)))
               (setf initargs (list* (first option) value initargs))))
        (case (and (%proper-list-p option) (first option))
          (:method)
          (declare
           (check-generic-declarations name (rest option))
           (setf declarations (append declarations (rest option))))
          (:argument-precedence-order
           (check-argument-precedence-order (rest option) signature)
           (record t (rest option)))
          (:documentation
           (record (typep (rest option) '(cons (or string null) null)) (second option)))
          (:method-combination
           (record (typep (rest option) '(cons symbol)) (rest option)))
          ((:generic-function-class :method-class)
           (record (typep (rest option) '(cons symbol null)) (second option)))
          (t (record nil nil)))))
    (append (list :lambda-list lambda-list :declarations declarations)
            initargs
            (loop for (key default) on '(:documentation nil :generic-function-class standard-generic-function)
                    by #'cddr
                  unless (get-properties initargs (list key))
                    collect key and collect default))))

(defmacro defgeneric (name lambda-list &body options &environment environment)
  "Define the generic function NAME, and the methods that its :METHOD options describe."
  (function-name-block name 'defgeneric)
  (let* ((initargs (generic-function-initargs name lambda-list options))
         (class (find-class (getf initargs :generic-function-class) nil))
         (prototype (and class *protocol-ready-p* (class-prototype (ensure-finalized class))))
         (method-class (find-class (getf initargs :method-class 'standard-method) nil)))
    `(progn
       (eval-when (:compile-toplevel)
         (%note-definition :function ',name)
         (multiple-value-call #'%note-arity ',name (lambda-list-arity ',lambda-list)))
       (%define-generic-function
        ',name ',initargs
        ,@(loop for (key . description) in options
                when (eq key :method)
                  collect (method-description-form name description prototype method-class environment))))))
