;;;; Objects (section 7.6.6): turning the form that a method combination returns into a function.
;;;;
;;;; An effective method takes the arguments of its generic function. It is built from closures, one for each
;;;; operator in the form, so it needs no compiler unless the form binds variables or transfers control.

(in-package "FUNCL-INTERNALS")

(defun spread-arguments-lambda (count variadic-p body)
  "Return the form of ARITY-LAMBDA for a closure of COUNT arguments. If VARIADIC-P, it takes any number, and makes a
list only of those that follow the first COUNT."
  (let ((variables (loop repeat count collect (gensym "ARGUMENT")))
        (more (and variadic-p (gensym "MORE")))
        (absent `',(make-symbol "ABSENT")))
    (flet ((by-count (exact longer)
             (if variadic-p
                 `(cond ,@(loop for variable in variables
                                for given from 0
                                collect `((eq ,variable ,absent) ,(funcall exact (subseq variables 0 given))))
                        (t ,longer))
                 (funcall exact variables))))
      `(function
        (%named-lambda (generic-function call)
            ,(if variadic-p
                 `(&optional ,@(mapcar (lambda (variable) (list variable absent)) variables) &rest ,more)
                 variables)
          (declare (ignorable ,@variables ,@(and more (list more))))
          (macrolet ((pass-arguments (function)
                       (list 'let (list (list 'callee (list '%truly-the 'function function)))
                             ',(by-count (lambda (given) `(funcall callee ,@given))
                                         `(apply callee ,@variables ,more))))
                     (argument-list ()
                       ',(by-count (lambda (given) `(list ,@given)) `(list* ,@variables ,more)))
                     (argument-count ()
                       ',(by-count #'length `(+ ,count (length ,more))))
                     (argument-at (position)
                       (list 'let (list (list 'place position))
                             '(cond ,@(loop for (variable . others) on variables
                                            for index from 0
                                            collect (list (or (not (or others more)) `(eql place ,index)) variable))
                                    ,@(and more `((t (nth (- place ,count) ,more))))))))
            ,@body))))))

(defconstant +fixed-arity-limit+ 4 "The most arguments for which there is a closure that takes just so many.")

(defmacro variadic-lambda (&body body)
  (spread-arguments-lambda 6 t body))

(defun arity-case-form (arity body variadic-form)
  `(case ,arity
     ,@(loop for count from 1 to +fixed-arity-limit+ collect `(,count ,(spread-arguments-lambda count nil body)))
     (t ,variadic-form)))

