;;;; Macro and destructuring lambda lists, DEFMACRO and DESTRUCTURING-BIND.
;;;; A pattern becomes LET* bindings. One call for each list in it checks the list's shape.

(in-package "FUNCL-INTERNALS")

;;; Taking a lambda list apart

(defun %lambda-list-keyword-p (object)
  (%memq object '(&optional &rest &body &key &allow-other-keys &aux &whole &environment)))

(defun %leading-parameters (lambda-list)
  "Return the elements of LAMBDA-LIST that precede its first lambda list keyword."
  (when (and lambda-list (not (%lambda-list-keyword-p (first lambda-list))))
    (cons (first lambda-list) (%leading-parameters (rest lambda-list)))))

(defun %parameters-after (keyword lambda-list)
  (%leading-parameters (rest (%memq keyword lambda-list))))

(defun %normalize-pattern (pattern)
  "Spell both &BODY and a dotted tail as &REST."
  (cond ((null pattern) '())
        ((atom pattern) (list '&rest pattern))
        (t (cons (if (eq (first pattern) '&body) '&rest (first pattern))
                 (%normalize-pattern (rest pattern))))))

(defun %check-keyword-order (lambda-list)
  "Signal an error unless the lambda list keywords of the normalized LAMBDA-LIST are well placed."
  (labels ((check (tail allowed)
             (let ((keyword (first tail)))
               (cond ((null tail))
                     ((not (%lambda-list-keyword-p keyword)) (check (rest tail) allowed))
                     ((and (%memq keyword allowed)
                           (cond ((eq keyword '&rest)
                                  (typep (%leading-parameters (rest tail)) '(cons t null)))
                                 ((eq keyword '&allow-other-keys)
                                  (and (%memq '&key lambda-list) (null (%leading-parameters (rest tail)))))
                                 (t t)))
                      (check (rest tail) (rest (%memq keyword allowed))))
                     (t (%simple-program-error "~S is misplaced in the lambda list ~S."
                                               keyword lambda-list))))))
    (check lambda-list '(&optional &rest &key &allow-other-keys &aux))))

(defun %parameter-parts (parameter default)
  "Return the variable or pattern of an optional, key or aux PARAMETER, its initial form and its flag."
  (cond ((atom parameter) (values parameter default nil))
        ((and (%proper-list-p parameter) (<= (%count-conses parameter) 3))
         (values (first parameter) (if (rest parameter) (second parameter) default) (third parameter)))
        (t (%simple-program-error "The parameter ~S is malformed; expected (variable [form [flag]])."
                                  parameter))))

(defun %symbol-keyword (symbol)
  "Return the keyword with the name of SYMBOL."
  (let ((name (%symbol-name (the symbol symbol))))
    (values (%intern name (%vector-length name) (%find-package "KEYWORD")))))

(defun %key-parameter-names (parameter)
  "Return the keyword of the key PARAMETER, and its variable or pattern."
  (let ((name (if (consp parameter) (first parameter) parameter)))
    (cond ((symbolp name) (values (%symbol-keyword name) name))
          ((typep name '(cons symbol (cons t null))) (values (first name) (second name)))
          (t (%simple-program-error "The key parameter ~S is malformed; expected a symbol or (key variable)."
                                    name)))))

;;; Shapes. A shape is (required optional tail . keys): two counts, what may follow those elements
;;; (NIL, &REST, &KEY or &ALLOW-OTHER-KEYS), and the known keys.

(defun %pattern-shape (pattern)
  (list* (%count-conses (%leading-parameters pattern))
         (%count-conses (%parameters-after '&optional pattern))
         (first (or (%memq '&allow-other-keys pattern) (%memq '&key pattern) (%memq '&rest pattern)))
         (%map-list #'%key-parameter-names (%parameters-after '&key pattern))))

(defun %keys-fit-p (plist keys other-keys-p)
  (let ((tail plist)
        (known keys)
        (unknown-p nil))
    (tagbody
     next
       (when (typep tail '(cons t cons))
         (cond ((null known) (setq unknown-p (or unknown-p (not (eq (%car tail) :allow-other-keys)))))
               ((not (eq (%car tail) (car known))) (setq known (%cdr known)) (go next)))
         (setq tail (cdr (%cdr tail)) known keys)
         (go next)))
    (and (null tail)
         (or other-keys-p (not unknown-p) (second (%plist-tail plist :allow-other-keys))))))

(defun %shape-fits-p (list shape &optional (keys-test #'%keys-fit-p))
  (let ((required (first shape))
        (tail (third shape))
        (count 0))
    (declare (fixnum required count))
    (let ((limit (+ required (the fixnum (second shape)))))
      (tagbody
       next
         (when (and (< count limit) (consp list))
           (setq list (%cdr list) count (+ count 1))
           (go next)))
      (cond ((< count required) nil)
            ((null list) t)
            ((or (null tail) (< count limit)) nil)
            ((eq tail '&rest) t)
            (t (funcall keys-test list (rest (cddr shape)) (eq tail '&allow-other-keys)))))))

(defun %check-shape (list shape name pattern)
  "Return LIST if it has SHAPE, which is that of PATTERN in the operator NAME."
  (unless (%shape-fits-p list shape)
    (%simple-program-error "~S: ~:S does not match the lambda list ~:S." name list pattern))
  list)

(defun %shape-check-form (value shape name pattern)
  "Return a form that checks and returns the list VALUE. DESTRUCTURING-BIND tries the plainest case in line."
  (if (and (eq name 'destructuring-bind) (typep (first shape) '(integer 1 6)))
      (labels ((list-type (length)
                 (cond ((> length 0) `(cons t ,(list-type (- length 1))))
                       ((and (eq (third shape) '&rest) (eq (second shape) 0)) t)
                       (t 'null))))
        (let ((list (%make-symbol "LIST")))
          `(let ((,list ,value))
             (if (typep ,list ',(list-type (first shape)))
                 ,list
                 (%check-shape ,list ',shape ',name ',pattern)))))
      `(%check-shape ,value ',shape ',name ',pattern)))

(defun %key-forms-fit-p (forms keys other-keys-p)
  "Return true if the argument FORMS show their keys: each is a known keyword, and none is repeated."
  (labels ((fit-p (tail seen)
             (or (null tail)
                 (and (typep tail '(cons t cons))
                      (if (%memq (first tail) keys) t (and other-keys-p (keywordp (first tail))))
                      (not (%memq (first tail) seen))
                      (fit-p (cddr tail) (cons (first tail) seen))))))
    (fit-p forms '())))

(defun %call-arguments (form)
  "Return the argument forms of a call, which may be written with FUNCALL."
  (if (typep form '(cons (eql funcall) (cons (cons (eql function)))))
      (cddr form)
      (rest form)))

(defun %call-fits-p (form shape)
  (%shape-fits-p (%call-arguments form) shape #'%key-forms-fit-p))

;;; Bindings

(defun %pattern-bindings (pattern value name default)
  "Return the LET* bindings that match PATTERN against the form VALUE.
DEFAULT is the initial form of the optional and key parameters that give none."
  (cond ((and pattern (symbolp pattern)) `((,pattern ,value)))
        ((not (listp pattern))
         (%simple-program-error "~S: ~S is neither a variable nor a lambda list." name pattern))
        ((eq (first pattern) '&whole)
         (unless (typep (rest pattern) '(cons (not null)))
           (%simple-program-error "~S: &WHOLE has no variable in ~S." name pattern))
         (let ((whole (%make-symbol "WHOLE")))
           `((,whole ,value)
             ,@(%pattern-bindings (second pattern) whole name default)
             ,@(%list-bindings (cddr pattern) whole name default))))
        (t (%list-bindings pattern value name default))))

(defun %list-bindings (written-pattern value name default)
  (let ((pattern (%normalize-pattern written-pattern))
        (cursor nil)
        (bindings '()))
    (labels ((bind (target form)
               (setq bindings (revappend (%pattern-bindings target form name default) bindings)))
             (move-to (form)
               (setq cursor (%make-symbol "REST"))
               (bind cursor form))
             (bind-if (present target form parameter)
               (multiple-value-bind (variable initial flag) (%parameter-parts parameter default)
                 (bind (or target variable) `(if ,present ,form ,initial))
                 (when flag (bind flag `(if ,present t nil)))))
             (required (parameter)
               ;; Another thread may have changed the list since its shape was checked.
               (bind parameter `(%car (the cons ,cursor)))
               (move-to `(%cdr ,cursor)))
             (optional (parameter)
               (bind-if cursor nil `(car ,cursor) parameter)
               (move-to `(cdr ,cursor)))
             (key (parameter)
               (multiple-value-bind (keyword target) (%key-parameter-names parameter)
                 (let ((tail (%make-symbol "TAIL")))
                   (bind tail `(%plist-tail ,cursor ',keyword))
                   (bind-if tail target `(car (cdr ,tail)) parameter))))
             (aux (parameter)
               (multiple-value-bind (variable initial) (%parameter-parts parameter nil)
                 (bind variable initial))))
      (%check-keyword-order pattern)
      (move-to (if (and (eq (first pattern) '&rest) (not (%memq '&key pattern)))
                   value
                   (%shape-check-form value (%pattern-shape pattern) name written-pattern)))
      (%map-list #'required (%leading-parameters pattern))
      (%map-list #'optional (%parameters-after '&optional pattern))
      (when (%memq '&rest pattern)
        (bind (second (%memq '&rest pattern)) cursor))
      (%map-list #'key (%parameters-after '&key pattern))
      (%map-list #'aux (%parameters-after '&aux pattern))
      (%reverse-list bindings))))

(defun %destructuring-let (bindings body)
  "Return a LET* of BINDINGS in which the temporary variables may go unused."
  `(let* ,bindings
     (declare (ignorable ,@(%filter-list (lambda (variable) (null (%symbol-package variable)))
                                         (%map-list #'first bindings))))
     ,@body))

(defun %split-parameter (keyword lambda-list)
  "Return LAMBDA-LIST without KEYWORD and the parameter after it, and that parameter."
  (cond ((atom lambda-list) (values lambda-list nil))
        ((not (eq (first lambda-list) keyword))
         (multiple-value-bind (others parameter) (%split-parameter keyword (rest lambda-list))
           (values (cons (first lambda-list) others) parameter)))
        ((and (typep (rest lambda-list) '(cons (not null)))
              (not (%lambda-list-keyword-p (second lambda-list))))
         (values (cddr lambda-list) (second lambda-list)))
        (t (%simple-program-error "~S is not followed by a variable in a lambda list." keyword))))

;; It gives the lambda list that a function shows, in place of the one that it has.
(funcall #'(setf %info) t '%lambda-list :declaration)

(defun %expander-lambda (kind name lambda-list body)
  "Return the %NAMED-LAMBDA of a function of a form and an environment, and its documentation.
KIND labels it. The default of a DEFTYPE is *, and a COMPILER-MACRO-FUNCTION declines calls that do not fit."
  (unless (listp lambda-list)
    (%simple-program-error "The lambda list of ~S is ~S; expected a list." name lambda-list))
  (multiple-value-bind (forms declarations documentation) (%parse-body body t)
    (multiple-value-bind (pattern environment-variable) (%split-parameter '&environment lambda-list)
      (multiple-value-bind (pattern whole)
          (if (typep pattern '(cons (eql &whole))) (%split-parameter '&whole pattern) pattern)
        (let* ((form (%make-symbol "FORM"))
               (environment (%make-symbol "ENVIRONMENT"))
               (call-p (eq kind 'compiler-macro-function))
               (default (if (eq kind 'deftype) ''* nil))
               (code (%destructuring-let
                      (append (when environment-variable `((,environment-variable ,environment)))
                              (when whole (%pattern-bindings whole form name default))
                              (%list-bindings pattern (if call-p `(%call-arguments ,form) `(cdr ,form))
                                              name default))
                      `(,@declarations (block ,(%block-name name) ,@forms)))))
          (values `(%named-lambda (,kind ,name) (,form ,environment)
                     ,@(%carried-documentation documentation)
                     (declare (ignorable ,environment) (%lambda-list ,pattern))
                     ,(if call-p
                          `(if (%call-fits-p ,form ',(%pattern-shape (%normalize-pattern pattern)))
                               ,code
                               ,form)
                          code))
                  documentation))))))

(defun %check-symbol (name operator)
  (unless (symbolp name)
    (%simple-program-error "~S: the name ~S is not a symbol." operator name)))

(defun %macro-lambda (name lambda-list body)
  "Return the %NAMED-LAMBDA of the expander of a macro, and its documentation."
  (%check-symbol name 'defmacro)
  (%expander-lambda 'macro-function name lambda-list body))

(defun %at-all-times (&rest forms)
  "Return a form that evaluates FORMS at compile time too."
  `(eval-when (:compile-toplevel :load-toplevel :execute) ,@forms))

(%defmacro 'defmacro
  #'(%named-lambda (macro-function defmacro) (form environment)
      (declare (ignore environment))
      (let ((arguments (%macro-arguments form 2)))
        (multiple-value-bind (expander documentation)
            (%macro-lambda (first arguments) (second arguments) (cddr arguments))
          (%at-all-times `(%defmacro ',(first arguments) ,(%function-form expander) ,documentation)))))
  "Define a global macro.")

(defmacro destructuring-bind (lambda-list expression &body body)
  "Evaluate BODY with the variables of LAMBDA-LIST bound to the matching parts of the value of EXPRESSION."
  (unless (listp lambda-list)
    (%simple-program-error "The lambda list of DESTRUCTURING-BIND is ~S; expected a list." lambda-list))
  (%destructuring-let (%pattern-bindings lambda-list expression 'destructuring-bind nil) body))

;;; Tools for writing macros

(defmacro with-gensyms ((&rest names) &body body)
  "Evaluate BODY with each of NAMES bound to a new uninterned symbol."
  `(let ,(%map-list (lambda (name) `(,name (%make-symbol ,(%symbol-name name)))) names)
     ,@body))

(defmacro once-only ((&rest names) &body body)
  "Each of NAMES holds a form. Wrap the form that BODY returns so that those are evaluated once, in order,
and let BODY see variables that hold their values."
  (with-gensyms (forms)
    `(let ((,forms (list ,@names)))
       (with-gensyms ,names
         (list 'let (%pair-up (list ,@names) ,forms) (locally ,@body))))))
