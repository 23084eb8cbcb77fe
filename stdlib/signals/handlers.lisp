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

(defun number-clauses (clauses)
  "Return an association list from 0, 1, 2... to CLAUSES."
  (let ((position -1))
    (mapcar (lambda (clause) (cons (setq position (+ position 1)) clause)) clauses)))

(defun expand-handler-case (form clauses)
  "The handler captures nothing, because its own cons of *HANDLERS* is the tag that it throws to. So entering
the form allocates one cons."
  (with-gensyms (done frame choice condition)
    (let ((clauses (number-clauses clauses)))
      `(block ,done
         (multiple-value-bind (,choice ,condition)
             (let ((,frame (cons (lambda (,condition ,frame)
                                   (cond ,@(mapcar (lambda (clause)
                                                     `((typep ,condition ',(second clause))
                                                       (throw ,frame (values ,(first clause) ,condition))))
                                                   clauses)))
                                 *handlers*)))
               (catch ,frame
                 (return-from ,done (let ((*handlers* ,frame)) (progn ,form)))))
           (declare (ignorable ,condition))
           (case ,choice
             ,@(mapcar (lambda (clause)
                         (destructuring-bind (number type (&optional variable) &rest body) clause
                           (declare (ignore type))
                           `(,number (let ,(and variable `((,variable ,condition))) ,@body))))
                       clauses)))))))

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
