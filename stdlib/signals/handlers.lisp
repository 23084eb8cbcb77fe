;;;; Conditions (chapter 9): establishing handlers. This folder holds what the rest of the library uses while
;;;; it loads; the condition classes come after the object system.

(in-package "FUNCL-INTERNALS")

(declaim (type list *handlers*))
(defvar *handlers* '()
  "One function for each active HANDLER-BIND or HANDLER-CASE, innermost first. It takes a condition and the
cons of this list that holds it, tests the condition's type, and runs the handlers that apply.")

(defmacro handler-bind (bindings &body forms)
  "Run FORMS with handlers. Each binding is a type and a form whose value is called on conditions of the type."
  (dolist (binding bindings)
    (unless (typep binding '(cons t (cons t null)))
      (%simple-program-error "HANDLER-BIND: a binding is ~S; expected (type handler)" binding)))
  (with-gensyms (condition frame)
    (let ((handlers (mapcar (lambda (binding) (list (gensym "HANDLER") (second binding))) bindings)))
      `(let ,handlers
         (let ((*handlers*
                 (cons (lambda (,condition ,frame)
                         (declare (ignorable ,condition) (ignore ,frame))
                         ,@(mapcar (lambda (binding handler)
                                     `(when (typep ,condition ',(first binding))
                                        (funcall ,(first handler) ,condition)))
                                   bindings handlers))
                       *handlers*)))
           (progn ,@forms))))))

(defmacro %keep-values (variable form &body body)
  "Like MULTIPLE-VALUE-PROG1, with VARIABLE bound to the first value of FORM. The compiler does this itself,
without the list."
  (with-gensyms (values)
    `(let* ((,values (multiple-value-list ,form))
            (,variable (first ,values)))
       ,@body
       (values-list ,values))))

(defun number-clauses (clauses)
  "Return an association list from 0, 1, 2... to CLAUSES."
  (let ((position -1))
    (mapcar (lambda (clause) (cons (setq position (+ position 1)) clause)) clauses)))

(defmacro %catch-choice ((tag choice datum) form &body choices)
  "Return the values of FORM, unless it does %THROW-CHOICE to the variable TAG. Then evaluate the one of the
CASE clauses CHOICES that fits CHOICE. The usual way out of FORM is then a plain return."
  (with-gensyms (done thrown first)
    `(block ,done
       (multiple-value-bind (,choice ,datum)
           (block ,thrown
             (return-from ,done
               (%keep-values ,first (catch ,tag ,form)
                 (when (and (consp ,first) (eq (%car ,first) ,tag))
                   (return-from ,thrown (values (%car (%cdr ,first)) (%cdr (%cdr ,first))))))))
         (declare (ignorable ,datum))
         (case ,choice ,@choices)))))

(defmacro %throw-choice (tag choice datum)
  "No value of the program starts with TAG, which is private to the form that catches it."
  `(throw ,tag (list* ,tag ,choice ,datum)))

(defun expand-handler-case (form clauses)
  "The handler captures nothing, because its own cons of *HANDLERS* is the tag that it throws to. So entering
the form allocates one cons."
  (with-gensyms (frame choice condition)
    (let ((clauses (number-clauses clauses)))
      `(let ((,frame (cons (lambda (,condition ,frame)
                             (cond ,@(mapcar (lambda (clause)
                                               `((typep ,condition ',(second clause))
                                                 (%throw-choice ,frame ,(first clause) ,condition)))
                                             clauses)))
                           *handlers*)))
         (%catch-choice (,frame ,choice ,condition) (let ((*handlers* ,frame)) (progn ,form))
           ,@(mapcar (lambda (clause)
                       (destructuring-bind (number type (&optional variable) &rest body) clause
                         (declare (ignore type))
                         `(,number (let ,(and variable `((,variable ,condition))) ,@body))))
                     clauses))))))

(defmacro handler-case (form &rest clauses)
  "Run FORM. If it signals a condition of the type of a clause, unwind and run the first such clause.
If it returns, a :NO-ERROR clause receives its values."
  (let ((no-error nil) (handlers '()))
    (dolist (clause clauses)
      (cond ((typep clause '(cons (eql :no-error) (cons list list)))
             (when no-error
               (%simple-program-error "HANDLER-CASE has more than one :NO-ERROR clause"))
             (setq no-error clause))
            ((typep clause '(cons t (cons (or null (cons symbol null)) list)))
             (push clause handlers))
            (t (%simple-program-error "HANDLER-CASE: a clause is ~S; expected (type ([variable]) form...)"
                                      clause))))
    (setq handlers (revappend handlers '()))
    (cond (no-error
           (with-gensyms (handled returned)
             `(block ,handled
                (multiple-value-call (lambda ,@(rest no-error))
                  (block ,returned
                    (return-from ,handled (handler-case (return-from ,returned ,form) ,@handlers)))))))
          (handlers (expand-handler-case form handlers))
          (t form))))

(defmacro ignore-errors (&body forms)
  "Return the values of FORMS, or NIL and the condition if they signal an error."
  (with-gensyms (condition)
    `(handler-case (progn ,@forms)
       (error (,condition) (values nil ,condition)))))
