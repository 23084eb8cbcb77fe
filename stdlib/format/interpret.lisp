;;;; Formatted output (section 22.3): running parsed directives over a list of arguments.

(in-package "FUNCL-INTERNALS")

(declaim (inline make-format-arguments))
(defstruct (format-arguments (:conc-name arguments-)
                             (:constructor make-format-arguments (all &optional block-stream
                                                                  &aux (remaining all)))
                             (:copier nil) (:predicate nil))
  "A position in a list of arguments."
  (all '() :type list :read-only t)
  (remaining '())
  (index 0 :type index)
  ;; The tail before REMAINING, if known, so that backing up by one needs no search.
  (previous '() :type list)
  ;; The length of ALL, once something has asked.
  (length nil :type (or null index))
  ;; The index that ~@* counts from.
  (origin 0 :type index)
  ;; In a step of ~:{, the position in the list of sublists.
  (sublists nil)
  ;; In a logical block, its stream, and the furthest index whose tail was checked for sharing.
  (block-stream nil :read-only t)
  (checked-index 0 :type index))

(declaim (ftype (function (t t t) nil) directive-type-error))
(defun directive-type-error (directive datum type)
  (error 'format-argument-error
         :datum datum :expected-type type
         :control (directive-control directive) :position (directive-position directive)
         :format-control "~~~:C was given ~S; expected ~S."
         :format-arguments (list (directive-character directive) datum type)))

(defmacro checked-for-directive (directive form type)
  `(let ((value ,form))
     (if (typep value ',type)
         value
         (directive-type-error ,directive value ',type))))

(defun end-block-at-list-ending (arguments)
  "Leave the logical block of ARGUMENTS where PPRINT-POP would."
  (let* ((index (arguments-index arguments))
         (unchecked (> index (arguments-checked-index arguments))))
    (when unchecked
      (setf (arguments-checked-index arguments) index))
    (when (output-list-ending (arguments-remaining arguments) index (arguments-block-stream arguments)
                              unchecked)
      (throw arguments nil))))

(defun next-format-argument (directive arguments)
  (declare (type format-arguments arguments))
  (when (arguments-block-stream arguments)
    (end-block-at-list-ending arguments))
  (let ((remaining (arguments-remaining arguments)))
    (cond ((consp remaining)
           (setf (arguments-previous arguments) remaining
                 (arguments-remaining arguments) (cdr remaining))
           (incf (arguments-index arguments))
           (car remaining))
          (remaining (directive-type-error directive remaining 'list))
          (t (directive-error directive "No argument is left for this directive.")))))

(defun count-format-arguments (list)
  "The number of conses in LIST, which may be dotted. A circular list counts as very long."
  (loop for count from 0
        for fast = list then (cdr fast)
        for slow = list then (if (evenp count) (cdr slow) slow)
        when (atom fast)
          return count
        when (and (plusp count) (eq fast slow))
          return (1- array-dimension-limit)))

(defun remaining-argument-count (arguments)
  (- (or (arguments-length arguments)
         (setf (arguments-length arguments) (count-format-arguments (arguments-all arguments))))
     (arguments-index arguments)))

(defun go-to-format-argument (directive arguments index)
  "Make the argument at INDEX the next."
  (let ((current (arguments-index arguments)))
    (cond ((>= index current)
           (loop repeat (- index current) do (next-format-argument directive arguments)))
          ((minusp index) (directive-error directive "There is no earlier argument to go back to."))
          (t (setf (arguments-remaining arguments)
                   (or (and (= index (1- current)) (arguments-previous arguments))
                       (nthcdr index (arguments-all arguments)))
                   (arguments-previous arguments) '()
                   (arguments-index arguments) index)))))

(defun back-up-format-argument (directive arguments &optional (count 1))
  (go-to-format-argument directive arguments (- (arguments-index arguments) count)))

(defun format-parameter-value (parameter directive arguments)
  (case parameter
    (:argument (next-format-argument directive arguments))
    (:count (remaining-argument-count arguments))
    (t parameter)))

(defun parameter-as-count (parameter directive)
  (if (typep parameter '(integer * -1))
      0
      (checked-for-directive directive parameter index)))

(defmacro with-directive-parameters ((&rest specifications) directive arguments &body body)
  "Bind a variable to each parameter of DIRECTIVE. A specification is (VARIABLE TYPE [DEFAULT]).
The TYPE :COUNT is for a width or a number of repetitions, where any negative integer means zero."
  (with-gensyms (parameters)
    `(let* ((,parameters (directive-parameters ,directive))
            ,@(loop for (variable type default) in specifications
                    collect `(,variable
                              (let ((given (and ,parameters
                                                (format-parameter-value (pop ,parameters)
                                                                        ,directive ,arguments))))
                                (if given
                                    ,(if (eq type :count)
                                         `(%truly-the index (parameter-as-count given ,directive))
                                         `(checked-for-directive ,directive given ,type))
                                    ,default)))))
       (declare (ignorable ,parameters))
       ,@body)))

(defun register-format-directive (character function parameter-limit)
  (setf (svref *format-directive-definitions* (char-code character)) (cons function parameter-limit)))

(defmacro define-format-directive ((name character &optional parameter-limit) (&rest parameters) &body body)
  "Define the function NAME, which performs the directive CHARACTER.
BODY sees the PARAMETERS, the variables DIRECTIVE, STREAM, ARGUMENTS, COLON-P and AT-SIGN-P, and
(NEXT-ARGUMENT [type]). It may (RETURN exit) to stop the enclosing clauses as ~^ does: the exit is :STEP,
or :ITERATION to end a whole ~:{."
  `(progn
     (defun ,name (directive stream arguments)
       (declare (type format-directive directive) (ignorable stream arguments))
       (let ((colon-p (directive-colon-p directive))
             (at-sign-p (directive-at-sign-p directive)))
         (declare (ignorable colon-p at-sign-p))
         (macrolet ((next-argument (&optional (type t))
                      (list 'checked-for-directive 'directive
                            '(next-format-argument directive arguments) type)))
           (with-directive-parameters ,parameters directive arguments
             (block nil ,@body nil)))))
     (register-format-directive ,character #',name ,(or parameter-limit (length parameters)))))

(defun run-format-items (items stream arguments)
  "Perform ITEMS. Return NIL, or the exit of the ~^ that stopped them."
  (dolist (item items nil)
    (cond ((typep item 'format-directive)
           (let ((exit (funcall (directive-function item) item stream arguments)))
             (when exit
               (return exit))))
          ((= (length (the simple-string item)) 1) (%write-char (schar item 0) stream))
          (t (%write-string item stream)))))

(defun run-format-function (function directive stream arguments)
  "Apply a FUNCTION from FORMATTER to the remaining ARGUMENTS, and skip those that it used."
  (let* ((count (remaining-argument-count arguments))
         (unused (apply function stream (arguments-remaining arguments))))
    (go-to-format-argument directive arguments
                           (+ (arguments-index arguments) (- count (if (listp unused) (length unused) 0))))
    nil))

(defun run-format-control (control stream list)
  "Perform the format CONTROL on the arguments in LIST, and return those that it leaves."
  (if (functionp control)
      (apply control stream list)
      (let ((arguments (make-format-arguments list)))
        (run-format-items (if (consp control)
                              (or (cdr control) (setf (cdr control) (format-control-items (car control))))
                              (format-control-items control))
                          stream arguments)
        (arguments-remaining arguments))))
