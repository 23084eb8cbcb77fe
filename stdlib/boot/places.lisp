;;;; Defining new places, the places that are special forms, and the macros that set several places.

(in-package "FUNCL-INTERNALS")

(defun %define-setf-expander (name expander documentation)
  (setf (%info name :setf-expander) expander
        (%info name :setf-documentation) documentation)
  name)

(defmacro define-setf-expander (name lambda-list &body body)
  "Make calls of NAME places. BODY returns the five values of GET-SETF-EXPANSION."
  (%check-symbol name 'define-setf-expander)
  (multiple-value-bind (expander documentation)
      (%expander-lambda 'define-setf-expander name lambda-list body)
    (%at-all-times `(%define-setf-expander ',name ,(%function-form expander) ,documentation))))

(defun %defsetf (name store-count writer documentation)
  "WRITER is the name of an updating operator, or an expander for the form (NAME stores . arguments)."
  (%define-setf-expander name
                         (lambda (place environment)
                           (%call-place-expansion
                            place store-count
                            (lambda (stores arguments)
                              (if (symbolp writer)
                                  `(,writer ,@arguments ,@stores)
                                  (funcall writer `(,name ,stores ,@arguments) environment)))))
                         documentation))

(defmacro defsetf (name updater &rest more)
  "Make calls of NAME places: (DEFSETF name updater [documentation]) or
(DEFSETF name lambda-list (store...) . body)."
  (%check-symbol name 'defsetf)
  (%at-all-times
   (if (listp updater)
       (destructuring-bind (stores &body body) more
         (unless (%proper-list-p stores)
           (%simple-program-error "The store variables of (DEFSETF ~S) are ~S; expected a list." name stores))
         (when (or (%memq '&aux updater) (%filter-list #'consp (%leading-parameters updater)))
           (%simple-program-error "The lambda list ~S of (DEFSETF ~S) may have neither &AUX nor inner lists."
                                  updater name))
         (multiple-value-bind (expander documentation)
             (%expander-lambda 'defsetf name (cons stores updater) body)
           `(%defsetf ',name ,(%count-conses stores) ,(%function-form expander) ,documentation)))
       (destructuring-bind (&optional documentation) more
         (declare (type (or null string) documentation))
         (%check-symbol updater 'defsetf)
         `(%defsetf ',name 1 ',updater ',documentation)))))

(define-setf-expander the (type place &environment environment)
  (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
    (values temporaries forms stores
            (%with-stores stores `(the ,type (values ,@stores)) writer)
            `(the ,type ,reader))))

(define-setf-expander values (&rest places &environment environment)
  (let ((all-temporaries '()) (all-forms '()) (first-stores '()) (writers '()) (readers '()))
    (dolist (place (%reverse-list places))
      (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
        (let ((store (if stores (first stores) (%make-symbol "NEW"))))
          (setq all-temporaries (append temporaries all-temporaries)
                all-forms (append forms all-forms))
          (push store first-stores)
          (push (cond ((null stores) `(progn ,store ,writer))
                      ((rest stores) `(let ,(rest stores) ,writer))
                      (t writer))
                writers)
          (push reader readers))))
    (values all-temporaries all-forms first-stores `(values ,@writers) `(values ,@readers))))

(define-setf-expander apply (function &rest arguments)
  (unless (typep function '(cons (eql function) (cons symbol null)))
    (%simple-program-error "The function of an APPLY place is ~S; expected #'symbol." function))
  (multiple-value-bind (temporaries forms arguments) (%name-arguments arguments)
    (with-gensyms (new)
      (values temporaries forms (list new)
              `(apply #'(setf ,(second function)) ,new ,@arguments)
              `(apply ,function ,@arguments)))))

(defun %parallel-assignment (pairs environment)
  (let ((writers '()))
    (labels ((nest (pairs)
               (if pairs
                   (multiple-value-bind (temporaries forms stores writer)
                       (get-setf-expansion (first (first pairs)) environment)
                     (push writer writers)
                     (%with-bindings temporaries forms
                                     (%with-stores stores (second (first pairs)) (nest (rest pairs)))))
                   `(progn ,@(%reverse-list writers) nil))))
      (nest pairs))))

(defmacro psetf (&rest pairs &environment environment)
  "Evaluate all the subforms and values, then store each value in the place before it. Return NIL."
  (%parallel-assignment (%assignment-pairs 'psetf pairs) environment))

(defmacro psetq (&rest pairs &environment environment)
  "Evaluate all the values, then assign each to the variable before it. Return NIL."
  (let ((pairs (%assignment-pairs 'psetq pairs)))
    (dolist (pair pairs)
      (%check-symbol (first pair) 'psetq))
    (%parallel-assignment pairs environment)))

(defmacro multiple-value-setq ((&rest variables) form)
  "Assign the values of FORM to VARIABLES, and return the primary one."
  (dolist (variable variables)
    (%check-symbol variable 'multiple-value-setq))
  (if variables
      `(values (setf (values ,@variables) ,form))
      `(values ,form)))

(defun %shift-form (places environment last-value finish)
  "Return a form that gives each of PLACES the values of the next. LAST-VALUE is called with the reader of
the first place and returns the form for the last. FINISH is called with that reader and the shifting form."
  (let ((all-temporaries '()) (all-forms '()) (all-stores '()) (writers '()) (readers '()))
    (dolist (place places)
      (multiple-value-bind (temporaries forms stores writer reader) (get-setf-expansion place environment)
        (setq all-temporaries (revappend temporaries all-temporaries)
              all-forms (revappend forms all-forms))
        (push stores all-stores)
        (push writer writers)
        (push reader readers)))
    (let* ((first-reader (first (%reverse-list readers)))
           (sources (cons (funcall last-value first-reader) readers))
           (form `(progn ,@(%reverse-list writers) nil)))
      (dolist (stores all-stores)
        (setq form (%with-stores stores (pop sources) form)))
      (%with-bindings (%reverse-list all-temporaries) (%reverse-list all-forms)
                      (funcall finish first-reader form)))))

(defmacro shiftf (place next &rest more &environment environment)
  "Move the values of each argument into the place before it. Return the old values of the first."
  (let ((arguments (%reverse-list (list* place next more))))
    (%shift-form (%reverse-list (rest arguments)) environment
                 (lambda (reader) (declare (ignore reader)) (first arguments))
                 (lambda (reader shift)
                   (let ((old (%temporaries (nth-value 2 (get-setf-expansion place environment)))))
                     (%with-stores old reader shift `(values ,@old)))))))

(defmacro rotatef (&rest places &environment environment)
  "Move the values of each of PLACES into the one before it, and those of the first into the last."
  (%shift-form places environment
               (lambda (reader) reader)
               (lambda (reader shift) (declare (ignore reader)) shift)))
