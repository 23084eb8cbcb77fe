;;;; Proclamations, types, compiler macros and source transforms, and the rules of redefinition (chapter 3).

(in-package "FUNCL-INTERNALS")

;;; Redefinition

(defun %standard-symbol-p (symbol)
  (eq (%symbol-package (the symbol symbol)) (%find-package "COMMON-LISP")))

(defun %library-symbol-p (symbol)
  "Return true if SYMBOL is the library's. The compiler trusts what is proclaimed of those."
  (or (%standard-symbol-p symbol) (eq (%symbol-package symbol) (%find-package "FUNCL-INTERNALS"))))

(defun special-operator-p (symbol)
  "Return true if SYMBOL names a special operator."
  (declare (symbol symbol))
  (and (%memq symbol '(block catch eval-when flet function go if labels let let* load-time-value locally
                       macrolet multiple-value-call multiple-value-prog1 progn progv quote return-from
                       setq symbol-macrolet tagbody the throw unwind-protect))
       t))

(defun %global-macro-p (symbol)
  "Return true if SYMBOL names a global macro. Unlike MACRO-FUNCTION, this keeps no expander in a program."
  (and (%info symbol :macro) t))

(defun fboundp (name)
  "Return true if NAME names a global function, macro or special operator."
  (let ((record (%function-record name)))
    (or (not (eq (%symbol-function record) (%unbound)))
        (%global-macro-p record)
        (special-operator-p record))))

(defun %lock-holds-p (package)
  (not (or (eq *unlocked-packages* t) (%memq package *unlocked-packages*))))

