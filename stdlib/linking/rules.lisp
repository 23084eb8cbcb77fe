;;;; What the library tells the linker, so that it can leave out more than plain references would let it.
;;;;
;;;; A rule is a list that starts with its kind. Most have CONDITIONS, of which any one makes the rule keep its
;;;; subjects: (:CALLED name...) holds if one of those functions is kept, (:NAMED symbol...) if the program's own
;;;; code has one of those symbols, and (:FACT key...) if such facts are kept. The compiler keeps all the library.
;;;;
;;;;   (:OPTIONAL conditions stand-in object...)  References to each object become STAND-IN.
;;;;   (:FACTS conditions stand-in key...)        Such facts become STAND-IN, which is no pointer. A fact that has
;;;;                                              no rule is kept if its symbol and its key are.
;;;;   (:SIEVES conditions (list . keys)...)      An element of LIST is kept only if all of its KEYS are.
;;;;   (:DEFINERS conditions (name . keys)...)    A top-level call of NAME is kept only if the program uses the name
;;;;                                              in its first argument. Each further one may have a key, and is
;;;;                                              then needed only if such facts are.
;;;;   (:PURE name...)                            A top-level call is kept only if its value is.
;;;;   (:HINTS name head...)                      A top-level call on a list with such a head serves the compiler.
;;;;   (:LOOKUPS name...)                         These return symbols that they find by name. A program that can
;;;;                                              call one keeps everything.
;;;;   (:CONTAINED name...)                       These call lookups, but use no definition of what they find.
;;;;   (:OPAQUE object...)                        The symbols in these are the library's, whoever holds the object.
;;;;   (:FORMAT-CALLABLES name...)                Generic functions that take as many arguments as ~/NAME/ passes.
;;;;   (:INERT object...)                         The symbols in these lists are only printed or compared.

(in-package "FUNCL-INTERNALS")

(defun dropped-function (&rest arguments)
  "Stand in for a function that the linker has left out."
  (declare (ignore arguments))
  (error "This needs a part of the library that the linker left out. Link with --keep COMMON-LISP to keep all of it."))

(defun optional-functions (conditions &rest names)
  (list* :optional conditions #'dropped-function (mapcar #'fdefinition names)))

;;; Symbols by name, and the compiler

(defun lookup-rules ()
  '((:lookups %intern %find-symbol %find-present %present-symbols intern find-symbol find-all-symbols
     accessible-namesake present-namesake intern-present-symbol package-symbols-with-status %package-symbols
     %package-iterator)
    (:contained shadow install-shadowing-symbol shadowing-import choose-conflict-winner prepare-to-inherit import
     inheritable-namesakes unintern symbol-status-in export unexport use-package symbols-to-import %defpackage
     empty-package gentemp output-qualified-symbol symbol-accessible-here-p parse-signature entry-function
     directive-function-name %symbol-keyword)))

(defun standard-macro-functions ()
  (append (remove nil (coerce (%readtable-functions *standard-readtable*) 'list))
          (loop for function being the hash-values of (char-dispatch-table #\# *standard-readtable*)
                collect function)))

(defun compiler-rules ()
  (list (optional-functions '() 'run-command-line 'preload-program 'read-sharpsign-dot)
        (optional-functions '((:named lambda) (:fact :macro)) 'lambda-expression-function)
        (optional-functions '((:named %define-method-combination compute-effective-method))
                            'compiled-effective-method)
        (optional-functions '((:named slot-definition-initfunction)) 'evaluate-slot-initform)
        (optional-functions '((:called invoke-restart-interactively)) '%read-evaluated-form 'ask-for-new-key)
        (list* :optional '((:called call-reader-macro get-macro-character get-dispatch-macro-character))
               #'dropped-function (remove #'read-sharpsign-dot (standard-macro-functions)))))

;;; Definitions

(defun fact-rules ()
  '((:facts () nil :source-transform :inline-definition :inline :ftype)
    (:facts ((:named macro-function macroexpand macroexpand-1 get-setf-expansion documentation describe)) 0 :macro)
    (:facts ((:named compiler-macro-function)) nil :compiler-macro)
    (:facts ((:called get-setf-expansion)) nil :setf-expander)
    (:facts ((:named documentation describe describe-object inspect)) nil
     :function-documentation :variable-documentation :type-documentation :structure-documentation
     :setf-documentation :compiler-macro-documentation :method-combination-documentation)))

(defun top-level-rules ()
  '((:definers ()
     (%defun nil :function-documentation :inline-definition)
     (%defmacro :macro :function-documentation)
     (%define-compiler-macro :compiler-macro :compiler-macro-documentation)
     (%define-setf-expander :setf-expander :setf-documentation)
     (%deftype nil :type-documentation)
     (%defvar :variable-documentation)
     (%defparameter :variable-documentation)
     (%defconstant :variable-documentation)
     (%proclaim-special) (%define-symbol-macro) (%defsetf))
    ;; The metaobject protocol can find a method without its name, and can watch it being made.
    (:definers ((:named specializer-direct-methods specializer-direct-generic-functions describe inspect
                 funcallable-standard-class standard-method add-method add-direct-method))
     (%define-generic-function) (%define-method))
    (:pure list constantly)
    (:hints proclaim inline notinline ftype)))

;;; Classes and methods

(defun all-classes ()
  (topological-order (find-class t) #'%class-direct-subclasses))

(defun sieve (list keys)
  "Return a list of the entry that keeps each element of LIST if all that the function KEYS returns for it are kept."
  (and list (list (cons list (mapcar keys list)))))

(defun method-classes (method)
  (remove-if-not #'%classp (%method-specializers method)))

(defun format-callable-p (generic-function)
  (let ((signature (%generic-function-signature generic-function)))
    (and (symbolp (%generic-function-name generic-function))
         (or (signature-variadic-p signature) (>= (signature-positional-count signature) 4)))))

(defun object-rules ()
  "A class does not keep its subclasses or its methods, and a method is of no use without the classes that it takes."
  (let* ((classes (all-classes))
         (methods (loop for class in classes append (%specializer-direct-methods class)))
         (generic-functions (remove nil (remove-duplicates (mapcar #'%method-generic-function methods)))))
    (list (list* :opaque (append classes generic-functions))
          (list* :format-callables (loop for function in generic-functions
                                         when (format-callable-p function)
                                           collect (%generic-function-name function)))
          (list* :sieves '((:named class-direct-subclasses subtypep describe describe-object inspect))
                 (loop for class in classes append (sieve (%class-direct-subclasses class) #'list)))
          (list* :sieves '((:named specializer-direct-methods specializer-direct-generic-functions))
                 (loop for class in classes append (sieve (%specializer-direct-methods class) #'list)))
          (list* :sieves '((:named generic-function-methods describe describe-object inspect))
                 (loop for function in generic-functions
                       append (sieve (%generic-function-methods function) #'method-classes))))))

(defun %link-rules ()
  "Return the rules for the present heap. The linker calls this."
  ;; What dispatch has learned would keep methods and classes.
  (reset-layout-caches)
  (append (lookup-rules) (compiler-rules) (fact-rules) (top-level-rules) (object-rules)))
