;;;; LOOP: binding, declaring, destructuring and assigning variables.

(in-package "FUNCL-INTERNALS")

;;; Types

(defun loop-numeric-type (type)
  "If TYPE is, or is defined as, one of the standard number types, return that as a list."
  (let* ((specifier (if (consp type) type (list type)))
         (head (first specifier)))
    (cond ((member head '(number real rational integer fixnum bit mod signed-byte unsigned-byte complex
                          float short-float single-float double-float long-float))
           specifier)
          ((and (symbolp head) (%info head :deftype))
           (loop-numeric-type (funcall (%info head :deftype) specifier *loop-environment*))))))

(defun loop-zero (type)
  "Return a form for the zero of TYPE, or NIL if TYPE is not numeric."
  (let ((numeric (loop-numeric-type type)))
    (case (first numeric)
      ((nil) (and (typep type '(cons (member and or)))
                  (not *booting*)
                  (subtypep type 'number *loop-environment*)
                  (dolist (zero '(0 0.0 0d0))
                    (when (subtypep `(eql ,zero) type *loop-environment*)
                      (return zero)))))
      ((float short-float single-float) 0.0)
      ((double-float long-float) 0d0)
      (complex (let ((part (loop-zero (second numeric))))
                 (if (floatp part) `(complex ,part ,part) 0)))
      (t 0))))

(defun loop-type-with-default (type default)
  "Return a type that includes both TYPE and the value of the form DEFAULT, which is a zero or NIL."
  (let ((numeric (loop-numeric-type type)))
    (cond ((eq type t) t)
          ((null default) `(or null ,type))
          ((consp default) type)
          ((member (first numeric) '(mod signed-byte unsigned-byte)) type)
          ((and numeric (null (rest numeric)) (not (eq (first numeric) 'complex))) type)
          (t `(or (eql ,default) ,type)))))

(defun loop-counter-type (type downward-p)
  "Widen TYPE for a counter, which ends one step beyond its limit."
  (let ((numeric (loop-numeric-type type)))
    (flet ((widen (low high)
             (if downward-p
                 `(integer ,most-negative-fixnum ,high)
                 `(integer ,low ,most-positive-fixnum)))
           (small-p (bound)
             (typep (if (consp bound) (first bound) bound) '(signed-byte 61))))
      (let ((low (if (rest numeric) (second numeric) '*))
            (high (if (cddr numeric) (third numeric) '*)))
        (case (first numeric)
          (bit (widen 0 1))
          (mod (if (small-p low) (widen 0 (list low)) type))
          (signed-byte (if (typep low '(integer 1 61)) 'fixnum type))
          (unsigned-byte (cond ((typep low '(integer 1 60)) (widen 0 (list (ash 1 low))))
                               (downward-p 'integer)
                               (t type)))
          (integer (cond ((and (small-p low) (small-p high)) (widen low high))
                         (downward-p `(integer * ,high))
                         (t `(integer ,low *))))
          ((nil fixnum complex) type)
          (t (first numeric)))))))

;;; Binding

(defun loop-bind (variable form &optional (type t))
  "Add VARIABLE to the current parallel bindings, and return it."
  (unless (and (symbolp variable) (not (logtest +constant-flag+ (%symbol-flags variable))))
    (loop-error "found ~S; expected a variable" variable))
  (when (member variable *loop-variables*)
    (loop-error "the variable ~S is bound twice" variable))
  (push variable *loop-variables*)
  (push (list variable form) *loop-bindings*)
  (push `(ignorable ,variable) *loop-declarations*)
  (unless (eq type t)
    (push `(type ,type ,variable) *loop-declarations*))
  variable)

(defun loop-temporary (name form &optional (type t))
  (loop-bind (make-symbol name) form type))

(defun loop-evaluate-once (name form)
  "Return a form for the value that FORM has when the loop's variables are bound."
  (if (numberp form) form (loop-temporary name form)))

(defun loop-close-bindings ()
  "End a group of parallel bindings, so that later forms are in their scope."
  (when *loop-bindings*
    (push `(let ,(loop-in-order *loop-bindings*) (declare ,@*loop-declarations*)) *loop-wrappers*)
    (setq *loop-bindings* '()
          *loop-declarations* '())))

(defun loop-destructure (pattern type form)
  "Return a list of (variable type form) for the variables of PATTERN, when it is matched against FORM."
  (cond ((null pattern) '())
        ((atom pattern) (list (list pattern (or type t) form)))
        ((consp type) (append (loop-destructure (car pattern) (car type) `(car ,form))
                              (loop-destructure (cdr pattern) (cdr type) `(cdr ,form))))
        (t (append (loop-destructure (car pattern) type `(car ,form))
                   (loop-destructure (cdr pattern) type `(cdr ,form))))))

(defun loop-bind-defaults (pattern type)
  "Bind the variables of PATTERN to NIL, or to zeros of their types."
  (dolist (part (loop-destructure pattern type nil))
    (let ((default (loop-zero (second part))))
      (loop-bind (first part) default (loop-type-with-default (second part) default)))))

(defun loop-assignment (pattern type form)
  "Return a form that stores the value of FORM in the variables of PATTERN."
  (cond ((null pattern) `(progn ,form))
        ((consp pattern)
         (let ((value (make-symbol "VALUE")))
           `(let ((,value ,form))
              (declare (ignorable ,value))
              ,@(mapcar (lambda (part) (apply #'loop-assignment part))
                        (loop-destructure pattern type value)))))
        ((eq type t) `(setq ,pattern ,form))
        (t `(setq ,pattern (the ,type ,form)))))

(defun loop-parallel-assignment (steps)
  "Return forms that perform STEPS, a list of (pattern type form), after evaluating all of their forms."
  (if (rest steps)
      (let ((bindings (mapcar (lambda (step) (list (make-symbol "NEXT") (third step))) steps)))
        `((let ,bindings
            ,@(mapcar (lambda (step binding) (loop-assignment (first step) (second step) (first binding)))
                      steps bindings))))
      (and steps (list (apply #'loop-assignment (first steps))))))

(defun loop-with-clause ()
  (let ((parts '()))
    (do ((more t (loop-accept :and)))
        ((not more))
      (let* ((pattern (loop-next "a variable"))
             (type (loop-optional-type pattern)))
        (cond ((not (loop-accept :=)) (loop-bind-defaults pattern type))
              ((listp pattern)
               (let ((value (loop-temporary "VALUE" (loop-form))))
                 (setq parts (append parts (loop-destructure pattern type value)))))
              (t (loop-bind pattern (loop-form) type)))))
    (loop-close-bindings)
    (dolist (part parts)
      (loop-bind (first part) (third part) (second part)))
    (loop-close-bindings)))