(defun %protected-function-p (name)
  (and (%standard-symbol-p (%block-name name)) (fboundp name) (not (%library-code-p))
       (%lock-holds-p (%symbol-package 'fboundp))))

(defun %forget-expansions (record &optional macro)
  "Stop the compiler from replacing calls of a function by an earlier definition. MACRO is the new one, if any."
  (setf (%info record :macro) macro
        (%info record :inline-definition) nil)
  (unless (%library-code-p)
    (setf (%info record :source-transform) nil)
    ;; The compiler would trust the library's result type of the program's function.
    (when (and (%info record :ftype) (%library-symbol-p record))
      (setf (%info record :ftype) nil))))

(defun %forget-function (name &optional macro)
  "Prepare for a new global definition of the operator NAME. A new MACRO takes the old one's place in one step."
  (let ((record (%function-record name)))
    (when (%protected-function-p name)
      (cerror "Redefine it all the same." 'simple-package-error
              :package (%symbol-package (%block-name name))
              :format-control "~S is a standard operator, which a program may not redefine."
              :format-arguments (list name)))
    (%guard-definition (%block-name name))
    (%forget-expansions record macro)))

(defun %note-function (name &optional inline-definition)
  "Do what a DEFUN of NAME does at compile time."
  (unless (%protected-function-p name)
    (let ((record (%function-record name)))
      (%forget-expansions record)
      (setf (%info record :inline-definition) inline-definition)))
  (%note-definition :function name))

;;; Proclamations

(defun %proclaim-optimize (quality)
  (if (typep quality '(or symbol (cons symbol (or null (cons (integer 0 3) null)))))
      (destructuring-bind (name &optional (level 3)) (if (consp quality) quality (list quality))
        (setq *policy* (cons (cons name level)
                             (%filter-list (lambda (entry) (not (eq (car entry) name))) *policy*))))
      (warn "OPTIMIZE has ~S; expected a quality, or a list of one and a level from 0 to 3." quality)))

(defvar *declaration-names* '() "The names that have been proclaimed to be declarations.")

(defvar *proclaimed-information* '() "The environment that holds what handlers have made of proclamations.")

(defun %declared-information (specifier environment)
  "Return ENVIRONMENT with what the handler of the declaration SPECIFIER makes of it, if it has one."
  (let ((handler (and (typep specifier '(cons symbol)) (%info (first specifier) :declaration))))
    (if (functionp handler)
        (multiple-value-bind (kind information) (funcall handler specifier environment)
          (unless (%memq kind '(:variable :function :declare))
            (%type-error kind '(member :variable :function :declare)))
          (cons (list* :information '*policy* kind information) environment))
        environment)))

(defun %proclaim-declaration (name)
  (when (and (not *booting*) (%type-name-p name))
    (%simple-program-error "~S names a type, so it cannot name a declaration." name))
  (unless (%info name :declaration)
    (setq *declaration-names* (cons name *declaration-names*))
    (setf (%info name :declaration) t)))

(defun %check-type-name (name)
  "Signal an error unless NAME may be defined as a type."
  (%guard-definition name)
  (when (%info name :declaration)
    (%simple-program-error "~S names a declaration, so it cannot name a type." name)))

(defun %check-type-redefinition (name)
  "Signal an error if NAME is one of the library's types, whose meaning all code relies on."
  (when (and (not (%library-code-p)) (%library-symbol-p name) (%type-name-p name) (not (%info name :type-fingerprint)))
    (%simple-program-error "~S is a built-in type, which a program may not redefine." name)))

(defun %typeable-names (names)
  "Return those of NAMES whose types may be proclaimed, and warn of the others."
  (%filter-list (lambda (name)
                  (or (%library-code-p)
                      (not (%library-symbol-p (%block-name name)))
                      (warn "The type of ~S is built in, so its proclamation is ignored." name)))
                names))

(defun proclaim (specifier)
  "Make the declaration SPECIFIER hold globally."
  (unless (and (consp specifier) (%proper-list-p specifier))
    (%type-error specifier '(and cons (satisfies %proper-list-p))))
  (destructuring-bind (identifier &rest arguments) specifier
    (flet ((note-functions (names key value)
             (dolist (name names)
               (setf (%info (%function-record name) key) value)))
           (note-variables (names type)
             (dolist (name (%typeable-names names))
               (setf (%info name :type) (if (or *booting* (%value-fits-proclamation-p name type)) type t)))))
      (case identifier
        (special (%map-list #'%proclaim-special arguments))
        (inline (note-functions arguments :inline :inline))
        (notinline (note-functions arguments :inline :notinline))
        (%slow-path (note-functions arguments :slow-path t))
        (ftype (note-functions (%typeable-names (rest arguments)) :ftype
                               (if *booting* (first arguments) (%expand-type (first arguments)))))
        (type (note-variables (rest arguments) (first arguments)))
        (optimize (%map-list #'%proclaim-optimize arguments))
        ;; Like a policy, these last until the end of the file.
        ((muffle-conditions unmuffle-conditions)
         (setq *policy* (cons (list* 'muffle-conditions specifier (cdr (assoc 'muffle-conditions *policy*))) *policy*)))
        (declaration (%map-list #'%proclaim-declaration arguments))
        (t (cond ((and (symbolp identifier) (%info identifier :declaration))
                  (setq *proclaimed-information* (%declared-information specifier *proclaimed-information*)))
                 ((or *booting* (not (symbolp identifier)) (%type-name-p identifier))
                  (note-variables arguments identifier))
                 (t (warn "~S is not a declaration that can be proclaimed." specifier)))))))
  nil)

(defmacro declaim (&rest specifiers)
  "Proclaim SPECIFIERS, at compile time too."
  (apply #'%at-all-times (%map-list (lambda (specifier) `(proclaim ',specifier)) specifiers)))

(defmacro define-inline (name lambda-list &body body)
  "Define a function whose calls are replaced by its body."
  `(progn (declaim (inline ,name))
          (defun ,name ,lambda-list ,@body)))

;;; The compiler implements these operators itself. Their macros say the same in standard terms, for code walkers.

(defmacro %truly-the (type form)
  `(the ,type ,form))

(defmacro %known-typep (form type)
  (declare (ignore type))
  `(progn ,form nil))

(defmacro %layout (name fingerprint)
  `(load-time-value (%find-layout ',name ,fingerprint) t))

(defmacro %bind (symbol value &body body)
  `(progv (list ,symbol) (list ,value) ,@body))

;; A walker may move the declaration that names a lambda from the first place, where alone it has a meaning.
(setf (%info '%named-lambda :declaration) t)

;; (%PARAMETERS positional rest keys) lists the variables that debuggers are to show as the function's arguments.
(setf (%info '%parameters :declaration) t)

;;; Types

(defvar *type-facts* nil "NIL, or the table of types/facts.lisp. It is never bound.")

(defun %forget-type-facts ()
  "Follows each change to what a name means as a type, or to what a class inherits."
  (setf (%symbol-global-value '*type-facts*) nil))

(defun %deftype (name expander documentation)
  (%check-type-name name)
  (setf (%info name :deftype) expander
        (%info name :structure) nil
        (%info name :type-documentation) documentation)
  (%forget-type-facts)
  name)

(defmacro deftype (name lambda-list &body body)
  "Define NAME as an abbreviation for the type specifier that BODY returns."
  (%check-symbol name 'deftype)
  (%check-type-redefinition name)
  (multiple-value-bind (expander documentation) (%expander-lambda 'deftype name lambda-list body)
    `(progn ,(%at-all-times `(%deftype ',name ,(%function-form expander) ,documentation))
            ,@(unless (%library-code-p)
                (%fingerprint-forms :type-fingerprint name (%type-definition-fingerprint lambda-list body)))
            ',name)))

(deftype index ()
  "A position in an array or a list, or the length of one."
  '(integer 0 (#x100000000000000)))

;;; Compiler macros

(defun compiler-macro-function (name &optional environment)
  "Return the compiler macro of the function NAME, unless there is none or ENVIRONMENT shadows it."
  (let ((record (%function-record name)))
    (unless (%local-operator name environment)
      (%info record :compiler-macro))))

(defun (setf compiler-macro-function) (function name &optional environment)
  (declare (type (or function null) function) (null environment) (ignorable environment))
  (setf (%info (%function-record name) :compiler-macro) function))

(defun %define-compiler-macro (name expander documentation)
  (setf (compiler-macro-function name) expander
        (%info (%function-record name) :compiler-macro-documentation) documentation)
  name)

(defmacro define-compiler-macro (name lambda-list &body body)
  "Define an expander that the compiler may apply to calls of NAME. It declines by returning the form."
  (multiple-value-bind (expander documentation)
      (%expander-lambda 'compiler-macro-function name lambda-list body)
    (%at-all-times `(%define-compiler-macro ',name ,(%function-form expander) ,documentation))))

(defun %define-source-transform (name expander)
  (setf (%info (%function-record name) :source-transform) expander)
  name)

(defmacro define-source-transform (name lambda-list &body body)
  "Define the library's hidden compiler macro for NAME. It declines a call whose arguments do not fit
LAMBDA-LIST, or whose keys are not distinct, known keywords."
  `(%define-source-transform ',name #',(%expander-lambda 'compiler-macro-function name lambda-list body)))

(defun %define-unary-transform (name rewriter)
  "Have calls of NAME with one argument replaced by what REWRITER makes of that form."
  (%define-source-transform name (lambda (form environment)
                                   (declare (ignore environment))
                                   (let ((arguments (%call-arguments form)))
                                     (if (typep arguments '(cons t null))
                                         (funcall rewriter (first arguments))
                                         form)))))

(defun %define-predicate-transform (name type)
  "Have calls of the predicate NAME replaced by a test for TYPE."
  (%define-unary-transform name (lambda (object) `(typep ,object ',type))))

(%define-predicate-transform 'consp 'cons)
(%define-predicate-transform 'atom 'atom)
(%define-predicate-transform 'listp 'list)
(%define-predicate-transform 'symbolp 'symbol)
(%define-predicate-transform 'keywordp 'keyword)
(%define-predicate-transform 'functionp 'function)

(declaim (ftype (function (t &rest t) nil) %simple-program-error)
         (ftype (function (t) (values symbol &optional)) %function-record)
         (ftype (function (t) (values index &optional)) %count-conses))
