;;;; What the library tells the linker, so that it can leave out more than plain references would let it.
;;;;
;;;; A rule is a list that starts with its kind. Most have CONDITIONS, of which any one makes the rule keep its
;;;; subjects: (:CALLED name...) holds if one of those functions is kept, (:NAMED symbol...) if the program's own
;;;; code has one of those symbols, (:FACT key...) if such facts are kept, and (:DIRECTIVES character...) if a string
;;;; has such a format directive. A program that has the compiler keeps all of the library.
;;;;
;;;;   (:OPTIONAL conditions stand-in object...)  References to each object become STAND-IN.
;;;;   (:FACTS conditions stand-in key...)        Such facts become STAND-IN, which is no pointer. A fact that has
;;;;                                              no rule is kept if its symbol and its key are.
;;;;   (:SIEVES conditions (list . keys)...)      An element of LIST is kept only if all of its KEYS are.
;;;;   (:DEFINERS conditions (name . keys)...)    A top-level call of NAME is kept only if the program uses the name
;;;;                                              in its first argument. Each further one may have a key, and is
;;;;                                              then needed only if such facts are.
;;;;   (:DOCUMENTATION key)                       Functions keep their documentation strings only if such facts are kept.
;;;;   (:PURE name...)                            A top-level call is kept only if its value is.
;;;;   (:HINTS name head...)                      A top-level call on a list with such a head serves the compiler.
;;;;   (:LOOKUPS name...)                         These return symbols that they find by name. A program that can
;;;;                                              call one keeps everything.
;;;;   (:CONTAINED name...)                       These call lookups, but use no definition of what they find.
;;;;   (:OPAQUE object...)                        The symbols in these are the library's, whoever holds the object.
;;;;   (:FORMAT-CALLABLES name...)                Generic functions that take as many arguments as ~/NAME/ passes.
;;;;   (:NAMES conditions (object . index)...)    The symbols in these slots are only printed or compared.
;;;;   (:CLEARED conditions (object . index)...)  These slots become NIL.
;;;;   (:UNCALLED symbol...)                      Where the library has one as data, it does not mean the function.

(in-package "FUNCL-INTERNALS")

(defun dropped-function (&rest arguments)
  "Stand in for a function that the linker has left out."
  (declare (ignore arguments))
  (error "This needs a part of the library that the linker left out. Link with --keep COMMON-LISP to keep all of it."))

(defun optional-functions (conditions &rest names)
  (list* :optional conditions #'dropped-function (mapcar #'fdefinition names)))

;;; Symbols by name, and the compiler

(defun lookup-rules ()
  '((:lookups %intern %intern-present %find-symbol %find-present %present-symbols intern find-symbol find-all-symbols
     accessible-namesake present-namesake package-symbols-with-status %package-symbols
     %package-iterator)
    (:contained shadow install-shadowing-symbol shadowing-import choose-conflict-winner prepare-to-inherit import
     inheritable-namesakes unintern symbol-status-in export unexport use-package symbols-to-import %defpackage
     empty-package gentemp output-qualified-symbol symbol-accessible-here-p parse-signature entry-function
     directive-function-name %symbol-keyword)
    (:uncalled equalp pathname logical-pathname eval compile compile-file load read require)))

