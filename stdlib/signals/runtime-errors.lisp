;;;; The functions that compiled code and the runtime call when one of their checks fails.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function (t t) nil) %type-error %index-error %argument-count-error)
         (ftype (function (t) nil) %unbound-variable-error %unknown-keyword-error %throw-error
                %expired-exit-error %program-error %float-trap-error %exhausted-error %runtime-error)
         (ftype (function () nil) %odd-keywords-error)
         (ftype (function (t t t) nil) %bounds-error))

(defun failing-function-name ()
  "Return the name of the innermost active function that a user would know, or NIL.
That leaves out anonymous functions, and the library's own, such as the one that reports the failure."
  ;; Each frame costs a look at its line table, and the third is most often the one.
  (dolist (limit '(3 8))
    (dolist (name (%backtrace limit))
      ;; Quoting the name would keep the compiler in every program.
      (when (and (symbolp name) (%standard-symbol-p name) (string= name "EVAL"))
        (return-from failing-function-name nil))
      (when (and (typep name '(or (and symbol (not (member nil lambda))) (cons (eql setf) (cons symbol null))))
                 (not (eq (%symbol-package (if (consp name) (second name) name))
                          (%symbol-package 'failing-function-name))))
        (return-from failing-function-name name)))))

(defun %type-error (datum type)
  (error 'checked-type-error :datum datum :expected-type type :function (failing-function-name)))

(defun %index-error (array index)
  (error 'index-error :array array :datum index :function (failing-function-name)
                      :expected-type (index-type-for array index)))

(defun index-type-for (array index)
  "Return the type that INDEX should have had. It was checked against the length of ARRAY, its total size or
one of its dimensions, so this takes the largest of those that it exceeds."
  (let ((bound 0))
    (dolist (limit (append (and (typep array 'sequence) (list (length array)))
                           (and (arrayp array) (cons (array-total-size array) (array-dimensions array)))))
      (when (and (> limit bound) (not (and (integerp index) (<= 0 index) (< index limit))))
        (setq bound limit)))
    `(integer 0 (,bound))))

(defun %bounds-error (sequence start end)
  "Signal that START and END are not bounding indices of SEQUENCE."
  (let* ((length (if (listp sequence) (do ((tail sequence (cdr tail)) (count 0 (+ count 1)))
                                          ((atom tail) count))
                     (length sequence)))
         (end-valid-p (or (null end) (and (integerp end) (<= 0 end length)))))
    (error 'simple-type-error
           :datum (if end-valid-p start end)
           :expected-type (if end-valid-p `(integer 0 ,(or end length)) `(or null (integer 0 ,length)))
           :format-control "~@[~S: ~]the start is ~S and the end is ~S; expected 0 <= start <= end <= ~D"
           :format-arguments (list (failing-function-name) start end length))))

(defun %unbound-variable-error (symbol)
  (error 'unbound-variable :name symbol))

(defun ask-for-cell-contents (condition retry-p store-p)
  "Signal CONDITION, a CELL-ERROR, with the restart USE-VALUE, and with CONTINUE if RETRY-P and STORE-VALUE if STORE-P.
Return the name of the restart that is chosen, and its argument."
  (restart-case (error condition)
    (continue ()
      :report (lambda (stream) (format stream "Look for ~S again." (cell-error-name condition)))
      :test (lambda (condition) (declare (ignore condition)) retry-p)
      'continue)
    (use-value (value)
      :report "Use another value this time."
      :interactive %read-evaluated-form
      (values 'use-value value))
    (store-value (value)
      :report (lambda (stream) (format stream "Give ~S a value, and use that." (cell-error-name condition)))
      :interactive %read-evaluated-form
      :test (lambda (condition) (declare (ignore condition)) store-p)
      (values 'store-value value))))

(declaim (ftype (function (t) (values t &optional)) %ask-for-variable-value) (%slow-path %ask-for-variable-value))
(defun %ask-for-variable-value (symbol)
  "Signal that the variable SYMBOL is unbound. Return the value to use instead."
  (multiple-value-bind (choice value)
      (ask-for-cell-contents (designated-condition 'unbound-variable (list :name symbol) nil) t t)
    (chosen-variable-value symbol choice value)))

(defun chosen-variable-value (symbol choice value)
  "Carry out the restart CHOICE. Checking VALUE takes all of TYPEP, which a program that invokes no restart is spared."
  (case choice
    (continue (let ((value (%symbol-value symbol)))
                (if (eq value (%unbound)) (%ask-for-variable-value symbol) value)))
    (use-value (%check-assignment symbol value) value)
    (t (set symbol value))))

(defun %ask-for-slot-value (instance name)
  "Signal that the slot NAME of INSTANCE is unbound. Return the value to use instead."
  (multiple-value-bind (choice value)
      (ask-for-cell-contents (designated-condition 'unbound-slot (list :name name :instance instance) nil) nil t)
    (if (eq choice 'store-value) (setf (slot-value instance name) value) value)))

(defun %record-name (record)
  "Return the name of the function whose cell RECORD holds."
  (if (logtest +setf-record-flag+ (%symbol-flags record))
      (list 'setf (%symbol-global-value record))
      record))

(defun %undefined-function-error (record)
  "Signal that the function cell of RECORD is empty. Return the function to call instead."
  (let ((name (%record-name record)))
    (multiple-value-bind (choice value)
        (ask-for-cell-contents (designated-condition 'undefined-function (list :name name) nil) t nil)
      (let ((function (if (eq choice 'continue) (%symbol-function record) (%coerce-to-function value))))
        (if (eq function (%unbound)) (%undefined-function-error record) function)))))

(defun %argument-count-error (function-name count)
  (%simple-program-error "~:[An anonymous function~;~:*~S~] does not accept ~D argument~:P."
                         function-name count))

(defun %odd-keywords-error ()
  (%simple-program-error "~@[~S: ~]a keyword argument has no value" (failing-function-name)))

(defun %unknown-keyword-error (keyword)
  (%simple-program-error "~@[~S: ~]unknown keyword argument ~S" (failing-function-name) keyword))

(defun %program-error (message)
  (%simple-program-error "~A" message))

(defun %throw-error (tag)
  (error 'simple-control-error :format-control "THROW: no CATCH is active for the tag ~S"
                               :format-arguments (list tag)))

(defun %expired-exit-error (name)
  (error 'simple-control-error :format-control "The block or tag ~S is no longer active."
                               :format-arguments (list name)))

(defun %float-trap-error (kind)
  (error (ecase kind
           (:division-by-zero 'division-by-zero)
           (:overflow 'floating-point-overflow)
           (:underflow 'floating-point-underflow)
           (:inexact 'floating-point-inexact)
           (:invalid 'floating-point-invalid-operation))))

(defvar *exhaustions* 0 "How many times the handlers that are running have been called for lack of a resource.")

(defconstant +most-abandoned-handlers+ 100
  "A recursion can leave a handler in each of its frames, and to try them all would take hours.")

(defun shared-handlers (left right)
  "Return the longest tail that the lists LEFT and RIGHT have in common."
  (declare (type list left right))
  (let ((excess (- (length left) (length right))))
    (do ((left (nthcdr (max excess 0) left) (cdr left))
         (right (nthcdr (max (- excess) 0) right) (cdr right)))
        ((eq left right) left))))

(defun %exhausted-error (resource)
  "Signal that RESOURCE has run out. Handlers that run out twice themselves have no room left, so they are abandoned,
and the first exhaustion goes on to those that have not been tried."
  (let ((*exhaustions* (1+ *exhaustions*))
        (*handlers* *handlers*))
    (case *exhaustions*
      (1 (dotimes (attempt +most-abandoned-handlers+)
           (setq *handlers* (shared-handlers (catch '*exhaustions* (error 'resource-exhausted :resource resource))
                                             *handlers*)))
         (report-error-and-exit (make-condition 'resource-exhausted :resource resource)))
      (2 (error 'resource-exhausted :resource resource))
      (t (throw '*exhaustions* *handlers*)))))

(defun %runtime-error (message)
  (error "~A" message))
