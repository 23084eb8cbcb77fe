;;;; DEFUN, and the functions that its expander calls.

(in-package "FUNCL-INTERNALS")

(%defun '%parse-body
  #'(%named-lambda %parse-body (body &optional documentation-p)
      (labels ((scan (forms declarations documentation)
                 (let ((form (car forms)))
                   (cond ((typep form '(cons (eql declare)))
                          (scan (cdr forms) (%append-2 declarations (list form)) documentation))
                         ((and documentation-p (not documentation) (typep form 'string) (cdr forms))
                          (scan (cdr forms) declarations form))
                         (t (values forms declarations documentation))))))
        (scan body '() nil)))
  "Return the forms of BODY, its DECLARE expressions and, if DOCUMENTATION-P, its documentation string.")

(%defun '%carried-documentation
  #'(%named-lambda %carried-documentation (documentation)
      (and documentation (not *booting*) (not (%library-code-p)) (list documentation)))
  "Return a list of DOCUMENTATION if the function that is being defined is to carry it. The library's functions are
never replaced, so their names can.")

(%defun '%block-name
  #'(%named-lambda %block-name (name)
      (cond ((typep name 'symbol) name)
            ((typep name '(cons (eql setf) (cons symbol null))) (car (cdr name)))
            (t (%simple-program-error "~S is not a function name; expected a symbol or (SETF symbol)."
                                      name))))
  "Return the symbol in the function name NAME.")

(%defun '%independent-of-environment-p
  #'(%named-lambda %independent-of-environment-p (form environment)
      (let ((fuel 20000))                 ; A circular constant must not hang the walk.
        (labels ((bound-p (symbol entries)
                   (and entries
                        (let ((name (car (cdr (car entries)))))
                          (or (eq symbol (if (typep name 'cons) (car (cdr name)) name))
                              (bound-p symbol (cdr entries))))))
                 (free-p (tree)
                   (if (typep tree 'cons)
                       (and (> (setq fuel (- fuel 1)) 0) (free-p (car tree)) (free-p (cdr tree)))
                       (not (bound-p tree environment)))))
          (or (null environment) (free-p form)))))
  "Return true if FORM mentions no name that ENVIRONMENT binds.")

(%defun '%function-form
  #'(%named-lambda %function-form (named-lambda)
      (let ((parts (cdr named-lambda)))
        `(function (lambda ,(car (cdr parts)) (declare (%named-lambda ,(car parts))) ,@(cdr (cdr parts))))))
  "Return a form for the function of NAMED-LAMBDA that has only standard syntax, for code walkers.")

(%defmacro 'defun
  #'(%named-lambda (macro-function defun) (form environment)
      (let* ((arguments (%macro-arguments form 2))
             (name (car arguments))
             (block-name (%block-name name)))
        (multiple-value-bind (forms declarations documentation) (%parse-body (cdr (cdr arguments)) t)
          (let* ((carried (%carried-documentation documentation))
                 (body (%append-2 carried (%append-2 declarations `((block ,block-name ,@forms)))))
                 (code `(,(car (cdr arguments)) ,@body))
                 (definition `(%named-lambda ,name ,@code))
                 (inline (and (eq (%info (%function-record name) :inline) :inline)
                              (%independent-of-environment-p code environment)
                              `(',definition))))
            `(progn
               (eval-when (:compile-toplevel) (%note-function ',name ,@inline))
               (%defun ',name ,(%function-form definition) ,(if carried nil documentation) ,@inline))))))
  "Define a global function.")
