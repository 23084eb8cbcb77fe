;;;; Sequencing and iteration macros (chapters 5 and 6, apart from LOOP).

(in-package "FUNCL-INTERNALS")

(defmacro return (&optional value)
  "Leave the innermost block named NIL with the values of VALUE."
  `(return-from nil ,value))

(defmacro prog1 (first &body forms)
  "Evaluate FIRST and then FORMS, and return the primary value of FIRST."
  (with-gensyms (value)
    `(let ((,value ,first))
       (progn ,@forms)
       ,value)))

(defmacro prog2 (first second &body forms)
  "Evaluate all the forms in order, and return the primary value of SECOND."
  `(prog1 (progn ,first ,second) ,@forms))

(defun %prog-form (binder bindings body)
  (multiple-value-bind (statements declarations) (%parse-body body)
    `(block nil (,binder ,bindings ,@declarations (tagbody ,@statements)))))

(defmacro prog (bindings &body body)
  "Run BODY as a TAGBODY in a block named NIL, with BINDINGS made as by LET."
  (%prog-form 'let bindings body))

(defmacro prog* (bindings &body body)
  "Run BODY as a TAGBODY in a block named NIL, with BINDINGS made as by LET*."
  (%prog-form 'let* bindings body))

(defmacro multiple-value-list (form)
  "Return a list of the values of FORM."
  (with-gensyms (values)
    `(multiple-value-call #'(lambda (&rest ,values) ,values) ,form)))

(defmacro nth-value (n form)
  "Return value number N of FORM, counting from 0."
  (if (typep n '(integer 0 7))
      (labels ((variables (count)
                 (when (>= count 0) (cons (%make-symbol "VALUE") (variables (- count 1))))))
        (let ((variables (variables n)))
          `(multiple-value-bind ,(%reverse-list variables) ,form
             (declare (ignore ,@(rest variables)))
             ,(first variables))))
      `(nth ,n (multiple-value-list ,form))))

(defun %special-declarations (declarations)
  "Return a DECLARE expression with just the SPECIAL specifiers of DECLARATIONS."
  `(declare ,@(%filter-list (lambda (specifier) (typep specifier '(cons (eql special))))
                            (apply #'append (%map-list #'rest declarations)))))

(defmacro dolist ((variable list &optional (result nil result-p)) &body body)
  "Run BODY with VARIABLE bound to each element of LIST, and then return the values of RESULT."
  (multiple-value-bind (statements declarations) (%parse-body body)
    (with-gensyms (tail next)
      `(block nil
         (let ((,tail ,list))
           (tagbody
              ,next
              (if (typep ,tail 'cons)
                  (let ((,variable (%car ,tail)))
                    (declare (ignorable ,variable))
                    ,@declarations
                    (setq ,tail (%cdr ,tail))
                    (tagbody ,@statements)
                    (go ,next))
                  (if ,tail (%type-error ,tail 'list)))))
         ,(when result-p
            `(let ((,variable nil))
               (declare (ignorable ,variable))
               ,(%special-declarations declarations)
               ,result))))))

(defun %clamp-iteration-count (count)
  "Return the fixnum that stands for the bignum COUNT. No loop lives to tell the difference."
  (declare (integer count))
  (if (< count 0) 0 #x3fffffffffffffff))

(defmacro dotimes ((variable count &optional result) &body body)
  "Run BODY with VARIABLE bound to each integer from 0 below COUNT, and then return the values of RESULT."
  (multiple-value-bind (statements declarations) (%parse-body body)
    (with-gensyms (value limit next)
      `(block nil
         (let ((,limit ,(if (typep count 'fixnum)
                            count
                            `(let ((,value ,count))
                               (if (typep ,value 'fixnum)
                                   ,value
                                   (%truly-the fixnum (%clamp-iteration-count ,value))))))
               (,variable 0))
           (declare (fixnum ,variable))
           ,@declarations
           (tagbody
              ,next
              (when (< ,variable ,limit)
                (tagbody ,@statements)
                (setq ,variable (+ ,variable 1))
                (go ,next)))
           ,result)))))

(defun %assignments (pairs parallel-p)
  "Return a form that assigns each (variable form) of PAIRS, in turn or all at once."
  (if (and parallel-p (rest pairs))
      (let ((temporaries (%temporaries pairs)))
        `(let ,(%pair-up temporaries (%map-list #'second pairs))
           ,(%assignments (%pair-up (%map-list #'first pairs) temporaries) nil)))
      `(setq ,@(apply #'append pairs))))

(defun %do-form (operator specifications test results body)
  (let ((bindings '()) (steps '()))
    (dolist (specification specifications)
      (unless (typep specification
                     '(or symbol (cons symbol (or null (cons t (or null (cons t null)))))))
        (%simple-program-error "~S binds ~S; expected (variable [initial-form [step-form]])."
                               operator specification))
      (let ((parts (if (consp specification) specification (list specification))))
        (setq bindings (cons (list (first parts) (second parts)) bindings))
        (when (cddr parts)
          (setq steps (cons (list (first parts) (third parts)) steps)))))
    (multiple-value-bind (statements declarations) (%parse-body body)
      (with-gensyms (next)
        `(block nil
           (,(if (eq operator 'do) 'let 'let*) ,(%reverse-list bindings)
            ,@declarations
            (tagbody
               ,next
               (unless ,test
                 (tagbody ,@statements)
                 ,(%assignments (%reverse-list steps) (eq operator 'do))
                 (go ,next)))
            (progn ,@results)))))))

(defmacro do (specifications (test &rest results) &body body)
  "Run BODY until TEST is true, binding and stepping the variables in parallel."
  (%do-form 'do specifications test results body))

(defmacro do* (specifications (test &rest results) &body body)
  "Run BODY until TEST is true, binding and stepping the variables in turn."
  (%do-form 'do* specifications test results body))

(defmacro %do-tails ((tail list &optional result) &body body)
  "Run BODY with TAIL bound to each cons of LIST, which must be a proper list."
  `(do ((,tail ,list (%cdr ,tail)))
       ((typep ,tail 'atom) (if ,tail (%type-error ,tail 'list)) ,result)
     ,@body))

(defmacro %enqueue (item head tail)
  "Add ITEM at the end of the list in the variable HEAD. The variable TAIL holds its last cons, or NIL."
  (with-gensyms (cell)
    `(let ((,cell (list ,item)))
       (if ,tail (funcall #'(setf %cdr) ,cell ,tail) (setq ,head ,cell))
       (setq ,tail ,cell))))
