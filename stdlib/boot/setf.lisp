;;;; Generalized references (section 5.1): setf expansions, SETF, and the macros that modify a place.

(in-package "FUNCL-INTERNALS")

(defun %name-arguments (forms)
  "Return temporary variables for the FORMS that are not constant, those forms, and what stands for each."
  (let ((temporaries '()) (values '()))
    (let ((arguments (%map-list (lambda (form)
                                  (cond ((%literal-form-p form) form)
                                        ((typep form '(cons (eql function) (cons symbol null))) form)
                                        (t (setq temporaries (cons (%make-symbol "ARGUMENT") temporaries)
                                                 values (cons form values))
                                           (first temporaries))))
                                forms)))
      (values (%reverse-list temporaries) (%reverse-list values) arguments))))

(defun %call-place-expansion (place store-count writer)
  "Return the setf expansion of PLACE, whose arguments are all evaluated.
WRITER makes the storing form from the store variables and the arguments."
  (let ((stores '()))
    (dotimes (index store-count)
      (setq stores (cons (%make-symbol "NEW") stores)))
    (multiple-value-bind (temporaries forms arguments) (%name-arguments (rest place))
      (values temporaries forms stores (funcall writer stores arguments) (cons (first place) arguments)))))

(defun get-setf-expansion (place &optional environment)
  "Return the temporary variables of PLACE, their forms, its store variables, and forms to write and read it."
  (unless (or (symbolp place) (and (typep place '(cons symbol)) (%proper-list-p place)))
    (%simple-program-error "~S is not a place." place))
  (let ((expander (and (consp place)
                       (not (%local-operator (first place) environment))
                       (%info (first place) :setf-expander))))
    (if expander
        (funcall expander place environment)
        (multiple-value-bind (expansion macro-p) (macroexpand-1 place environment)
          (cond (macro-p (get-setf-expansion expansion environment))
                ((symbolp place)
                 (with-gensyms (new)
                   (values '() '() (list new) `(setq ,place ,new) place)))
                (t (%call-place-expansion place 1
                                          (lambda (stores arguments)
                                            `(funcall #'(setf ,(first place)) ,@stores ,@arguments)))))))))

(defun %variable-place-p (place environment)
  (and (symbolp place) (not (nth-value 1 (%symbol-macro-expansion place environment)))))

(defun %with-bindings (temporaries forms body)
  (if temporaries
      `(let* ,(%pair-up temporaries forms)
         (declare (ignorable ,@temporaries))
         ,body)
      body))

(defun %with-stores (stores value &rest body)
  `(multiple-value-bind ,stores ,value ,@body))

(defun %assignment-pairs (operator arguments)
  "Return ARGUMENTS as a list of (place value)."
  (do ((tail arguments (cddr tail))
       (pairs '() (cons (list (first tail) (second tail)) pairs)))
      ((null tail) (%reverse-list pairs))
    (unless (rest tail)
      (%simple-program-error "~S has no value for ~S." operator (first tail)))))

(defmacro setf (&rest pairs &environment environment)
  "Store each value in the place before it, in turn. Return the last values."
  (let ((forms (%map-list (lambda (pair)
                            (if (%variable-place-p (first pair) environment)
                                `(setq ,@pair)
                                (multiple-value-bind (temporaries forms stores writer)
                                    (get-setf-expansion (first pair) environment)
                                  (%with-bindings temporaries forms
                                                  (%with-stores stores (second pair) writer)))))
                          (%assignment-pairs 'setf pairs))))
    (if (rest forms) `(progn ,@forms) (first forms))))

(defun %update-form (place environment before after compute)
  "Return a form that evaluates the forms BEFORE, the subforms of PLACE and the forms AFTER, and then
stores in PLACE. COMPUTE makes the new value's form from the reader and what stands for BEFORE and AFTER."
  (multiple-value-bind (before-temporaries before-forms before) (%name-arguments before)
    (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
      (multiple-value-bind (after-temporaries after-forms after) (%name-arguments after)
        (let ((value (funcall compute reader before after)))
          (%with-bindings (append before-temporaries temporaries after-temporaries)
                          (append before-forms forms after-forms)
                          (if (%variable-place-p place environment)
                              `(setq ,place ,value)
                              (%with-stores stores value writer))))))))

(defun %modify-form (place environment function arguments)
  (%update-form place environment '() arguments
                (lambda (reader before after)
                  (declare (ignore before))
                  `(,function ,reader ,@after))))

(defmacro define-modify-macro (name lambda-list function &optional documentation)
  "Define NAME as a macro that replaces the value of a place by calling FUNCTION on it and more arguments."
  (let ((parameters (%normalize-pattern lambda-list)))
    (dolist (parameter parameters)
      (when (and (%lambda-list-keyword-p parameter) (not (%memq parameter '(&optional &rest))))
        (%simple-program-error "DEFINE-MODIFY-MACRO does not allow ~S in its lambda list." parameter)))
    (with-gensyms (place environment)
      `(defmacro ,name (&environment ,environment ,place ,@lambda-list)
         ,@(when documentation (list documentation))
         (%modify-form ,place ,environment ',function
                       (list* ,@(%leading-parameters parameters)
                              ,@(%map-list (lambda (parameter) (%parameter-parts parameter nil))
                                           (%parameters-after '&optional parameters))
                              ,(first (%parameters-after '&rest parameters))))))))

(define-modify-macro incf (&optional (delta 1)) +
  "Add DELTA to the number in a place.")

(define-modify-macro decf (&optional (delta 1)) -
  "Subtract DELTA from the number in a place.")

(defmacro push (item place &environment environment)
  "Put ITEM in front of the list in PLACE."
  (%update-form place environment (list item) '()
                (lambda (reader before after)
                  (declare (ignore after))
                  `(cons ,(first before) ,reader))))

(defmacro pushnew (item place &rest options &environment environment)
  "Put ITEM in front of the list in PLACE unless it is a member. OPTIONS are those of ADJOIN."
  (%update-form place environment (list item) options
                (lambda (reader before after)
                  `(adjoin ,(first before) ,reader ,@after))))

(defmacro pop (place &environment environment)
  "Remove the first element of the list in PLACE, and return it."
  (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
    (with-gensyms (list)
      (%with-bindings temporaries forms
                      `(let ((,list ,reader))
                         (prog1 (car ,list)
                           ,(%with-stores stores `(cdr ,list) writer)))))))