(defun standard-macro-functions ()
  (append (remove nil (coerce (%readtable-functions *standard-readtable*) 'list))
          (loop for function being the hash-values of (char-dispatch-table #\# *standard-readtable*)
                collect function)))

(defun optional-function-rules ()
  (list (optional-functions '() 'run-command-line 'preload-program 'read-sharpsign-dot)
        (optional-functions '((:named lambda) (:fact :macro)) 'lambda-expression-function)
        (optional-functions '((:called %callback-address)) '%attach-thread '%detach-thread)
        (list :optional '((:named name-char)) (constantly nil) #'unicode-name-char)
        (optional-functions '((:named equalp)) '%find-equalp-entry '%equalp-hash)
        (optional-functions '((:called read-char-past-window))
                            'descriptor-read-char 'paired-read-char 'synonym-read-char)
        (optional-functions '((:called peek-char-past-window)) 'peek-by-reading)
        (optional-functions '((:called read-byte read-sequence-by-elements)) 'descriptor-read-byte)
        (optional-functions '((:called write-byte)) 'descriptor-write-byte)
        (optional-functions '((:called file-position)) 'set-descriptor-position 'descriptor-position)
        (optional-functions '((:called file-string-length)) 'descriptor-string-length)
        (optional-functions '((:called begin-reading)) 'stop-reading)
        (optional-functions '((:called listen read-char-no-hang clear-input)) 'descriptor-listen)
        (optional-functions '((:called clear-input)) 'discard-typed-input)
        (optional-functions '((:named *break-on-signals*)) 'break-on-signal)
        (optional-functions '((:named array simple-array vector)) 'unusual-element-type-kind)
        (optional-functions '((:named slot-definition-initfunction)) 'evaluate-slot-initform)
        (optional-functions '((:named use-value store-value continue restart-name)
                              (:called invoke-restart invoke-restart-interactively))
                            'chosen-variable-value)
        (optional-functions '((:called invoke-restart-interactively)) '%read-evaluated-form 'ask-for-new-key)
        (list* :optional '((:called call-reader-macro get-macro-character get-dispatch-macro-character))
               #'dropped-function #'read-dispatch-macro (remove #'read-sharpsign-dot (standard-macro-functions)))))

;;; Definitions

(defun fact-rules ()
  '((:facts () nil :source-transform :inline-definition :inline :ftype
     :type-fingerprint :constant-fingerprint :structure-fingerprint)
    (:documentation :function-documentation)
    (:facts ((:named macro-function macroexpand macroexpand-1 get-setf-expansion)) 0 :macro)
    (:facts ((:named compiler-macro-function)) nil :compiler-macro)
    (:facts ((:named class-direct-subclasses)) nil :substructures)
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
    (:pure %list constantly)
    (:hints proclaim inline notinline ftype)
    (:hints %record-fingerprint :type-fingerprint :constant-fingerprint :structure-fingerprint)))

;;; Printing

(defparameter *computed-controls*
  '(:named format run-formatter error cerror warn signal break assertion-failure :format-control y-or-n-p yes-or-no-p
    invalid-method-error method-combination-error)
  "The condition that a program can use a format control which is none of its strings.")

(defun directive-rule (character conditions)
  (list :optional conditions #'dropped-function (car (svref *format-directive-definitions* (char-code character)))))

(defun printer-rules ()
  (let ((pretty `(,*computed-controls* (:directives #\W #\< #\_ #\I #\/)
                  (:named *print-pretty* :pretty pprint *print-pprint-dispatch* pprint-dispatch copy-pprint-dispatch
                          set-pprint-dispatch describe call-with-logical-block pprint-fill pprint-linear pprint-tabular))))
    (append (list (optional-functions pretty 'find-pprint-function 'call-with-new-pretty-stream 'call-with-logical-block
                                      'prepare-logical-block-directive
                                      'output-separated-list 'enqueue-newline 'enqueue-layout-event 'enqueue-tab)
                  (list* :cleared pretty (structure-slots (list *print-pprint-dispatch* *standard-pprint-dispatch*)
                                                          'operator-entries 'general-entries))
                  (optional-functions `(,*computed-controls* (:named %format-literally-to)) 'format-into-string)
                  (optional-functions '((:named *print-readably* :readably) (:called %call-with-standard-io-syntax))
                                      'output-evaluated-form 'output-described-array 'output-hash-table-readably
                                      'refuse-to-print 'pathname-creation-form 'namestring-reads-back-p))
            (map 'list (lambda (character) (directive-rule character pretty)) "<_IW/")
            (map 'list (lambda (character) (directive-rule character `(,*computed-controls* (:directives ,character))))
                 "FEG$RCT("))))

;;; Structures

(defun structure-slots (instances &rest names)
  "Return an (instance . index) for each of the slots NAMES of each of INSTANCES, which have one type."
  (when instances
    (let* ((type (%layout-name (%instance-layout (first instances))))
           (all (or (rest (assoc type *primitive-structures*))
                    (mapcar #'slot-description-name
                            (structure-description-slots (%find-structure-description type))))))
      (loop for name in names
            for index = (position name all)
            nconc (mapcar (lambda (instance) (cons instance index)) instances)))))

(defun library-packages ()
  (let ((packages (list-all-packages)))
    (ldiff packages (member (find-package "COMMON-LISP-USER") packages))))

(defun home-symbols (packages)
  (loop for package in packages
        nconc (delete package (nconc (%present-symbols package nil) (%present-symbols package t))
                      :key #'symbol-package :test-not #'eq)))

(defun structure-descriptions (packages)
  (delete nil (mapcar #'%find-structure-description (home-symbols packages))))

(defun structure-rules (descriptions conditions &optional default-conditions)
  "Calls of a structure's functions are open-coded, so its description does not keep them. Its initforms and
constructors are also kept under DEFAULT-CONDITIONS."
  (let ((slots (loop for description in descriptions append (structure-description-slots description))))
    (list (list* :cleared conditions
                 (nconc (structure-slots slots 'accessor) (structure-slots descriptions 'predicate 'copier)))
          (list* :cleared `((:called read-sharpsign-s) ,@conditions ,@default-conditions)
                 (structure-slots descriptions 'constructors))
          (list* :cleared `((:named slot-definition-initform slot-definition-initfunction) ,@conditions
                            ,@default-conditions)
                 (structure-slots slots 'initform))
          (list* :names '() (structure-slots slots 'name)))))
