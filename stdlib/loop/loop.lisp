;;;; LOOP: the choice of clause, conditionals, and the assembly of the expansion.

(in-package "FUNCL-INTERNALS")

(defun loop-selectable-clause ()
  "Read a clause of the kind that a conditional may govern, and return its form."
  (let ((token (loop-next "a clause")))
    (case (loop-keyword token)
      ((:do :doing) `(progn ,@(loop-compound-forms)))
      (:return `(return-from ,*loop-name* ,(loop-form-or-it)))
      ((:collect :collecting) (loop-list-clause :collect))
      ((:append :appending) (loop-list-clause :append))
      ((:nconc :nconcing) (loop-list-clause :nconc))
      ((:sum :summing) (loop-sum-clause nil))
      ((:count :counting) (loop-sum-clause t))
      ((:maximize :maximizing) (loop-extremum-clause '>))
      ((:minimize :minimizing) (loop-extremum-clause '<))
      ((:if :when) (loop-conditional-clause nil))
      (:unless (loop-conditional-clause t))
      (t (loop-error "~S does not start a clause that is allowed here" token)))))

(defun loop-branch (it)
  "Read clauses joined by AND. In the first of them, the token IT stands for the variable IT."
  (do ((forms (list (let ((*loop-it* it)) (loop-selectable-clause)))
              (cons (let ((*loop-it* nil)) (loop-selectable-clause)) forms)))
      ((not (loop-accept :and)) `(progn ,@(loop-in-order forms)))))

(defun loop-conditional-clause (negated-p)
  (let* ((test (loop-form))
         (it (make-symbol "IT"))
         (then (loop-branch it))
         (else (and (loop-accept :else) (loop-branch it))))
    (loop-accept :end)
    `(let ((,it ,test))
       ,(if negated-p `(if ,it ,else ,then) `(if ,it ,then ,else)))))

(defun loop-clause ()
  (setq *loop-clause-start* *loop-tokens*)
  (let ((keyword (loop-accept :for :as :with :repeat :initially :finally
                              :while :until :always :never :thereis)))
    (flet ((emit (form) (push form *loop-body*)))
      (case keyword
        ((:for :as) (loop-for-clause))
        (:with (loop-with-clause))
        (:repeat (loop-repeat-clause))
        (:initially (setq *loop-prologue* (revappend (loop-compound-forms) *loop-prologue*)))
        (:finally (setq *loop-epilogue* (revappend (loop-compound-forms) *loop-epilogue*)))
        (:while (emit (loop-exit-when `(not ,(loop-form)))))
        (:until (emit (loop-exit-when (loop-form))))
        ((:always :never :thereis) (emit (loop-truth-clause keyword)))
        (t (emit (loop-selectable-clause)))))))

(defun loop-assemble ()
  "Build the expansion. The end of the head that is the same in every iteration is written once, at the top
of the cycle. That is where a counter's end test goes, so that it guards both the body and the step."
  (let ((shared '()) (first-forms '()) (later-forms '()))
    (dolist (part *loop-head*)
      (if (and (eq (car part) (cdr part)) (null first-forms) (null later-forms))
          (setq shared (append (car part) shared))
          (setq first-forms (append (car part) first-forms)
                later-forms (append (cdr part) later-forms))))
    (let ((form `(progn (tagbody
                           ,@(loop-in-order *loop-prologue*)
                           ,@first-forms
                         %loop-next
                           ,@shared
                           ,@(loop-in-order *loop-body*)
                           ,@(and *loop-first-flag* `((setq ,*loop-first-flag* nil)))
                           ,@later-forms
                           (go %loop-next)
                         %loop-end
                           ,@(loop-in-order *loop-epilogue*))
                        ,(loop-result-form))))
      (dolist (wrapper *loop-wrappers*)
        (setq form (append wrapper (list form))))
      `(block ,*loop-name* ,form))))

(defun loop-expand (tokens environment)
  (let ((*loop-tokens* tokens) (*loop-clause-start* tokens) (*loop-environment* environment)
        (*loop-name* nil) (*loop-variables* '()) (*loop-wrappers* '()) (*loop-bindings* '())
        (*loop-declarations* '()) (*loop-prologue* '()) (*loop-epilogue* '()) (*loop-head* '())
        (*loop-steps-by-forms* nil) (*loop-body* '()) (*loop-first-flag* nil) (*loop-accumulators* '()) (*loop-it* nil))
    (when (loop-accept :named)
      (setq *loop-name* (loop-next "a name"))
      (unless (symbolp *loop-name*)
        (loop-error "found ~S; expected a symbol" *loop-name*)))
    (do () ((null *loop-tokens*) (loop-assemble))
      (loop-clause))))

(defmacro loop (&rest clauses &environment environment)
  "Repeat a body of compound forms for ever, or iterate as the keyword clauses of section 6.1 direct."
  (if (dolist (clause clauses t)
        (when (atom clause)
          (return nil)))
      (let ((next (make-symbol "NEXT")))
        `(block nil (tagbody ,next ,@clauses (go ,next))))
      (loop-expand clauses environment)))

(defmacro loop-finish ()
  "End the innermost extended LOOP normally: run its FINALLY forms and return what it has accumulated."
  '(go %loop-end))