(defmacro arity-lambda (arity &body body)
  "Return a closure that takes ARITY arguments, or any number if ARITY is NIL or large, and runs BODY.
In BODY, (PASS-ARGUMENTS function) calls a function on them, (ARGUMENT-AT position) returns one that is there,
(ARGUMENT-COUNT) counts them and (ARGUMENT-LIST) returns them all."
  (arity-case-form arity body `(variadic-lambda ,@body)))

(defmacro compact-arity-lambda (arity &body body)
  "Like ARITY-LAMBDA, with less code: the closure that takes any number of arguments makes a list of them."
  (arity-case-form arity body (spread-arguments-lambda 0 t body)))

(defmacro call-method (&whole form method &optional next-methods &rest more)
  "In an effective method form, call METHOD, with NEXT-METHODS for its CALL-NEXT-METHOD."
  (declare (ignore method next-methods more))
  `(error "~S is outside an effective method." ',form))

(defmacro make-method (&whole whole form)
  "Inside CALL-METHOD, stand for a method whose body is FORM."
  (declare (ignore form))
  `(error "~S is outside CALL-METHOD." ',whole))

(defun make-method-form-p (object)
  (typep object '(cons (eql make-method) (cons t null))))

(defun method-object (method)
  "Return METHOD as an object, for a method function's list of next methods."
  (if (make-method-form-p method)
      (let ((function (effective-method-closure (second method) nil)))
        (make-fast-method 'standard-method (constantly function) '(:lambda-list (&rest arguments))))
      method))

(defvar *last-method* nil
  "The method whose function is being called with no next methods. The function is not told whose it is.")

(defun call-method-function (method function arguments next-methods more)
  (if next-methods
      (apply function arguments next-methods more)
      (let ((*last-method* method))
        (apply function arguments '() more))))

(defvar *interposers* '()
  "A (metaobject . function) for each generic function and method that is traced. The function wraps what is called.")

(defun method-closure (method next-methods arity &rest more)
  "Return a function of the generic function's arguments that calls METHOD, a method or a MAKE-METHOD form.
MORE are further arguments for its method function."
  (funcall (or (cdr (assoc method *interposers*)) #'identity) (plain-method-closure method next-methods arity more)))

(defun plain-method-closure (method next-methods arity more)
  (cond ((make-method-form-p method)
         (effective-method-closure (second method) arity))
        ((and (instance-of-p method 'standard-method) (%method-maker method))
         (funcall (%method-maker method) method (next-methods-function next-methods arity)))
        (t
         (let ((function (method-function method))
               (next-methods (mapcar #'method-object next-methods)))
           (lambda (&rest arguments)
             (call-method-function method function arguments next-methods more))))))

(defun next-methods-function (next-methods arity)
  (and next-methods (method-closure (first next-methods) (rest next-methods) arity)))

(defun sequence-closure (operator closures arity)
  "Join CLOSURES, of which there is at least one, as the forms of OPERATOR: PROGN, AND or OR."
  (if (null (rest closures))
      (first closures)
      (let ((head (first closures))
            (tail (sequence-closure operator (rest closures) arity)))
        (ecase operator
          (progn (arity-lambda arity (pass-arguments head) (pass-arguments tail)))
          (and (compact-arity-lambda arity (and (pass-arguments head) (pass-arguments tail))))
          (or (compact-arity-lambda arity (or (pass-arguments head) (pass-arguments tail))))))))

(defun call-closure (name operands arity)
  "Return a closure that calls the function NAME on the values of the closures OPERANDS."
  (destructuring-bind (&optional left right &rest more) operands
    (cond ((and more (member name '(+ max min)))
           (call-closure name (cons (call-closure name (list left right) arity) more) arity))
          ((and right (eq name '+))
           (compact-arity-lambda arity (+ (pass-arguments left) (pass-arguments right))))
          ((and right (null more))
           (compact-arity-lambda arity (funcall name (pass-arguments left) (pass-arguments right))))
          (t
           (compact-arity-lambda arity
             (let ((values '()))
               (dolist (operand operands (apply name (nreverse values)))
                 (push (pass-arguments operand) values))))))))

;;; The standard's combinations return only forms that closures can express. Whatever lets a program return others
;;; installs the function that compiles them, so that only such a program keeps the compiler.

(declaim (type (or null function) *effective-method-compiler*))

(defvar *effective-method-compiler* nil "A function of a form and an arity, once a program has its own combination.")

(defvar *effective-method-protocol* (list 'compute-effective-method)
  "A weak list. In a program that cannot reach the generic function, that has only its standard method.")

(defun compiled-effective-method (form arity)
  (funcall (or *effective-method-compiler* (%info (first *effective-method-protocol*) :effective-method-compiler))
           form arity))

(defun compile-effective-method (form arity)
  "Return the function for FORM, which closures cannot express unless it is a macro call."
  (when (and (typep form '(cons symbol)) (macro-function (first form)) (not (special-operator-p (first form))))
    (return-from compile-effective-method (effective-method-closure (macroexpand-1 form) arity)))
  (with-gensyms (arguments)
    (eval `(lambda (&rest ,arguments)
             (declare (ignorable ,arguments))
             (macrolet ((%effective-method-arguments ()
                          ',arguments)
                        (call-method (method &optional next-methods &rest more)
                          (list 'apply (list 'quote (apply #'method-closure method next-methods ,arity more))
                                ',arguments)))
               ,form)))))

(defun effective-method-closure (form arity)
  "Return a function of ARITY arguments that evaluates the effective method FORM."
  (flet ((constant (value)
           (compact-arity-lambda arity value))
         (closures (forms)
           (mapcar (lambda (form) (effective-method-closure form arity)) forms)))
    (when (atom form)
      (return-from effective-method-closure
        (if (typep form '(and symbol (not keyword) (not boolean)))
            (compiled-effective-method form arity)
            (constant form))))
    (destructuring-bind (operator &rest operands) form
      (case operator
        (call-method
         (destructuring-bind (method &optional next-methods &rest more) operands
           (apply #'method-closure method next-methods arity more)))
        (%effective-method-arguments
         (lambda (&rest arguments) arguments))
        (quote
         (constant (first operands)))
        ((progn and or)
         (if operands
             (sequence-closure operator (closures operands) arity)
             (constant (eq operator 'and))))
        (multiple-value-prog1
         (destructuring-bind (head tail) (closures (list (first operands) `(progn ,@(rest operands))))
           (arity-lambda arity (multiple-value-prog1 (pass-arguments head) (pass-arguments tail)))))
        (if
         (destructuring-bind (test then &optional (else (constant nil))) (closures operands)
           (compact-arity-lambda arity (if (pass-arguments test) (pass-arguments then) (pass-arguments else)))))
        (t
         (if (and (symbolp operator) (functionp (%symbol-function operator)) (not (special-operator-p operator)))
             (call-closure operator (closures operands) arity)
             (compiled-effective-method form arity)))))))

(defun check-call-keywords (arguments keywords)
  (check-keyword-pairs arguments)
  (loop for key in arguments by #'cddr
        unless (or (member key keywords :test #'eq)
                   (eq key :allow-other-keys)
                   (getf arguments :allow-other-keys))
          do (%unknown-keyword-error key)))

(defun add-keyword-check (function signature methods)
  "Wrap FUNCTION in the check of section 7.6.5, for METHODS. A generic function whose SIGNATURE has &REST
and no &KEY passes on any keyword, since its callers cannot know which methods it has."
  (let* ((signatures (cons signature (mapcar #'%method-signature methods)))
         (keywords (accepted-keywords signatures))
         (start (signature-positional-count signature)))
    (if (and (listp keywords) (signature-key-p signature))
        (let ((general (lambda (&rest arguments)
                         (check-call-keywords (nthcdr start arguments) keywords)
                         (apply function arguments))))
          (flet ((accepted-p (key)
                   (dolist (keyword keywords nil)
                     (when (eq keyword key)
                       (return t)))))
            (declare (inline accepted-p))
            (variadic-lambda
              (pass-arguments (if (case (- (argument-count) (%truly-the index start))
                                    (0 t)
                                    (2 (accepted-p (argument-at start)))
                                    (4 (and (accepted-p (argument-at start)) (accepted-p (argument-at (+ start 2))))))
                                  function
                                  general)))))
        function)))

(defun check-generic-argument-count (generic-function arguments)
  (let ((signature (%generic-function-signature generic-function))
        (count (length arguments)))
    (when (and signature
               (or (< count (length (signature-required signature)))
                   (and (not (signature-variadic-p signature))
                        (> count (signature-positional-count signature)))))
      (%argument-count-error (%generic-function-name generic-function) count))))

(defun generic-function-takes-plain-arguments-p (generic-function count)
  "Return true if GENERIC-FUNCTION takes COUNT or more arguments, of which the first COUNT need not be keywords."
  (declare (type index count))
  (let ((signature (%generic-function-signature generic-function)))
    (or (null signature)
        (>= (signature-positional-count signature) count)
        (and (signature-variadic-p signature)
             (not (and (signature-key-p signature)
                       (listp (accepted-keywords
                               (cons signature (mapcar #'%method-signature
                                                       (%generic-function-methods generic-function)))))))))))

(defun combined-methods-function (generic-function methods arity)
  (let ((combination (%generic-function-method-combination generic-function)))
    (effective-method-closure
     (if (or (direct-instance-p generic-function 'standard-generic-function) (null *effective-method-protocol*))
         (%compute-effective-method generic-function combination methods)
         (funcall (first *effective-method-protocol*) generic-function combination methods))
     arity)))

(defun needs-no-combination-p (generic-function methods)
  "Return true if GENERIC-FUNCTION would just call the first of METHODS, with the others as its next methods."
  (let ((combination (%generic-function-method-combination generic-function)))
    (and (direct-instance-p generic-function 'standard-generic-function)
         (eq (%method-combination-name combination) 'standard)
         (null (%method-combination-options combination))
         (notany #'%method-qualifiers methods))))

(defun effective-method-function (generic-function methods)
  "Return the function that runs the sorted, applicable METHODS of GENERIC-FUNCTION."
  (if (null methods)
      (lambda (&rest arguments)
        (check-generic-argument-count generic-function arguments)
        (apply #'no-applicable-method generic-function arguments))
      (let* ((signature (%generic-function-signature generic-function))
             (arity (signature-arity signature)))
        (add-keyword-check (if (needs-no-combination-p generic-function methods)
                               (next-methods-function methods arity)
                               (combined-methods-function generic-function methods arity))
                           signature methods))))

;;; What CALL-NEXT-METHOD calls

(defun %missing-next-method (method)
  "Return the function that stands in for the next method that METHOD lacks."
  (lambda (&rest arguments)
    (apply #'no-next-method (%method-generic-function method) method arguments)))

(defun %check-next-method-arguments (method old-arguments new-arguments)
  (let ((generic-function (%method-generic-function method)))
    (unless (or (null generic-function)
                (equal (%compute-applicable-methods generic-function old-arguments)
                       (%compute-applicable-methods generic-function new-arguments)))
      (error "CALL-NEXT-METHOD in ~S was given ~S, whose applicable methods differ from those of ~S."
             method new-arguments old-arguments))))

(defun %call-next-method-function (method next-methods arguments)
  "Call the first of NEXT-METHODS from a method function that MAKE-METHOD-LAMBDA made. If there is none, METHOD is the
one that has that function, or NIL if the program called it directly."
  (let ((next (first next-methods)))
    (cond (next (call-method-function next (method-function next) arguments (rest next-methods) '()))
          (method (apply (%missing-next-method method) arguments))
          (t (error "There is no next method for the arguments ~S." arguments)))))
