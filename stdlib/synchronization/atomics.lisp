;;;; Threads: changing a place in one step.

(in-package "FUNCL-INTERNALS")

(defun %swap-symbol-value (old new symbol)
  "Compare and swap the current binding of SYMBOL. Only the global one can be seen by other threads."
  (declare (type symbol symbol))
  (%check-assignment symbol new)
  (let ((found (symbol-value symbol)))
    (cond ((not (%bound-in-thread-p symbol)) (%swap-symbol-global-value old new symbol))
          (t (when (eq found old)
               (setf (%symbol-value symbol) new))
             found))))

(defun %swap-checked-svref (old new vector index)
  (declare (type simple-vector vector))
  (%swap-svref old new vector (%check-index vector index (%vector-length vector))))

(defun %word-to-swap (instance index)
  "Return a word of INSTANCE as one object, which its caller can tell again by EQ."
  (%instance-word instance index))

(defun %swap-instance-word (old new instance index)
  "Compare and swap a word of INSTANCE. Return OLD itself if it held that number."
  (declare (type (unsigned-byte 64) new) (type index index))
  (let ((found (if (typep old '(unsigned-byte 64))
                   (%swap-word-ref old new instance index)
                   (%instance-word instance index))))
    (if (eql found old) old found)))

(defun %structure-slot-place (place environment)
  "If PLACE names a writable slot of a structure that holds any object or a word, return the slot's type, the
primitive that reads it, a form for the instance and the index."
  (let* ((name (first place))
         (reader (and (symbolp name) (not (%local-operator name environment)) (%info name :source-transform)))
         (form (and reader
                    (%info (%setf-record name) :source-transform)
                    (funcall reader place environment))))
    (when (typep form '(cons (member the %truly-the) (cons t (cons (cons (member %instance-ref %instance-word)) null))))
      (values-list (cons (second form) (third form))))))

(defun %atomic-expansion (place environment)
  "Return the LET* bindings that evaluate the subforms of PLACE, a form that reads it, and a function that
makes a form to swap it from the variables that hold the old value and the new."
  (flet ((expansion (reader swapper forms &optional (type t))
           (let ((variables (%temporaries forms)))
             (values (%pair-up variables forms)
                     `(,reader ,@variables)
                     (lambda (old new) `(,swapper ,old (the ,type ,new) ,@variables)))))
         (call-of-p (names count)
           (and (consp place) (member (first place) names) (= (%count-conses place) (+ count 1)))))
    (multiple-value-bind (type reader instance index) (and (consp place) (%structure-slot-place place environment))
      (multiple-value-bind (expanded macro-p) (macroexpand-1 place environment)
        (cond (macro-p (%atomic-expansion expanded environment))
              ((eq reader '%instance-word) (expansion '%word-to-swap '%swap-instance-word (list instance index) type))
              (index (expansion '%instance-ref '%swap-instance-ref (list instance index) type))
              ((call-of-p '(car first) 1) (expansion '%car '%swap-car `((the cons ,(second place)))))
              ((call-of-p '(cdr rest) 1) (expansion '%cdr '%swap-cdr `((the cons ,(second place)))))
              ((call-of-p '(svref) 2) (expansion 'svref '%swap-checked-svref (rest place)))
              ((call-of-p '(slot-value) 2) (expansion 'slot-value '%swap-slot-value (rest place)))
              ((call-of-p '(standard-instance-access funcallable-standard-instance-access) 2)
               (expansion 'standard-instance-access '%swap-instance-location (rest place)))
              ((call-of-p '(symbol-value) 1) (expansion 'symbol-value '%swap-symbol-value (rest place)))
              ((call-of-p '(symbol-plist) 1)
               (expansion '%symbol-plist '%swap-symbol-plist `((the symbol ,(second place))) 'list))
              ((and (symbolp place) (%special-variable-p place))
               (expansion 'symbol-value '%swap-symbol-value `(',place)))
              (t (%simple-program-error "~S cannot be changed atomically. Such a place is a special variable, a ~
writable structure slot that is not of type DOUBLE-FLOAT, or a call of CAR, CDR, SVREF, SLOT-VALUE, SYMBOL-VALUE or ~
SYMBOL-PLIST." place)))))))

(defmacro compare-and-swap (place old new &environment environment)
  "In one step, store NEW in PLACE if that holds an object EQ to OLD. Return what it held."
  (multiple-value-bind (bindings reader swapper) (%atomic-expansion place environment)
    (declare (ignore reader))
    (with-gensyms (old-value new-value)
      `(let* (,@bindings (,old-value ,old) (,new-value ,new))
         ,(funcall swapper old-value new-value)))))

(defun %atomic-update-form (place environment before after compute result)
  "Return a form that evaluates the bindings BEFORE, the subforms of PLACE and the bindings AFTER, and then tries
to replace the value of PLACE until it succeeds. COMPUTE makes the new value's form from the variable of the old,
and RESULT makes the result's form from the variables of both."
  (multiple-value-bind (bindings reader swapper) (%atomic-expansion place environment)
    (with-gensyms (old new done again)
      `(let* (,@before ,@bindings ,@after)
         (block ,done
           (tagbody
              ,again
              (let* ((,old ,reader)
                     (,new ,(funcall compute old)))
                (if (eq ,(funcall swapper old new) ,old)
                    (return-from ,done ,(funcall result old new))
                    (go ,again)))))))))

(defun %new-value-form (old new)
  (declare (ignore old))
  new)

(defmacro atomic-update (place function &rest arguments &environment environment)
  "In one step, replace the value of PLACE by what FUNCTION makes of it and of ARGUMENTS, and return that.
FUNCTION is called again whenever another thread has changed PLACE meanwhile."
  (let ((variables (%temporaries (cons function arguments))))
    (%atomic-update-form place environment '() (%pair-up variables (cons function arguments))
                         (lambda (old) `(funcall ,(first variables) ,old ,@(rest variables)))
                         #'%new-value-form)))

(defmacro atomic-incf (place &optional (delta 1))
  "In one step, add DELTA to the number in PLACE. Return the sum."
  `(atomic-update ,place #'+ ,delta))

(defmacro atomic-decf (place &optional (delta 1))
  "In one step, subtract DELTA from the number in PLACE. Return the difference."
  `(atomic-update ,place #'- ,delta))

(defmacro atomic-push (item place &environment environment)
  "In one step, put ITEM in front of the list in PLACE. Return the new list."
  (with-gensyms (element)
    (%atomic-update-form place environment `((,element ,item)) '()
                         (lambda (old) `(cons ,element ,old))
                         #'%new-value-form)))

(defmacro atomic-pop (place &environment environment)
  "In one step, remove the first element of the list in PLACE. Return that element."
  (%atomic-update-form place environment '() '()
                       (lambda (old) `(cdr ,old))
                       (lambda (old new) (declare (ignore new)) `(car ,old))))

(defmacro atomic-exchange (place value &environment environment)
  "In one step, store VALUE in PLACE. Return what it held."
  (with-gensyms (replacement)
    (%atomic-update-form place environment '() `((,replacement ,value))
                         (lambda (old) (declare (ignore old)) replacement)
                         (lambda (old new) (declare (ignore new)) old))))

(defun memory-barrier ()
  "Make the stores before this call visible to every thread before any load after it is made."
  (%swap-car nil nil (list nil))
  nil)
