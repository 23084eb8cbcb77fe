;;;; Global variables and constants: their cells, their flags and the macros that define them.

(in-package "FUNCL-INTERNALS")

(defun %special-variable-p (symbol)
  (/= (logand (%symbol-flags (the symbol symbol)) +special-flag+) 0))

(defun %constant-variable-p (symbol)
  (/= (logand (%symbol-flags (the symbol symbol)) +constant-flag+) 0))

(defun %add-symbol-flag (symbol flag)
  (funcall #'(setf %symbol-flags) (logior (%symbol-flags (the symbol symbol)) (the fixnum flag)) symbol))

(defun %unbound-variable-p (symbol)
  (eq (%symbol-value (the symbol symbol)) (%unbound)))

(defun %check-assignment (symbol value)
  "Signal an error unless the variable SYMBOL may take VALUE, which may be the unbound marker."
  (when (%constant-variable-p symbol)
    (%simple-program-error "~S is a constant, so it cannot be set or bound." symbol))
  (let ((type (%info symbol :type)))
    (unless (or (null type) *booting* (eq value (%unbound)) (%typep value type))
      (%type-error value type))))

(defun set (symbol value)
  "Make VALUE the value of the dynamic variable SYMBOL."
  (%check-assignment symbol value)
  (funcall #'(setf %symbol-value) value symbol)
  value)

(defun %progv (symbols values function)
  "Call FUNCTION with SYMBOLS bound dynamically to VALUES. Those that get no value are unbound."
  (declare (list symbols values) (function function))
  (if symbols
      (let ((symbol (first symbols))
            (value (if values (first values) (%unbound))))
        (%check-assignment symbol value)
        (when (%info symbol :global)
          (%simple-program-error "~S is a global variable, so it cannot be bound." symbol))
        (%bind symbol value (%progv (rest symbols) (rest values) function)))
      (funcall function)))

(defun %guard-definition (name)
  "Signal an error if a lock forbids defining the symbol NAME."
  (when (and (not *booting*) *package-guard*)
    (funcall *package-guard* (%symbol-package name) "define" name)))

(defun %proclaim-special (name)
  (when (or (%constant-variable-p name) (%info name :symbol-macro))
    (%simple-program-error "~S is a ~:[constant~;symbol macro~], so it cannot be a special variable."
                           name (%info name :symbol-macro)))
  (unless (%special-variable-p name)
    (%guard-definition name))
  (%add-symbol-flag name 1))

(defun %document-variable (name documentation)
  (when documentation
    (funcall #'(setf %info) (the string documentation) name :variable-documentation))
  name)

(defun %defvar (name &optional documentation (value (%unbound)))
  (%proclaim-special name)
  (when (%unbound-variable-p name)
    (set name value))
  (%document-variable name documentation))

(defun %defvar-computed (name documentation initializer)
  (%defvar name documentation (if (%unbound-variable-p name) (funcall initializer) (%unbound))))

(defun %defparameter (name documentation value)
  (%proclaim-special name)
  (set name value)
  (%document-variable name documentation))

(defun %note-variable (name)
  (%proclaim-special name)
  (%note-definition :variable name))

(defun %literal-form-p (form)
  "Return true if FORM is quoted or evaluates to itself."
  (typep form '(or (cons (eql quote) (cons t null)) keyword boolean (not (or cons symbol)))))

(defun %variable-definition (operator name value call)
  "Return the expansion that makes NAME special before the form VALUE is compiled, and then makes CALL."
  (%check-symbol name operator)
  `(progn (eval-when (:compile-toplevel) (%note-variable ',name))
          ,@(unless (%literal-form-p value) `((%proclaim-special ',name)))
          ,call))

(defmacro defvar (name &optional (value nil value-p) documentation)
  "Proclaim NAME special, and set it to VALUE if it is unbound."
  (%variable-definition 'defvar name value
                        (cond ((not value-p) `(%defvar ',name))
                              ((%literal-form-p value) `(%defvar ',name ',documentation ,value))
                              (t `(%defvar-computed ',name ',documentation #'(lambda () ,value))))))

(defmacro defparameter (name value &optional documentation)
  "Proclaim NAME special, and set it to VALUE."
  (%variable-definition 'defparameter name value `(%defparameter ',name ',documentation ,value)))

(defvar *package*)

(defvar *package-guard* nil
  "Once a package has been locked, a function of a package, an action and a name that signals if it is forbidden.")

(defvar *unlocked-packages* '() "The packages whose locks do not hold for now, or T for all.")

(defvar *unit-definitions* :none
  "While a file is compiled, a (kind . name) for each thing that it defines. Otherwise :NONE.")

(defvar *startup-hooks* '()
  "Function designators that a starting program calls first, to renew what an image must not keep.")

(defun %note-definition (kind name)
  "Record that the file being compiled defines NAME. KIND is :FUNCTION, :VARIABLE or :PACKAGE,
or :FINGERPRINT or :ASSUMPTION with a NAME of the form (key symbol . fingerprint)."
  (unless (eq *unit-definitions* :none)
    (setq *unit-definitions* (cons (cons kind name) *unit-definitions*)))
  name)

(defun %library-code-p ()
  "Return true if the library itself is being loaded or compiled."
  (or *booting* (eq *package* (%find-package "FUNCL-INTERNALS"))))

(defun %defconstant (name documentation value)
  (when (or (%special-variable-p name) (%info name :symbol-macro))
    (%simple-program-error "~S is a ~:[special variable~;symbol macro~], so it cannot be a constant."
                           name (%info name :symbol-macro)))
  (let ((old (%symbol-global-value (the symbol name))))
    (cond ((not (%constant-variable-p name))
           (%guard-definition name)
           (set name value)
           (%add-symbol-flag name 2))
          ((or (%library-code-p) (equal old value)))
          ((or (keywordp name) (%standard-symbol-p name))
           (%simple-program-error "The constant ~S cannot be redefined." name))
          (t (%redefine-constant name old value))))
  (%document-variable name documentation))

(defmacro defconstant (name value &optional documentation)
  "Make NAME a constant with VALUE. Defining it again with an EQUAL value keeps the first."
  (%check-symbol name 'defconstant)
  `(progn (eval-when (:compile-toplevel) (%note-definition :variable ',name))
          ,(%at-all-times `(%defconstant ',name ',documentation ,value))
          ,@(unless (%library-code-p)
              (%fingerprint-forms :constant-fingerprint name (%repeatable-form-p value)))
          ',name))

(defun %define-symbol-macro (name expansion)
  (when (or (%special-variable-p name) (%constant-variable-p name))
    (%simple-program-error "~S is a global variable, so it cannot be a symbol macro." name))
  (funcall #'(setf %info) (list expansion) name :symbol-macro)
  name)

(defmacro define-symbol-macro (name expansion)
  "Make the symbol NAME stand for the form EXPANSION."
  (%check-symbol name 'define-symbol-macro)
  (%at-all-times `(%define-symbol-macro ',name ',expansion)))

(defmacro in-package (name)
  "Make the package called NAME the current one."
  (%at-all-times `(%in-package ,(if (typep name 'simple-string) name (string name)))))
