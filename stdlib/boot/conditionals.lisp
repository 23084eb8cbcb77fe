;;;; The macros that DEFUN and DEFMACRO are written with. They take their forms apart by hand.

(in-package "FUNCL-INTERNALS")

(%defmacro 'lambda
  #'(%named-lambda (macro-function lambda) (form environment)
      (declare (ignore environment))
      `(function ,form))
  "Make a function from a lambda list and a body.")

(%defmacro 'when
  #'(%named-lambda (macro-function when) (form environment)
      (declare (ignore environment))
      (let ((arguments (%macro-arguments form 1)))
        `(if ,(car arguments) (progn ,@(cdr arguments)) nil)))
  "Evaluate the body if the test is true.")

(%defmacro 'unless
  #'(%named-lambda (macro-function unless) (form environment)
      (declare (ignore environment))
      (let ((arguments (%macro-arguments form 1)))
        `(if ,(car arguments) nil (progn ,@(cdr arguments)))))
  "Evaluate the body if the test is false.")

(%defmacro 'and
  #'(%named-lambda (macro-function and) (form environment)
      (declare (ignore environment))
      (labels ((chain (forms)
                 (if (cdr forms)
                     `(if ,(car forms) ,(chain (cdr forms)) nil)
                     (car forms))))
        (if (%macro-arguments form 0) (chain (cdr form)) t)))
  "Evaluate the forms until one is false. Return NIL then, or else the values of the last.")

(%defmacro 'or
  #'(%named-lambda (macro-function or) (form environment)
      (declare (ignore environment))
      (labels ((chain (forms)
                 (if (cdr forms)
                     (let ((value (%make-symbol "VALUE")))
                       `(let ((,value ,(car forms)))
                          (if ,value ,value ,(chain (cdr forms)))))
                     (car forms))))
        (chain (%macro-arguments form 0))))
  "Evaluate the forms until one is true. Return its value, or else the values of the last.")

(%defmacro 'cond
  #'(%named-lambda (macro-function cond) (form environment)
      (declare (ignore environment))
      (labels ((chain (clauses)
                 (when clauses
                   (let ((clause (car clauses)))
                     (unless (and clause (%proper-list-p clause))
                       (%simple-program-error "The COND clause ~S is not a list that starts with a test."
                                              clause))
                     (if (cdr clause)
                         (if (eq (car clause) t)
                             `(progn ,@(cdr clause))
                             `(if ,(car clause) (progn ,@(cdr clause)) ,(chain (cdr clauses))))
                         `(or ,(car clause) ,(chain (cdr clauses))))))))
        (chain (%macro-arguments form 0))))
  "Evaluate the body of the first clause whose test is true.")

(%defmacro 'multiple-value-bind
  #'(%named-lambda (macro-function multiple-value-bind) (form environment)
      (declare (ignore environment))
      (let* ((arguments (%macro-arguments form 2))
             (variables (car arguments))
             (values-form (car (cdr arguments)))
             (body (cdr (cdr arguments)))
             (others (%make-symbol "OTHERS")))
        (labels ((symbols-p (list)
                   (or (null list) (and (typep list '(cons symbol)) (symbols-p (cdr list))))))
          (unless (symbols-p variables)
            (%simple-program-error "MULTIPLE-VALUE-BIND binds ~S; expected a list of symbols." variables)))
        (if (typep variables '(cons t null))
            `(let ((,(car variables) ,values-form)) ,@body)
            `(multiple-value-call #'(lambda (&optional ,@(%append-2 variables `(&rest ,others)))
                                      (declare (ignore ,others))
                                      ,@(or body '(nil)))
               ,values-form))))
  "Evaluate the body with the variables bound to the values of a form.")
