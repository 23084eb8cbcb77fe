;;;; LOOP: the clauses that drive the iteration, FOR, AS and REPEAT.

(in-package "FUNCL-INTERNALS")

(defstruct (loop-driver (:copier nil) (:predicate nil))
  "One FOR subclause. In each iteration, subclauses joined by AND step in parallel, then test, then fetch."
  (first-step nil :type list)           ; NIL or (pattern type form)
  (later-step nil :type list)
  (counter-p nil :type boolean)
  (end-test nil)                        ; NIL or a form
  (fetch '() :type list)                ; Forms that give the variables their next elements
  (wrapper nil :type list))

(defun loop-for-arithmetic (variable type)
  (let ((variable (or variable (make-symbol "COUNTER")))
        (start-p nil) (limit nil) (inclusive-p nil) (step nil) (direction nil))
    (do ((preposition (loop-peek) (loop-peek)))
        ((not (member preposition '(:from :upfrom :downfrom :to :upto :downto :below :above :by))))
      (pop *loop-tokens*)
      (let ((form (loop-form))
            (implied (case preposition
                       ((:upfrom :upto :below) :up)
                       ((:downfrom :downto :above) :down))))
        (when (and implied direction (not (eq implied direction)))
          (loop-error "~A contradicts the direction of an earlier preposition" preposition))
        (setq direction (or implied direction))
        (when (case preposition ((:from :upfrom :downfrom) start-p) (:by step) (t limit))
          (loop-error "~A repeats what an earlier preposition gave" preposition))
        (case preposition
          ((:from :upfrom :downfrom)
           (loop-bind variable form)
           (setq start-p t))
          (:by (setq step (if (typep form '(integer 1))
                              form
                              (loop-temporary "STEP" `(the (real (0)) ,form)))))
          (t (setq limit (loop-evaluate-once "LIMIT" form)
                   inclusive-p (member preposition '(:to :upto :downto)))))))
    (let ((downward-p (eq direction :down)))
      (unless start-p
        (when downward-p
          (loop-error "counting down needs a starting value"))
        (loop-bind variable (or (loop-zero type) 0)))
      (unless (eq type t)
        (push `(type ,(loop-counter-type type downward-p) ,variable) *loop-declarations*))
      (make-loop-driver
       :counter-p t
       :later-step `(,variable t (,(if downward-p '- '+) ,variable ,(or step 1)))
       :end-test (and limit
                      `(,(if downward-p (if inclusive-p '< '<=) (if inclusive-p '> '>=))
                        ,variable ,limit))))))

(defun loop-list-successor (tail)
  "Consume an optional BY phrase, and return a form for what follows the variable TAIL."
  (if (loop-accept :by)
      (let ((function (loop-form)))
        (if (member function '(#'cdr #'cddr #'cdddr #'cddddr #'rest) :test #'equal)
            `(,(second function) ,tail)
            `(funcall ,(loop-temporary "STEP" function) ,tail)))
      `(cdr ,tail)))

(defun loop-for-in (pattern type)
  (let ((tail (loop-temporary "TAIL" (loop-form))))
    (loop-bind-defaults pattern type)
    (make-loop-driver :end-test `(endp ,tail)
                      :fetch `(,(loop-assignment pattern type `(car ,tail))
                               (setq ,tail ,(loop-list-successor tail))))))

(defun loop-for-on (pattern type)
  (let* ((direct-p (and pattern (symbolp pattern) (member type '(t list))))
         (tail (if direct-p (loop-bind pattern (loop-form)) (loop-temporary "TAIL" (loop-form)))))
    (unless direct-p
      (loop-bind-defaults pattern type))
    (make-loop-driver :later-step `(,tail t ,(loop-list-successor tail))
                      :end-test `(atom ,tail)
                      :fetch (unless direct-p (list (loop-assignment pattern type tail))))))

(defun loop-for-equals (pattern type)
  (let ((first (list pattern type (loop-form))))
    (loop-bind-defaults pattern type)
    (make-loop-driver :first-step first
                      :later-step (if (loop-accept :then) (list pattern type (loop-form)) first))))

(defun loop-for-across (pattern type)
  (let ((vector (loop-temporary "VECTOR" (loop-form) 'vector))
        (position (loop-temporary "POSITION" 0 'index))
        (end (make-symbol "END")))
    (loop-bind-defaults pattern type)
    (make-loop-driver :wrapper `(let ((,end (length ,vector))) (declare (type index ,end)))
                      :end-test `(>= ,position ,end)
                      :fetch `(,(loop-assignment pattern type `(aref ,vector ,position))
                               (setq ,position (+ ,position 1))))))

(defun loop-for-elements (pattern type)
  "Iterate over a list or a vector."
  (loop-expect :in :of)
  (let ((sequence (loop-temporary "SEQUENCE" (loop-form) 'sequence))
        (position (loop-temporary "POSITION" 0 'index)))
    (loop-bind-defaults pattern type)
    (make-loop-driver :end-test `(if (listp ,sequence) (endp ,sequence) (>= ,position (length ,sequence)))
                      :fetch `(,(loop-assignment pattern type
                                                 `(if (listp ,sequence) (pop ,sequence) (aref ,sequence ,position)))
                               (setq ,position (+ ,position 1))))))

(defun loop-iterator-fetch (iterator &rest targets)
  "Return forms that call the local macro ITERATOR and store its values in TARGETS, each (pattern type)."
  (let ((more (make-symbol "MORE"))
        (values (mapcar (lambda (target) (declare (ignore target)) (make-symbol "ITEM")) targets)))
    `((multiple-value-bind (,more ,@values) (,iterator)
        ,(loop-exit-when `(not ,more))
        ,@(mapcar (lambda (target value) (loop-assignment (first target) (second target) value))
                  targets values)))))

(defun loop-for-hash-table (pattern type keys-p)
  (loop-expect :in :of)
  (let ((table (loop-temporary "TABLE" (loop-form)))
        (iterator (make-symbol "NEXT-ENTRY"))
        (other nil))
    (when (loop-accept :using)
      (let ((phrase (loop-next "a list"))
            (expected (if keys-p :hash-value :hash-key)))
        (unless (and (typep phrase '(cons t (cons t null))) (eq (loop-keyword (first phrase)) expected))
          (loop-error "found ~S after USING; expected (~A variable)" phrase expected))
        (setq other (second phrase))))
    (loop-bind-defaults pattern type)
    (loop-bind-defaults other t)
    (make-loop-driver :wrapper `(with-hash-table-iterator (,iterator ,table))
                      :fetch (if keys-p
                                 (loop-iterator-fetch iterator (list pattern type) (list other t))
                                 (loop-iterator-fetch iterator (list other t) (list pattern type))))))

(defun loop-for-package (pattern type statuses)
  (let ((package (loop-temporary "PACKAGE" (if (loop-accept :in :of) (loop-form) '*package*)))
        (iterator (make-symbol "NEXT-SYMBOL")))
    (loop-bind-defaults pattern type)
    (make-loop-driver :wrapper `(with-package-iterator (,iterator (list ,package) ,@statuses))
                      :fetch (loop-iterator-fetch iterator (list pattern type)))))

(defvar *loop-paths* '()
  "A property list from more words that may follow BEING THE to functions like LOOP-FOR-ELEMENTS. Ports add them.")

(defun loop-for-being (pattern type)
  (loop-expect :each :the)
  (let ((parser (getf *loop-paths* (loop-peek))))
    (when parser
      (pop *loop-tokens*)
      (return-from loop-for-being (funcall parser pattern type))))
  (case (loop-expect :hash-key :hash-keys :hash-value :hash-values :symbol :symbols
                     :present-symbol :present-symbols :external-symbol :external-symbols :element :elements)
    ((:element :elements) (loop-for-elements pattern type))
    ((:hash-key :hash-keys) (loop-for-hash-table pattern type t))
    ((:hash-value :hash-values) (loop-for-hash-table pattern type nil))
    ((:symbol :symbols) (loop-for-package pattern type '(:internal :external :inherited)))
    ((:present-symbol :present-symbols) (loop-for-package pattern type '(:internal :external)))
    (t (loop-for-package pattern type '(:external)))))

(defun loop-for-subclause ()
  (let* ((pattern (loop-next "a variable"))
         (type (loop-optional-type pattern)))
    (if (member (loop-peek) '(:from :upfrom :downfrom :to :upto :downto :below :above :by))
        (loop-for-arithmetic pattern type)
        (case (loop-accept :in :on := :across :being)
          (:in (loop-for-in pattern type))
          (:on (loop-for-on pattern type))
          (:= (loop-for-equals pattern type))
          (:across (loop-for-across pattern type))
          (:being (loop-for-being pattern type))
          (t (loop-error "found ~S; expected IN, ON, =, ACROSS, BEING, or a preposition such as FROM"
                         (loop-next "a preposition")))))))

(defun loop-emit-iteration (first-forms later-forms)
  "Add forms that advance the loop. After a main clause they run in its sequence, as part of the body."
  (cond ((null *loop-body*) (push (cons first-forms later-forms) *loop-head*))
        ((eq first-forms later-forms) (setq *loop-body* (revappend first-forms *loop-body*)))
        (t (unless *loop-first-flag*
             (setq *loop-first-flag* (loop-temporary "FIRST" t))
             (loop-close-bindings))
           (push `(if ,*loop-first-flag* (progn ,@first-forms) (progn ,@later-forms)) *loop-body*))))

(defun loop-step-ahead (step)
  "Compute the later STEP of a counter before the earlier clauses advance, and return forms that assign it after them.
Those clauses then need not be written twice, and their end tests stay at the top of the cycle."
  (destructuring-bind (variable type form) step
    (declare (ignore type))
    (let ((next (loop-temporary "NEXT" 0)))
      (loop-close-bindings)
      (setq *loop-head* (append *loop-head* (list (cons `((setq ,next ,variable)) `((setq ,next ,form))))))
      `((setq ,variable ,next)))))

(defun loop-for-clause ()
  (let ((drivers (do ((drivers (list (loop-for-subclause)) (cons (loop-for-subclause) drivers)))
                     ((not (loop-accept :and)) (loop-in-order drivers)))))
    (flet ((gather (reader)
             (mapcan (lambda (driver)
                       (let ((item (funcall reader driver)))
                         (and item (list item))))
                     drivers)))
      (loop-close-bindings)
      (setq *loop-wrappers* (revappend (gather #'loop-driver-wrapper) *loop-wrappers*))
      (let* ((first-steps (gather #'loop-driver-first-step))
             (later-steps (gather #'loop-driver-later-step))
             (is-ahead (and *loop-head* (null *loop-body*) (not *loop-steps-by-forms*)
                            (null (rest drivers)) (loop-driver-counter-p (first drivers))))
             (first-forms (if is-ahead (loop-step-ahead (first later-steps)) (loop-parallel-assignment first-steps)))
             (tests-and-fetches (apply #'append
                                       (mapcar #'loop-exit-when (gather #'loop-driver-end-test))
                                       (gather #'loop-driver-fetch))))
        (when first-steps
          (setq *loop-steps-by-forms* t))
        (loop-emit-iteration first-forms
                             (if (or is-ahead (loop-same-elements-p first-steps later-steps))
                                 first-forms
                                 (loop-parallel-assignment later-steps)))
        (loop-emit-iteration tests-and-fetches tests-and-fetches)))))

(defun loop-same-elements-p (list-1 list-2)
  (if (and list-1 list-2)
      (and (eq (first list-1) (first list-2)) (loop-same-elements-p (rest list-1) (rest list-2)))
      (eq list-1 list-2)))

(defun loop-repeat-clause ()
  "REPEAT limits the runs of the whole body, wherever it is written."
  (let* ((form (loop-form))
         (count (loop-temporary "COUNT" form (if (typep form 'fixnum) 'fixnum t)))
         (forms `((if (> ,count 0) (setq ,count (- ,count 1)) (go %loop-end)))))
    (loop-close-bindings)
    (push (cons forms forms) *loop-head*)))
