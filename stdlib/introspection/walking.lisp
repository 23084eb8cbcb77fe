;;;; Expanding every macro in a form, and COMPILER-LET, which needs that.

(in-package "FUNCL-INTERNALS")

(defvar *walking-compiler-macros* nil "True if MACROEXPAND-ALL applies compiler macros too.")

(defvar *form-visitor* nil
  "NIL, or a function that sees each form, :EVAL or :SET, and the environment, before the walk goes into the form. It
returns the form to take its place, and true to leave that as it is. Macros in which it changes nothing stay.")

(defun walk-forms (forms environment)
  (mapcar (lambda (form) (walk-form form environment)) forms))

(defun body-specifiers (body documented-p)
  (loop for declaration in (nth-value 1 (%parse-body body documented-p))
        append (remove nil (rest declaration))))

(defun walk-body (body environment documented-p &rest bindings)
  "Walk BODY, which may start with declarations, in ENVIRONMENT with the BINDINGS that AUGMENT-ENVIRONMENT takes."
  (let ((forms (%parse-body body documented-p)))
    (append (ldiff body forms)
            (walk-forms forms (apply #'augment-environment environment
                                     :declare (body-specifiers body documented-p) bindings)))))

(defun binding-variables (binding)
  "Return the variables of one binding of LET or of one parameter of an ordinary lambda list."
  (cond ((member binding lambda-list-keywords) '())
        ((atom binding) (list binding))
        (t (cons (if (consp (first binding)) (second (first binding)) (first binding)) (cddr binding)))))

(defun walk-bindings (bindings environment sequential-p)
  (loop for binding in bindings
        collect (if (and (consp binding) (rest binding))
                    (list* (first binding) (walk-form (second binding) environment) (cddr binding))
                    binding)
        when sequential-p
          do (setf environment (augment-environment environment :variable (binding-variables binding)))))

(defun walk-binding-form (bindings body environment &key sequential-p documented-p)
  (cons (walk-bindings bindings environment sequential-p)
        (walk-body body environment documented-p :variable (mapcan #'binding-variables (copy-tree bindings)))))

(defun walk-definition (definition environment)
  "Walk a list of a name or LAMBDA, a lambda list and a body."
  (destructuring-bind (head lambda-list &rest body) definition
    (cons head (walk-binding-form lambda-list body environment :sequential-p t :documented-p t))))

(defun walk-function (function environment)
  (typecase function
    ((cons (eql lambda)) (walk-definition function environment))
    ((cons (eql %named-lambda)) (cons (first function) (walk-definition (rest function) environment)))
    (t function)))

(defun walk-assignment (pairs environment)
  (if (loop for (name) on pairs by #'cddr thereis (nth-value 1 (macroexpand-1 name environment)))
      (walk-form `(setf ,@pairs) environment)
      `(setq ,@(loop for (name value) on pairs by #'cddr
                     collect (if *form-visitor* (values (funcall *form-visitor* name :set environment)) name)
                     collect (walk-form value environment)))))

(defun walk-special-form (form environment)
  (destructuring-bind (operator &optional first &rest rest) form
    (ecase operator
      ((quote go) form)
      ((if progn catch throw unwind-protect multiple-value-call multiple-value-prog1 progv)
       (cons operator (walk-forms (rest form) environment)))
      ((block return-from eval-when the) (list* operator first (walk-forms rest environment)))
      (load-time-value (list* operator (walk-form first '()) rest))
      (function (list operator (walk-function first environment)))
      (setq (walk-assignment (rest form) environment))
      (tagbody (cons operator (loop for item in (rest form)
                                    for new = (if (atom item) item (walk-form item environment))
                                    ;; A statement must not turn into a tag.
                                    collect (if (and (consp item) (atom new)) `(progn ,new) new))))
      (locally (cons operator (walk-body (rest form) environment nil)))
      ((let let*) (cons operator (walk-binding-form first rest environment :sequential-p (eq operator 'let*))))
      ((flet labels)
       (let* ((names (mapcar #'first first))
              (outer (if (eq operator 'labels) (augment-environment environment :function names) environment)))
         (list* operator (mapcar (lambda (definition) (walk-definition definition outer)) first)
                (walk-body rest environment nil :function names))))
      (symbol-macrolet (list* operator first (walk-body rest environment nil :symbol-macro first)))
      (macrolet (list* operator first
                       (walk-body rest environment nil
                                  :macro (loop for (name lambda-list . body) in first
                                               collect (list name (enclose (parse-macro name lambda-list body)
                                                                           environment)))))))))

(defun compiler-macro-expansion (form environment)
  (let ((expander (compiler-macro-function (first form) environment)))
    (if (and expander (not (eq (cdr (assoc 'inline (nth-value 2 (function-information (first form) environment))))
                               'notinline)))
        (funcall *macroexpand-hook* expander form environment)
        form)))

(defun same-code-p (form other)
  (or (eq form other)
      (and (consp form) (consp other) (same-code-p (car form) (car other)) (same-code-p (cdr form) (cdr other)))))

(defun walk-visited-form (form environment)
  (multiple-value-bind (new final-p) (funcall *form-visitor* form :eval environment)
    (cond (final-p new)
          ((not (eq new form)) (walk-form new environment))
          (t (multiple-value-bind (expansion macro-p) (macroexpand-1 form environment)
               (let ((walked (if macro-p (walk-form expansion environment) (walk-expanded-form form environment))))
                 (if (same-code-p walked expansion) form walked)))))))

(defun walk-form (form environment)
  (if *form-visitor*
      (walk-visited-form form environment)
      (walk-expanded-form (macroexpand form environment) environment)))

(defun walk-expanded-form (form environment)
  (let ((operator (and (consp form) (first form))))
    (cond ((atom form) form)
          ((consp operator) (cons (walk-function operator environment) (walk-forms (rest form) environment)))
          ((special-operator-p operator) (walk-special-form form environment))
          (t (let ((rewritten (if *walking-compiler-macros* (compiler-macro-expansion form environment) form)))
               (if (eq rewritten form)
                   ;; Editors find a call in an expansion by its identity.
                   (let ((arguments (walk-forms (rest form) environment)))
                     (if (every #'eq arguments (rest form)) form (cons operator arguments)))
                   (walk-form rewritten environment)))))))

(defun macroexpand-all (form &optional environment)
  "Return FORM with every macro and symbol macro in it expanded, in ENVIRONMENT."
  (let ((*walking-compiler-macros* nil)
        (*form-visitor* nil))
    (walk-form form environment)))

(defmacro compiler-let ((&rest bindings) &body body &environment environment)
  "Expand the macros in BODY while each (variable form) of BINDINGS is bound dynamically. The forms are evaluated then."
  (progv (mapcar (lambda (binding) (if (consp binding) (first binding) binding)) bindings)
      (mapcar (lambda (binding) (and (consp binding) (eval (second binding)))) bindings)
    (let ((*walking-compiler-macros* t)
          (*form-visitor* nil))
      (walk-form `(locally ,@body) environment))))
