;;;; What the library tells the linker. The linker follows every reference, and a symbol keeps all that hangs from it.
;;;; These rules name the places where a symbol is found without a reference, and the few references that are weak.
;;;;
;;;; A rule is a list that starts with its kind. READERS are the names of the only functions that hand out what the rule
;;;; is about. If one of them is kept, or the compiler is, then so is all of that.
;;;;
;;;;   (:LOOKUPS name...)                  These return symbols that they find by name. A program that reaches one,
;;;;                                       other than through a function of the next four kinds, keeps everything.
;;;;   (:NAME-CHECKS name...)              These can tell whether a name is taken, so they keep every symbol's name.
;;;;   (:KEYWORD-LOOKUPS name...)          These find only keywords, so they keep those.
;;;;   (:LITERAL-LOOKUPS name...)          These seek a literal base string of their caller, and keep its namesakes.
;;;;   (:NARROW-LOOKUPS name...)           These find only symbols that the linker keeps for them.
;;;;   (:ROOTS symbol...)                  The linker keeps these.
;;;;   (:FORMAT-ARGUMENT-COUNT count)      It also keeps the functions, yet to be defined, that ~/NAME/ can call.
;;;;   (:WEAK-LISTS readers list...)       Each LIST loses the elements that nothing else keeps.
;;;;   (:KEYS (list key...)...)            Such a LIST does keep each element whose KEY is kept, which may be NIL.
;;;;   (:FACTS readers stand-in key...)    Such facts about symbols become STAND-IN, which is no pointer.
;;;;   (:DOCUMENTATION readers)            Functions lose their documentation strings.
;;;;   (:DEFINERS (name key...)...)        A top-level call of NAME is kept only if the symbol in its first argument
;;;;                                       is. Each further argument may become a fact, whose KEY is given.
;;;;   (:PURE name...)                     A top-level call is kept only if its value is.
;;;;   (:HINTS name head...)               A top-level call on a list with such a head serves only the compiler.
;;;;
;;;; usage.lisp has the rules that decide what is compressed.

(in-package "FUNCL-INTERNALS")

;;; Symbols that are found by name

(defun lookup-rules ()
  '((:lookups %intern %intern-present %find-symbol %find-present %present-symbols intern find-symbol find-all-symbols
     accessible-namesake present-namesake inheritable-namesakes symbols-to-import package-symbols-with-status
     guarded-intern %package-symbols %package-iterator package-shadowing-symbols name-conflict-symbols)
    (:name-checks shadow install-shadowing-symbol prepare-to-inherit import unintern use-package %defpackage
     empty-package gentemp)
    (:keyword-lookups intern-as-keyword find-as-keyword)
    (:literal-lookups intern-literal-name find-literal-name)
    ;; These seek the name of a symbol that they have, a keyword, the entry, and a function for ~/NAME/.
    (:narrow-lookups symbol-status-in output-qualified-symbol symbol-accessible-here-p parse-signature %symbol-keyword
     entry-function directive-function-name)))

(defun format-rules ()
  `((:format-argument-count ,+format-function-argument-count+)
    (:roots ,@(remove-if-not #'format-function-name-p
                             (loop for package in (list-all-packages)
                                   nconc (%present-symbols package nil)
                                   nconc (%present-symbols package t))))))

;;; Definitions

(defun fact-rules ()
  '((:facts () nil :source-transform :accessor-transform :inline-definition :inline :ftype :definer
     :type-fingerprint :constant-fingerprint :structure-fingerprint)
    ;; FBOUNDP asks only whether there is a macro.
    (:facts (macro-function) 0 :macro)
    (:facts (compiler-macro-function) nil :compiler-macro)
    (:facts (get-setf-expansion) nil :setf-expander)
    (:facts (class-direct-subclasses) nil :substructures)
    (:documentation (function-documentation function-name-documentation carried-lambda-list))
    (:facts (function-name-documentation) nil
     :function-documentation :variable-documentation :type-documentation :structure-documentation
     :setf-documentation :compiler-macro-documentation)))

(defun top-level-rules ()
  '((:definers
     (%defun nil :function-documentation :inline-definition)
     (%defmacro :macro :function-documentation)
     (%define-compiler-macro :compiler-macro :compiler-macro-documentation)
     (%define-setf-expander :setf-expander :setf-documentation)
     (%deftype nil :type-documentation)
     (%defvar :variable-documentation)
     (%defparameter :variable-documentation)
     (%defconstant :variable-documentation)
     (%proclaim-special) (%define-symbol-macro) (%defsetf))
    (:pure %list constantly)
    (:hints %note-origin :origin)
    (:hints %add-definition-table :definitions)
    (:hints proclaim inline notinline ftype)
    (:hints %record-fingerprint :type-fingerprint :constant-fingerprint :structure-fingerprint)))

;;; Objects

(defun all-classes ()
  (topological-order (find-class t) #'%class-direct-subclasses))

(defun object-rules ()
  "A specializer does not keep its methods, since a method is of use only through its generic function."
  (let ((specializers (append (all-classes) (loop for each being the hash-values of *eql-specializers* collect each))))
    `((:weak-lists (specializer-direct-methods) ,@(remove nil (mapcar #'%specializer-direct-methods specializers)))
      (:weak-lists () ,*effective-method-protocol*)
      (:roots ,@(and (rest (%generic-function-methods #'compute-effective-method)) *effective-method-protocol*)))))

(defun method-key (method)
  "Return a class that must be kept for METHOD to apply."
  (or (find-if (lambda (specializer) (and (%classp specializer) (not (typep specializer 'built-in-class))))
               (%method-specializers method))
      (find-class t)))

(defun subclass-key (class)
  (let ((superclasses (%class-direct-superclasses class)))
    (and (rest superclasses) (first superclasses))))

(defun class-rules ()
  "A class does not keep its subclasses, except those with several superclasses, which SUBTYPEP may seek. Nor does a
generic function keep a class: an object has to exist before a method can apply to it."
  (let* ((classes (all-classes))
         (method-lists (remove-duplicates
                        (loop for class in classes
                              append (loop for method in (%specializer-direct-methods class)
                                           collect (%generic-function-methods (%method-generic-function method)))))))
    `((:weak-lists (class-direct-subclasses) ,@(remove nil (mapcar #'%class-direct-subclasses classes)))
      (:weak-lists (generic-function-methods) ,@method-lists)
      (:keys ,@(loop for class in classes
                     for subclasses = (%class-direct-subclasses class)
                     when subclasses
                       collect (cons subclasses (mapcar #'subclass-key subclasses)))
             ,@(loop for methods in method-lists collect (cons methods (mapcar #'method-key methods)))))))

(defun list-rules ()
  `((:weak-lists () ,*process-variables* ,*hash-table-tests*)
    (:weak-lists (declaration-information) ,*declaration-names*)))

(defun %link-rules ()
  "Return the rules for the present heap. The linker calls this."
  ;; What dispatch has learned would keep methods.
  (reset-layout-caches)
  (append (lookup-rules) (format-rules) (fact-rules) (top-level-rules) (object-rules) (class-rules) (list-rules)
          (usage-rules (all-classes))))

;; No program then has to.
(mapc #'ensure-finalized (all-classes))
