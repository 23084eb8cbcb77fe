;;;; Conses (chapter 14): property lists.

(in-package "FUNCL-INTERNALS")

(defmacro %do-plist ((key value-cell plist &optional result) &body body)
  "Run BODY with KEY bound to each indicator of PLIST, and VALUE-CELL to the cons that holds its value."
  (with-gensyms (tail)
    `(do ((,tail ,plist))
         ((endp ,tail) ,result)
       (let ((,key (%car ,tail))
             (,value-cell (the cons (%cdr ,tail))))
         ,@body
         (setq ,tail (%cdr ,value-cell))))))

(defun getf (plist indicator &optional default)
  "Return the value of INDICATOR in PLIST, or DEFAULT if it has none."
  (%do-plist (key value-cell plist default)
    (when (eq key indicator)
      (return (%car value-cell)))))

(defun get-properties (plist indicators)
  "Return the first indicator of PLIST that is among INDICATORS, its value, and the tail that it starts."
  (let ((tail plist))
    (%do-plist (key value-cell plist (values nil nil nil))
      (when (%memq key indicators)
        (return (values key (%car value-cell) tail)))
      (setq tail (%cdr value-cell)))))

(defun %put-property (plist indicator value)
  "Return PLIST, changed or extended so that INDICATOR has VALUE."
  (%do-plist (key value-cell plist (list* indicator value plist))
    (when (eq key indicator)
      (setf (%car value-cell) value)
      (return plist))))

(defun %remove-property (plist indicator)
  "Return PLIST with the first property called INDICATOR cut out, and whether there was one."
  (let ((previous nil))
    (%do-plist (key value-cell plist (values plist nil))
      (when (eq key indicator)
        (if previous
            (setf (cdr previous) (%cdr value-cell))
            (setq plist (%cdr value-cell)))
        (return (values plist t)))
      (setq previous value-cell))))

(define-setf-expander getf (place indicator &optional (default nil default-p) &environment environment)
  (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
    (multiple-value-bind (more-temporaries more-forms arguments)
        (%name-arguments (if default-p (list indicator default) (list indicator)))
      (with-gensyms (new)
        (values (append temporaries more-temporaries)
                (append forms more-forms)
                (list new)
                (%with-stores stores `(%put-property ,reader ,(first arguments) ,new) writer new)
                `(getf ,reader ,@arguments))))))

(defmacro remf (place indicator &environment environment)
  "Remove the property INDICATOR from the property list in PLACE. Return true if there was one."
  (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
    (with-gensyms (key plist found-p)
      (%with-bindings `(,@temporaries ,key) `(,@forms ,indicator)
                      `(multiple-value-bind (,plist ,found-p) (%remove-property ,reader ,key)
                         ,(%with-stores stores plist writer)
                         ,found-p)))))
