;;;; Lexical environments, macro expansion and constant forms (chapter 3).

(in-package "FUNCL-INTERNALS")

(defvar *macroexpand-hook* 'funcall
  "The function that MACROEXPAND-1 calls with an expander, a form and an environment.")

(defvar *policy-limits* '() "A (quality least . most) for each quality whose level no declaration can take further.")

(defun %local-operator (name environment)
  "Return the entry of ENVIRONMENT for the local function or macro NAME, or NIL."
  (dolist (entry environment)
    (when (and (%memq (first entry) '(:macro :function))
               (if (consp name)
                   (and (consp (second entry)) (eq (second (second entry)) (second name)))
                   (eq (second entry) name)))
      (return entry))))

(defun %symbol-macro-expansion (symbol environment)
  "Return the expansion of SYMBOL and true, or SYMBOL and false if it is not a symbol macro."
  (dolist (entry environment)
    (when (eq (second entry) symbol)
      (case (first entry)
        (:symbol-macro (return-from %symbol-macro-expansion (values (cddr entry) t)))
        (:variable (return-from %symbol-macro-expansion (values symbol nil))))))
  (let ((global (%info symbol :symbol-macro)))
    (if global (values (first global) t) (values symbol nil))))

(defun %declaring-environment (specifiers environment)
  "Return ENVIRONMENT with an entry for the declaration SPECIFIERS. No program binds the name that it has."
  (if specifiers (cons (list* 'declare '*policy* specifiers) environment) environment))

(defun %environment-policy (environment)
  "Return an association list from optimisation qualities to their levels in ENVIRONMENT. The first entry counts."
  (let ((policy *policy*))
    (dolist (entry (%reverse-list environment) policy)
      (dolist (specifier (and (eq (first entry) 'declare) (cddr entry)))
        (dolist (quality (and (typep specifier '(cons (eql optimize))) (rest specifier)))
          (setq policy (cons (if (consp quality) (cons (first quality) (or (second quality) 3)) (cons quality 3))
                             policy)))))))

(defun macro-function (symbol &optional environment)
  "Return the expander of the macro SYMBOL in ENVIRONMENT, or NIL."
  (declare (symbol symbol))
  (let ((entry (%local-operator symbol environment)))
    (cond ((null entry) (%info symbol :macro))
          ((eq (first entry) :macro) (cddr entry))
          (t nil))))

(defun macroexpand-1 (form &optional environment)
  "Expand FORM once. The second value tells whether it was a macro form or a symbol macro."
  (flet ((expand (expander)
           (values (if (eq *macroexpand-hook* 'funcall)
                       (funcall expander form environment)
                       (funcall *macroexpand-hook* expander form environment))
                   t)))
    (typecase form
      (symbol
       (multiple-value-bind (expansion macro-p) (%symbol-macro-expansion form environment)
         (if macro-p
             (expand (lambda (form environment) (declare (ignore form environment)) expansion))
             (values form nil))))
      ((cons symbol)
       (let ((expander (macro-function (first form) environment)))
         (if expander (expand expander) (values form nil))))
      (t (values form nil)))))

(defun macroexpand (form &optional environment)
  "Expand FORM until it is no macro form or symbol macro. The second value tells whether it was one."
  (do ((expanded-p nil t))
      (nil)
    (multiple-value-bind (expansion macro-p) (macroexpand-1 form environment)
      (unless macro-p
        (return (values form expanded-p)))
      (setq form expansion))))

(defun constantp (form &optional environment)
  "Return true if FORM is quoted, evaluates to itself or names a constant."
  (declare (ignore environment))
  (or (%literal-form-p form)
      (and (symbolp form) (%constant-variable-p form))))

(defun %constant-form-value (form &optional environment)
  "Return the value of FORM, which satisfies CONSTANTP."
  (declare (ignore environment))
  (typecase form
    (cons (second form))
    ((or keyword boolean) form)
    (symbol (%symbol-global-value form))
    (t form)))
