;;;; Conditions (chapter 9): restarts.

(in-package "FUNCL-INTERNALS")

(declaim (inline %make-restart))
(defstruct (restart (:conc-name %restart-) (:copier nil) (:predicate %restart-p)
                    (:constructor %make-restart (name action report interactive test)))
  "A way to continue a computation, which a handler or a user may choose."
  (name nil :type symbol :read-only t)
  ;; A function designator, or the number of a RESTART-CASE clause.
  (action nil :type (or function symbol fixnum) :read-only t)
  ;; NIL, a string, or a designator for a function of a stream.
  (report nil :type (or function symbol string) :read-only t)
  (interactive nil :type (or function symbol) :read-only t)
  (test nil :type (or function symbol) :read-only t))

(declaim (type list *restarts* *condition-restarts*))
(defvar *restarts* '()
  "A list of restarts for each active RESTART-BIND or RESTART-CASE, innermost first.
The list that a RESTART-CASE makes is also the tag that it catches.")

(defvar *condition-restarts* '()
  "An association list from conditions to the restarts that belong to them.")

(defvar *restarts-under-test* '()
  "The restarts whose tests are running. They are hidden from those tests, which may look for restarts.")

(defun restart-name (restart)
  "Return the name of RESTART, or NIL if it is anonymous."
  (declare (type restart restart))
  (%restart-name restart))

(defun %report-restart (restart stream)
  "Write what RESTART does to STREAM."
  (let ((report (%restart-report restart)))
    (cond ((stringp report) (write-string report stream))
          (report (funcall report stream))
          (t (prin1 (or (%restart-name restart) restart) stream)))))

;;; Finding and invoking

(defun restart-applicable-p (restart condition)
  "True unless RESTART belongs only to conditions other than CONDITION, or its test rejects CONDITION."
  (and (or (null condition)
           (let ((owned-p nil))
             (dolist (entry *condition-restarts* (not owned-p))
               (when (member restart (cdr entry) :test #'eq)
                 (if (eq (car entry) condition)
                     (return t)
                     (setq owned-p t))))))
       (let ((test (%restart-test restart)))
         (or (null test)
             (and (not (member restart *restarts-under-test* :test #'eq))
                  (let ((*restarts-under-test* (cons restart *restarts-under-test*)))
                    (funcall test condition)))))))

(defun compute-restarts (&optional condition)
  "Return the active restarts that apply to CONDITION, innermost first."
  (let ((found '()))
    (dolist (cluster *restarts* (nreconc found '()))
      (dolist (restart cluster)
        (when (restart-applicable-p restart condition)
          (push restart found))))))

(defun find-restart (identifier &optional condition)
  "Return the innermost active restart that applies to CONDITION and is, or is named, IDENTIFIER; or NIL."
  (declare (type (or symbol restart) identifier))
  (dolist (cluster *restarts*)
    (dolist (restart cluster)
      (when (and (or (eq restart identifier) (eq (%restart-name restart) identifier))
                 (restart-applicable-p restart condition))
        (return-from find-restart restart)))))

(defun inactive-restart-error (identifier)
  (error 'simple-control-error :format-control "The restart ~S is not active."
                               :format-arguments (list identifier)))

(defun required-restart (designator condition)
  (cond ((%restart-p designator) designator)
        ((find-restart designator condition))
        (t (inactive-restart-error designator))))

(defun %invoke-restart (restart arguments)
  (let ((action (%restart-action restart)))
    (dolist (cluster *restarts* (inactive-restart-error restart))
      (when (member restart cluster :test #'eq)
        (if (typep action 'fixnum)
            (%throw-choice cluster action arguments)
            (return (apply action arguments)))))))

(defun invoke-restart (restart &rest arguments)
  "Call RESTART, an active restart or the name of one, on ARGUMENTS."
  (%invoke-restart (required-restart restart nil) arguments))

(defvar *form-asker* nil
  "While an interactive function runs, ASK-FOR-FORM. So a program that only offers restarts keeps no compiler.")

(defun ask-for-form ()
  "Ask the user for a form, and return a list of its value."
  (format *query-io* "~&Enter a form to evaluate: ")
  (finish-output *query-io*)
  (list (eval (read *query-io*))))

(defun invoke-restart-interactively (restart)
  "Call RESTART on the arguments that its interactive function asks for."
  (let* ((restart (required-restart restart nil))
         (interactive (%restart-interactive restart)))
    (%invoke-restart restart (and interactive (let ((*form-asker* #'ask-for-form)) (funcall interactive))))))

(defun invoke-optional-restart (name condition arguments)
  (let ((restart (find-restart name condition)))
    (and restart (%invoke-restart restart arguments))))

(defun invoke-exiting-restart (name condition)
  (%invoke-restart (required-restart name condition) '())
  (error 'simple-control-error :format-control "The ~S restart returned; it must transfer control."
                               :format-arguments (list name)))

(defun abort (&optional condition)
  "Invoke the ABORT restart. It is a CONTROL-ERROR if there is none."
  (invoke-exiting-restart 'abort condition))

(defun muffle-warning (&optional condition)
  "Invoke the MUFFLE-WARNING restart. It is a CONTROL-ERROR if there is none."
  (invoke-exiting-restart 'muffle-warning condition))

(defun continue (&optional condition)
  "Invoke the CONTINUE restart, or return NIL if there is none."
  (invoke-optional-restart 'continue condition '()))

(defun store-value (value &optional condition)
  "Invoke the STORE-VALUE restart on VALUE, or return NIL if there is none."
  (invoke-optional-restart 'store-value condition (list value)))

(defun use-value (value &optional condition)
  "Invoke the USE-VALUE restart on VALUE, or return NIL if there is none."
  (invoke-optional-restart 'use-value condition (list value)))

(defun %read-evaluated-form ()
  "The interactive function of the library's restarts that take one value."
  (funcall *form-asker*))

;;; Establishing

(defun restart-binding-form (binding)
  (destructuring-bind (name function &rest options
                       &key report-function interactive-function test-function)
      binding
    (declare (ignore report-function interactive-function test-function))
    (if options
        `(make-bound-restart ',name ,function ,@options)
        `(%make-restart ',name ,function nil nil nil))))

(defun make-bound-restart (name function &key report-function interactive-function test-function)
  (%make-restart name function report-function interactive-function test-function))

(defmacro restart-bind (bindings &body forms)
  "Run FORMS with restarts. Each binding has a name, a function, and optionally :REPORT-FUNCTION,
:INTERACTIVE-FUNCTION and :TEST-FUNCTION. Invoking such a restart does not unwind."
  `(let ((*restarts* (cons (list ,@(mapcar #'restart-binding-form bindings)) *restarts*)))
     (progn ,@forms)))

(defmacro with-condition-restarts (condition-form restarts-form &body forms)
  "Run FORMS with a list of restarts belonging to a condition, so that they do not apply to others."
  `(let ((*condition-restarts* (cons (cons ,condition-form ,restarts-form) *condition-restarts*)))
     (progn ,@forms)))

(defun parse-restart-clause (number clause)
  "Return a form that makes the restart of a RESTART-CASE clause, and the clause's lambda expression."
  (unless (typep clause '(cons symbol (cons list list)))
    (%simple-program-error "RESTART-CASE: a clause is ~S; expected (name lambda-list form...)" clause))
  (do ((body (cddr clause) (cddr body))
       (options '() (list* (first body) (second body) options)))
      ((not (and (rest body) (member (first body) '(:report :interactive :test))))
       (flet ((option (key)
                (let ((value (getf options key)))
                  (if (typep value '(or null string)) value `(function ,value)))))
         (values `(%make-restart ',(first clause) ,number
                                 ,(option :report) ,(option :interactive) ,(option :test))
                 `(lambda ,(second clause) ,@body))))))

(defun restartable-form (form environment)
  "If FORM is a call that signals, rewrite it so that the innermost restarts belong to its condition."
  (let ((expansion (macroexpand form environment)))
    (if (and (typep expansion '(cons (member signal error cerror warn) cons))
             (or (not (eq (first expansion) 'cerror)) (cddr expansion)))
        `(signal-with-restarts ',(first expansion) ,@(rest expansion))
        form)))

(defun apply-clause-form (lambda-expression arguments)
  "A clause that takes no arguments and is given none is run in place, without making a function."
  (if (second lambda-expression)
      `(apply ,lambda-expression ,arguments)
      `(progn (when ,arguments (restart-arguments-error ,arguments))
              (,lambda-expression))))

(defun restart-arguments-error (arguments)
  (%simple-program-error "A restart that takes no arguments was invoked with ~S." arguments))

(defmacro restart-case (form &rest clauses &environment environment)
  "Run FORM with a restart for each clause. Invoking one unwinds, and applies the clause to the arguments."
  (with-gensyms (cluster choice arguments)
    (let ((restarts '()) (cases '()))
      (dolist (clause (revappend (number-clauses clauses) '()))
        (multiple-value-bind (restart function) (parse-restart-clause (car clause) (cdr clause))
          (push restart restarts)
          (push `(,(car clause) ,(apply-clause-form function arguments)) cases)))
      (if clauses
          `(let ((,cluster (list ,@restarts)))
             (%catch-choice (,cluster ,choice ,arguments)
                 (let ((*restarts* (cons ,cluster *restarts*)))
                   (progn ,(restartable-form form environment)))
               ,@cases))
          form))))

(defmacro with-simple-restart ((name format-control &rest format-arguments) &body forms)
  "Return the values of FORMS, or NIL and T if the restart called NAME is invoked."
  (with-gensyms (stream)
    `(restart-case ,(if (and forms (null (rest forms))) (first forms) `(progn ,@forms))
       (,name ()
         :report (lambda (,stream) (format ,stream ,format-control ,@format-arguments))
         (values nil t)))))
