;;;; SB-EXT and SB-INT: declarations, variables, types, packages and numbers.

(in-package "FUNCL-INTERNALS")

;;; These only let a compiler do better, or warn. Lexical bindings are never locked.
(declaim (declaration sb-ext:always-bound sb-ext:deprecated sb-ext:disable-package-locks sb-ext:enable-package-locks
                      sb-ext:end-block sb-ext:freeze-type sb-ext:maybe-inline sb-ext:start-block))

(define-hints
  sb-ext:*block-compile-default* nil
  sb-ext:*compiler-print-variable-alist* '()
  sb-ext:*derive-function-types* nil
  sb-ext:*efficiency-note-cost-threshold* 5
  sb-ext:*efficiency-note-limit* 2
  sb-ext:*evaluator-mode* :compile
  sb-ext:*inline-expansion-limit* 50
  sb-ext:*on-package-variance* '(:warn t)
  sb-ext:*stack-allocate-dynamic-extent* t
  sb-ext:*undefined-warning-limit* 3)

(macrolet ((define (&rest names-and-parents)
             `(progn ,@(loop for (name parent) on names-and-parents by #'cddr
                             collect `(define-condition ,name (,parent) ()
                                        (:documentation "A remark of SBCL's that funcl never has to make."))))))
  (define sb-ext:compiler-note condition
          sb-ext:code-deletion-note sb-ext:compiler-note
          sb-ext:implicit-generic-function-warning style-warning
          sb-int:package-at-variance warning
          sb-kernel:redefinition-warning style-warning
          sb-kernel:redefinition-with-defgeneric sb-kernel:redefinition-warning
          sb-kernel:redefinition-with-defmacro sb-kernel:redefinition-warning
          sb-kernel:redefinition-with-defmethod sb-kernel:redefinition-warning
          sb-kernel:redefinition-with-defun sb-kernel:redefinition-warning
          sb-kernel:uninteresting-redefinition sb-kernel:redefinition-warning
          sb-kernel:undefined-alien-style-warning style-warning
          sb-int:unsupported-operator simple-error))

(defmacro sb-ext:with-current-source-form ((&rest forms) &body body)
  "Run BODY, in a macro, so that its warnings point at the first of FORMS that is written in the file."
  `(let ((*expanding-form* (or (written-form (list ,@forms)) *expanding-form*)))
     ,@body))

(defun sb-int:style-warn (datum &rest arguments)
  "Like WARN, but a format control makes a style warning."
  (warn (designated-condition datum arguments 'simple-style-warning)))

(defun sb-ext:assert-version->= (&rest numbers)
  "Signal an error if NUMBERS are a later version than that of the SBCL whose interfaces these are."
  (let ((version '(2 6 5)))
    (when (loop for wanted in numbers
                for ours in version
                unless (= wanted ours) return (> wanted ours))
      (error "This needs SBCL ~{~D~^.~}, and funcl has the interfaces of ~{~D~^.~}." numbers version))))

(defun sb-ext:restrict-compiler-policy (&optional quality (least 0) (most 3))
  "Keep the level of QUALITY from LEAST to MOST, whatever is declared. Return the least level of each such quality."
  (declare (type symbol quality) (type (integer 0 3) least most))
  (when quality
    (setf *policy-limits* (append (and (or (> least 0) (< most 3)) (list (list* quality least most)))
                                  (remove quality *policy-limits* :key #'first))))
  (loop for (quality least) in *policy-limits* collect (cons quality least)))

;;; Variables and functions

(define-declaration sb-ext:global (specifier environment)
  (declare (ignore environment))
  (mapc #'%proclaim-global (rest specifier))
  (values :variable '()))

(defmacro sb-ext:define-load-time-global (name value &optional documentation)
  "Define a variable that cannot be bound, and set it when the file is loaded unless it has a value."
  `(defglobal ,name ,value ,documentation))

