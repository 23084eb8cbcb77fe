;;;; Structures (chapter 8): the accessors, predicate and copier of a structure type.
;;;; Calls of them are open-coded, and the function objects are closures, so a definition costs little code.

(in-package "FUNCL-INTERNALS")

;;; Function objects

(defun %has-layout-p (object layout)
  "Return true if OBJECT is an instance of LAYOUT, or of a layout that includes it."
  (and (typep object '%instance)
       (do ((ancestor (%instance-layout object) (%layout-parent ancestor)))
           ((or (null ancestor) (eq ancestor layout))
            (eq ancestor layout)))))

(define-inline %checked-instance (object layout)
  (if (and (typep object '%instance)
           (or (eq (%instance-layout object) layout) (%has-layout-p object layout)))
      object
      (%type-error object (%layout-name layout))))

(defun %structure-predicate (layout)
  (lambda (object) (%has-layout-p object layout)))

(defun %structure-copier (layout)
  (lambda (instance) (%copy-instance (%checked-instance instance layout))))

(defun %slot-reader (slot layout)
  (let ((index (the index (slot-description-index slot))))
    (cond ((not (slot-description-trusted-p slot))
           (lambda (instance)
             (%checked-slot-value (%structure-slot-value (%checked-instance instance layout) slot) slot)))
          ((slot-description-raw-p slot)
           (lambda (instance) (%structure-slot-value (%checked-instance instance layout) slot)))
          (t (lambda (instance) (%instance-ref (%checked-instance instance layout) index))))))

(defun %slot-writer (slot layout)
  (lambda (value instance)
    (setf (%structure-slot-value (%checked-instance instance layout) slot) value)))

;;; Open-coding

(defun %type-written-as (written pinned)
  (if (eq written pinned) pinned `(%written-as ,written ,pinned)))

(defun %instance-type (description)
  "Return the type of the instances of that very definition."
  `(%written-as ,(structure-description-name description) (%definition ,@(%structure-path description))))

(defun %slot-value-type (slot &optional forward-names)
  "Return the type that a writer of SLOT checks. It looks up FORWARD-NAMES each time that it runs."
  (let ((pinned (slot-description-pinned-type slot)))
    (%type-written-as (slot-description-type slot) (if forward-names (%defer-names pinned forward-names) pinned))))

(defun %slot-primitive (slot)
  (case (slot-description-raw-p slot) (:double '%instance-double) (:word '%instance-word) (t '%instance-ref)))

(defun %slot-read-form (description slot instance)
  `(,(if (slot-description-trusted-p slot) '%truly-the 'the)
    ,(%slot-value-type slot)
    (,(%slot-primitive slot)
     (the ,(%instance-type description) ,instance)
     ,(slot-description-index slot))))

(defun %slot-write-form (description slot value instance)
  (with-gensyms (new)
    `(let ((,new (the ,(%slot-value-type slot) ,value)))
       (funcall #'(setf ,(%slot-primitive slot))
                ,new (the ,(%instance-type description) ,instance) ,(slot-description-index slot))
       ,new)))

(defun %allocation-form (description values &optional forward-names)
  "Return a form that makes an instance. VALUES has a variable or a constant for each slot, or no entry
for a slot that stays uninitialized, as (slot form). FORWARD-NAMES are for %SLOT-VALUE-TYPE."
  (let ((contents (make-list (structure-description-length description))))
    (dolist (slot (structure-description-slots description))
      (let ((entry (assoc slot values)))
        (setf (nth (slot-description-index slot) contents)
              (cond ((and entry (eq (slot-description-raw-p slot) :word))
                     `(%bits-double (the ,(%slot-value-type slot) ,(second entry))))
                    (entry `(the ,(%slot-value-type slot forward-names) ,(second entry)))
                    ((slot-description-raw-p slot) 0d0)))))
    `(%make-instance (%layout ,(structure-description-name description)
                              ,(structure-description-fingerprint description))
                     ,(structure-description-raw-start description)
                     ,(structure-description-raw-count description)
                     ,@contents)))

(defconstant +largest-open-coded-structure+ 24
  "Constructors for more slots than this are always called.")

(defun %construction-form (description given)
  "Return a form that makes an instance from GIVEN, a list of (slot-or-nil form) in the order of evaluation.
Return NIL if a missing slot's initial form could mean something else where the call is."
  (let* ((variables (%temporaries given))
         (values (%pair-up (mapcar #'first given) variables)))
    (dolist (slot (structure-description-slots description))
      (cond ((assoc slot values))
            ((constantp (slot-description-initform slot))
             (push (list slot (slot-description-initform slot)) values))
            (t (return-from %construction-form nil))))
    `(let ,(%pair-up variables (mapcar #'second given))
       (declare (ignorable ,@variables))
       ,(%allocation-form description values))))

(defun %constructor-call-form (description lambda-list arguments)
  "Return the open-coded form of a call of a constructor, or NIL."
  (let ((slots (structure-description-slots description)))
    (flet ((slot-for (name key)
             (first (member name slots :key key))))
      (cond ((eq lambda-list :keywords)
             (let ((given '()))
               (when (%key-forms-fit-p arguments (mapcar #'%slot-keyword slots) nil)
                 (%do-plist (key value-cell arguments)
                   (push (list (slot-for key #'%slot-keyword) (car value-cell)) given))
                 (%construction-form description (%reverse-list given)))))
            ((and (notany #'%lambda-list-keyword-p lambda-list)
                  (= (%count-conses lambda-list) (%count-conses arguments)))
             (%construction-form description
                                 (mapcar (lambda (parameter form)
                                           (list (slot-for parameter #'slot-description-name) form))
                                         lambda-list arguments)))))))

(defun %slot-keyword (slot)
  (%symbol-keyword (slot-description-name slot)))

(defun %define-structure-transform (description name argument-count rewriter)
  "Have calls of NAME replaced by what REWRITER, unless it declines with NIL, makes of their arguments.
That holds while DESCRIPTION is in force. An ARGUMENT-COUNT of NIL allows any."
  (%define-source-transform
   name
   (lambda (form environment)
     (declare (ignore environment))
     (let ((arguments (%call-arguments form)))
       (or (and (eq (%find-structure-description (structure-description-name description)) description)
                (or (null argument-count) (= argument-count (%count-conses arguments)))
                (apply rewriter arguments))
           form)))))

;;; Definition

(defun %install-structure-functions (name definer)
  "Call DEFINER with the name of each function of the structure NAME, bar its constructors, and its
function object. Open-code them all."
  (let* ((description (%find-structure-description name))
         (layout (structure-description-layout description)))
    (flet ((define (function-name argument-count function rewriter)
             (when function-name
               (funcall definer function-name function)
               (%define-structure-transform description function-name argument-count rewriter))))
      (define (structure-description-predicate description) 1
        (%structure-predicate layout)
        (lambda (object) `(typep ,object ',(%instance-type description))))
      (define (structure-description-copier description) 1
        (%structure-copier layout)
        (lambda (instance)
          (let ((type (%instance-type description)))
            `(%truly-the ,type (%copy-instance (the ,type ,instance))))))
      (dolist (slot (structure-description-slots description))
        (let ((accessor (slot-description-accessor slot)))
          (define accessor 1
            (%slot-reader slot layout)
            (lambda (instance) (%slot-read-form description slot instance)))
          (define (and accessor (not (slot-description-read-only slot)) `(setf ,accessor)) 2
            (%slot-writer slot layout)
            (lambda (value instance) (%slot-write-form description slot value instance))))))
    (when (<= (structure-description-length description) +largest-open-coded-structure+)
      (dolist (constructor (structure-description-constructors description))
        (%define-structure-transform description (car constructor) nil
                                     (lambda (&rest arguments)
                                       (%constructor-call-form description (cdr constructor) arguments)))))
    name))

(defun %note-structure-functions (name)
  "Do at compile time what lets the rest of a file use the functions of the structure NAME."
  (%install-structure-functions name (lambda (function-name function)
                                       (multiple-value-call #'%note-arity function-name (%function-arity function))
                                       (%note-function function-name))))

(defun %define-structure-functions (name)
  (%install-structure-functions name #'%defun))