(defmacro sb-ext:defglobal (name value &optional documentation)
  "Like DEFINE-LOAD-TIME-GLOBAL, but the variable has its value while the file is compiled too."
  `(progn (defglobal ,name ,value ,documentation)
          ;; SBCL knows more at this point, such as the condition types that the file defines.
          (eval-when (:compile-toplevel)
            (ignore-errors (defvar ,name ,value)))
          ',name))

(defmacro sb-int:named-lambda (name lambda-list &body body)
  "Return a function that backtraces call NAME."
  ;; A plain name would make it the definition of that global function.
  (%function-form `(%named-lambda ,(if (%function-name-p name) (list 'lambda name) name) ,lambda-list ,@body)))

(defun sb-kernel:%fun-name (function)
  "Return the name that FUNCTION was defined with."
  (nth-value 2 (function-lambda-expression function)))

(define-alias sb-int:legal-fun-name-p (name) (%function-name-p name))

(defun sb-int:constant-form-value (form &optional environment)
  "Return the value of FORM, which is constant in ENVIRONMENT."
  (%constant-form-value (macroexpand form environment)))

;;; Types

(defmacro sb-ext:truly-the (type form)
  "Like THE. Default code is memory-safe, so it is checked unless the safety is 0."
  `(the ,type ,form))

(deftype sb-ext:word () "An unsigned machine word." '(unsigned-byte 64))

(defconstant sb-ext:most-positive-word #xFFFFFFFFFFFFFFFF "The largest machine word.")

(deftype sb-kernel:simple-unboxed-array (&optional dimensions)
  "A simple array whose elements are not objects."
  `(and (simple-array * ,dimensions) (not (array t))))

(defun sb-ext:defined-type-name-p (name &optional environment)
  "Return true if the symbol NAME names a type."
  (declare (type symbol name) (ignore environment))
  (%type-name-p name))

(define-alias sb-int:fixnump (object) (typep object 'fixnum))
(define-alias sb-pcl:classp (object) (%classp object))
(define-alias sb-pcl:structure-class-p (object) (typep object 'structure-class))

(defun stack-exhausted-p (condition)
  (and (typep condition 'resource-exhausted) (eq (exhausted-resource condition) :stack)))

(deftype sb-kernel:control-stack-exhausted ()
  "The condition of a stack that is full."
  '(and resource-exhausted (satisfies stack-exhausted-p)))

(deftype sb-kernel:heap-exhausted-error ()
  "The condition of a heap that is full."
  '(and resource-exhausted (not (satisfies stack-exhausted-p))))

;;; Packages

(defmacro sb-ext:with-unlocked-packages ((&rest packages) &body body)
  "Run BODY as if PACKAGES were not locked."
  `(let ((*unlocked-packages* (or (eq *unlocked-packages* t)
                                  (append (mapcar #'live-package ',packages) *unlocked-packages*))))
     ,@body))

(defun sb-ext:package-implemented-by-list (package)
  "Return the packages that its lock does not keep from changing PACKAGE."
  (copy-list (implementation-packages (live-package package))))

(defun sb-ext:package-implements-list (package)
  "Return the packages that PACKAGE may change, even if they are locked."
  (let ((package (live-package package)))
    (remove-if-not (lambda (other) (member package (implementation-packages other))) (list-all-packages))))

(defun sb-ext:add-implementation-package (packages &optional (package *package*))
  "Let PACKAGES change PACKAGE, even if it is locked."
  (dolist (other (designated-list packages))
    (pushnew (live-package other) (implementation-packages (live-package package)))))

(defun sb-ext:remove-implementation-package (packages &optional (package *package*))
  "Undo ADD-IMPLEMENTATION-PACKAGE."
  (setf (implementation-packages (live-package package))
        (set-difference (implementation-packages (live-package package))
                        (mapcar #'live-package (designated-list packages)))))

(define-alias sb-ext:package-locked-error-symbol (condition) (violation-subject condition))

;;; Introspection

(defun sb-walker:walk-form (form &optional environment (visitor (lambda (form &rest others)
                                                                  (declare (ignore others))
                                                                  form)))
  "Return FORM as VISITOR changes it, which is a function as in *FORM-VISITOR*."
  (let ((*walking-compiler-macros* nil)
        (*form-visitor* visitor))
    (walk-form form environment)))

(defun sb-walker:var-lexical-p (name environment)
  "Return true if NAME is a lexical variable in ENVIRONMENT."
  (eq (variable-information name environment) :lexical))

(define-alias sb-walker:macroexpand-all (form &optional environment) (macroexpand-all form environment))

(defun sb-introspect:function-lambda-list (function)
  "Return the lambda list of FUNCTION or of the operator of that name, and true if it is not known."
  (multiple-value-bind (lambda-list known-p) (function-lambda-list function)
    (values lambda-list (not known-p))))

(defun sb-introspect:deftype-lambda-list (name)
  "Return the lambda list of the type NAME, and whether DEFTYPE has defined it."
  (let ((expander (and (symbolp name) (%info name :deftype))))
    (if expander (values (function-lambda-list expander) t) (values nil nil))))

(defun lambda-list-type (lambda-list)
  "Return the type of a function that has the ordinary LAMBDA-LIST, and of which no more is known."
  `(function ,(loop for key-p = nil then (or key-p (eq parameter '&key))
                    for parameter in lambda-list
                    collect (cond ((member parameter lambda-list-keywords) parameter)
                                  (key-p (list (%key-parameter-names parameter) t))
                                  (t t)))
             *))

(defun sb-introspect:function-type (designator)
  "Return the proclaimed type of a function, or else the one that its lambda list gives. Return NIL if there is none."
  (let ((name (if (functionp designator) (operator-name designator) designator)))
    (cond ((and name (%info (%function-record name) :ftype)))
          ((or (functionp designator) (functionp (%symbol-function (%function-record name))))
           (lambda-list-type (function-lambda-list designator))))))

(define-alias sb-introspect:valid-function-name-p (name) (%function-name-p name))
