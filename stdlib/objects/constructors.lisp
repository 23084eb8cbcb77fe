;;;; Objects (section 7.1): MAKE-INSTANCE with constant keywords.
;;;;
;;;; A constructor serves one class and one list of keywords, and takes only the values. At its first call it
;;;; checks the initargs and looks at the applicable methods, and then leaves out every step that no method of
;;;; the program can observe. At best it copies a template, stores the values and runs the :AFTER methods.

(in-package "FUNCL-INTERNALS")

(defstruct (instance-constructor (:constructor make-instance-constructor (class keys)) (:copier nil)
                                 (:predicate nil))
  (class nil)                           ; A class or its name.
  (keys '() :type list)
  (function #'identity :type function))

(defun pair-initargs (keys values)
  (loop for key in keys for value in values collect key collect value))

(defstruct (construction-plan (:copier nil) (:predicate nil))
  "How to make an instance without calling the standard methods."
  (template nil)                        ; An instance that holds the constant values.
  (keys '() :type list)
  (targets '() :type list)              ; For each key, an index, or a list of locations and checks, for its value.
  (initforms '() :type list)            ; The entries of the slots whose initforms must run.
  (constant-initargs '() :type list)    ; The default initargs that follow the keys.
  (after nil :type (or null function))) ; The :AFTER methods, as a function of the instance and the initargs.

(defun store-in-targets (instance targets value)
  (declare (optimize (safety 0)))
  (dolist (target targets)
    (typecase target
      (fixnum (setf (%instance-ref instance target) value))
      (cons (setf (cdr target) value))
      (t (funcall (the function target) value)))))

(define-inline store-initarg (instance target value)
  (declare (optimize (safety 0)))
  (cond ((typep target 'fixnum) (setf (%instance-ref instance target) value))
        (target (store-in-targets instance target value))))

(defun run-initforms (instance entries)
  (declare (optimize (safety 0)))
  (dolist (entry entries)
    (let ((location (slot-entry-location entry)))
      (when (or (atom location) (eq (cdr location) (%unbound)))
        (let ((value (checked-slot-value entry (funcall (the function (slot-entry-initfunction entry))))))
          (if (atom location)
              (setf (%instance-ref instance location) value)
              (setf (cdr location) value)))))))

(defun planned-constructor (plan)
  "Return a function of the values that follows PLAN."
  (let ((template (construction-plan-template plan))
        (keys (construction-plan-keys plan))
        (targets (construction-plan-targets plan))
        (initforms (construction-plan-initforms plan))
        (constants (construction-plan-constant-initargs plan))
        (after (construction-plan-after plan)))
    (macrolet ((construct (stores initargs)
                 `(let ((instance (copy-inline-instance template)))
                    ,@stores
                    (when initforms
                      (run-initforms instance initforms))
                    (when after
                      (apply after instance ,@initargs))
                    instance))
               (spread-constructor (count)
                 (flet ((variables (name)
                          (loop repeat count collect (gensym name))))
                   (let ((key-variables (variables "KEY"))
                         (target-variables (variables "TARGET"))
                         (values (variables "VALUE")))
                     `(let (,@(loop for key in key-variables collect `(,key (pop keys)))
                            ,@(loop for target in target-variables collect `(,target (pop targets))))
                        (lambda ,values
                          (construct ,(loop for target in target-variables
                                            for value in values
                                            collect `(store-initarg instance ,target ,value))
                                     (,@(mapcan #'list key-variables values) constants))))))))
      (case (length keys)
        (0 (spread-constructor 0))
        (1 (spread-constructor 1))
        (2 (spread-constructor 2))
        (3 (spread-constructor 3))
        (4 (spread-constructor 4))
        (t (let ((keys keys)
                 (targets targets))
             (lambda (&rest values)
               (construct ((loop for target in targets
                                 for value in values
                                 do (store-initarg instance target value)))
                          ((nconc (pair-initargs keys values) constants))))))))))

(defun after-methods-function (generic-function arguments)
  "Return a function that runs the :AFTER methods for ARGUMENTS, or NIL if there are none.
The second value is true if the only other applicable method is the standard one."
  (let* ((methods (%compute-applicable-methods generic-function arguments))
         (after (remove '(:after) methods :key #'%method-qualifiers :test-not #'equal)))
    (values (and after (effective-method-closure `(progn ,@(method-calls (reverse after))) nil))
            (= (length methods) (1+ (length after))))))

(defun initialization-after-methods (instance)
  "Return one function for the :AFTER methods of INITIALIZE-INSTANCE and SHARED-INITIALIZE, or NIL.
The second value is true if the program has no other methods on them that apply to INSTANCE."
  (multiple-value-bind (outer outer-standard-p) (after-methods-function #'initialize-instance (list instance))
    (multiple-value-bind (inner inner-standard-p) (after-methods-function #'shared-initialize (list instance t))
      (values (if inner
                  (lambda (instance &rest initargs)
                    (apply inner instance t initargs)
                    (when outer
                      (apply outer instance initargs)))
                  outer)
              (and outer-standard-p inner-standard-p)))))

(defun plan-construction (wrapper keys constants after)
  "Plan the making of instances of WRAPPER from values for KEYS, followed by the initargs CONSTANTS."
  (let ((template (make-blank-instance wrapper))
        (targets (make-list (length keys)))
        (initforms '()))
    (dolist (entry (wrapper-entries wrapper))
      (let ((location (slot-entry-location entry))
            (position (position-if (lambda (key) (member key (slot-entry-initargs entry))) keys))
            (constant (find-initarg entry constants))
            (initfunction (slot-entry-initfunction entry)))
        (cond (position
               (push location (nth position targets))
               (when (slot-entry-check entry)
                 (push (slot-entry-check entry) (nth position targets))))
              (constant
               (setf (entry-contents template entry) (second constant)))
              ((null initfunction))
              ((and (local-slot-p entry)
                    (%literal-form-p (%slot-definition-initform (slot-entry-definition entry)))
                    (direct-instance-p (slot-entry-definition entry) 'standard-effective-slot-definition))
               (setf (entry-contents template entry) (funcall initfunction)))
              (t
               (push entry initforms)))))
    (make-construction-plan :template template :keys keys :initforms (nreverse initforms)
                            :targets (loop for places in targets
                                           collect (if (typep places '(cons fixnum null)) (first places) places))
                            :constant-initargs constants :after after)))

(defun constant-defaults-p (wrapper defaults)
  "Return true if the default initargs DEFAULTS can go into a template: they are constant and fill local slots."
  (loop for (key form) in defaults
        always (and (%literal-form-p form)
                    (loop for entry in (wrapper-entries wrapper)
                          never (and (member key (slot-entry-initargs entry)) (not (local-slot-p entry)))))))

(defun direct-constructor (wrapper keys defaults after)
  (if (constant-defaults-p wrapper defaults)
      (planned-constructor (plan-construction wrapper keys (append-default-initargs '() defaults) after))
      (let ((function (planned-constructor
                       (plan-construction wrapper (append keys (mapcar #'first defaults)) '() after))))
        (lambda (&rest values)
          (apply function (append values (loop for default in defaults collect (funcall (third default)))))))))

(defun standard-creation-function (class keys)
  "Return a function of the values for KEYS that does what the standard method of MAKE-INSTANCE does with
CLASS. Return NIL unless that is a standard class, for which they are valid initargs."
  (when (and (eq (%class-kind class) :standard)
             (not (member :allow-other-keys keys))
             (not (invalid-initargs (finalized-wrapper class)
                                    (mapcan (lambda (key) (list key nil))
                                            (append keys (mapcar #'first (%class-default-initargs class))))
                                    'make-instance (lambda () (creation-calls class)))))
    (let* ((wrapper (%class-wrapper class))
           (blank (make-blank-instance wrapper))
           (defaults (missing-default-initargs class (pair-initargs keys keys))))
      (multiple-value-bind (after standard-p) (initialization-after-methods blank)
        (if (and standard-p
                 (<= (wrapper-size wrapper) +inline-slot-limit+)
                 (sole-method-p #'allocate-instance (list class))
                 (every (lambda (entry) (and (slot-entry-location entry) (direct-slot-access-p entry)))
                        (wrapper-entries wrapper)))
            (direct-constructor wrapper keys defaults after)
            (lambda (&rest values)
              (allocate-and-initialize class (append-default-initargs (pair-initargs keys values) defaults))))))))

(defun standard-make-instance-p (class)
  "Return true if the program has no method on MAKE-INSTANCE for CLASS. The one for all classes is the other."
  (= (length (%compute-applicable-methods #'make-instance (list class))) 2))

(defun compute-constructor-function (designator keys)
  (let ((class (if (symbolp designator) (find-class designator nil) designator)))
    (or (and class
             (or (eq designator class) (sole-method-p #'make-instance (list designator)))
             (standard-make-instance-p class)
             (standard-creation-function class keys))
        (lambda (&rest values)
          (apply #'make-instance designator (pair-initargs keys values))))))

(defun choose-constructor-function (constructor)
  (filling-cache (function (compute-constructor-function (instance-constructor-class constructor)
                                                         (instance-constructor-keys constructor)))
    (push (lambda () (reset-constructor constructor)) *initialization-cache-resets*)
    (setf (instance-constructor-function constructor) function)))

(defun reset-constructor (constructor)
  "Make CONSTRUCTOR choose its function again at its next call, and return it."
  (setf (instance-constructor-function constructor)
        (lambda (&rest values)
          (apply (choose-constructor-function constructor) values)))
  constructor)

(defun-exclusive %find-constructor (class keys)
  "Return the one constructor for KEYS and CLASS, a class or its name."
  (or (find keys (if (symbolp class) (%info class :constructors) (%class-constructors class))
            :key #'instance-constructor-keys :test #'equal)
      (let ((constructor (reset-constructor (make-instance-constructor class keys))))
        (if (symbolp class)
            (push constructor (%info class :constructors))
            (push constructor (%class-constructors class)))
        constructor)))

(defconstant +constructor-site-limit+ 8
  "The most classes that one call of MAKE-INSTANCE remembers.")

(defun %site-constructor-function (site class)
  "Return the function that makes an instance of CLASS at SITE, which is (keys . constructors)."
  (dolist (constructor (rest site))
    (when (eq (instance-constructor-class constructor) class)
      (return-from %site-constructor-function (instance-constructor-function constructor))))
  (if (or (symbolp class) (%classp class))
      (let ((constructor (%find-constructor class (first site))))
        (when (< (length (rest site)) +constructor-site-limit+)
          (push constructor (rest site)))
        (instance-constructor-function constructor))
      (lambda (&rest values)
        (apply #'make-instance class (pair-initargs (first site) values)))))

(define-source-transform make-instance (&whole form class &rest initargs)
  (if (and (evenp (length initargs))
           (loop for key in initargs by #'cddr always (literal-symbol-p key)))
      (let ((keys (loop for key in initargs by #'cddr collect (if (consp key) (second key) key)))
            (bindings (loop for (nil value) on initargs by #'cddr collect (list (gensym "VALUE") value))))
        (if (literal-symbol-p class)
            `(let ,bindings
               (funcall (instance-constructor-function (load-time-value (%find-constructor ,class ',keys)))
                        ,@(mapcar #'first bindings)))
            (with-gensyms (designator)
              `(let ((,designator ,class) ,@bindings)
                 (funcall (%site-constructor-function (load-time-value (list ',keys)) ,designator)
                          ,@(mapcar #'first bindings))))))
      form))

;;; Keywords that are known only at run time

(defstruct (instance-maker (:constructor make-instance-maker (keys)) (:copier nil) (:predicate nil))
  "Counts the instances of a class that are made with these keys, until they are worth a constructor function."
  (keys '() :type list :read-only t)
  (uses 0 :type fixnum)
  (function nil :type (or null function)))

(defconstant +uses-worth-planning+ 16)

(defun note-initargs (class wrapper maker initargs)
  (cond ((null maker)
         (let ((keys (loop for key in initargs by #'cddr collect key))
               (makers (wrapper-makers wrapper)))
           (when (and (< (length makers) +constructor-site-limit+)
                      (evenp (length initargs))
                      (every #'symbolp keys))
             ;; A plain store could bring back the makers that a definition has just dropped.
             (compare-and-swap (wrapper-makers wrapper) makers (cons (make-instance-maker keys) makers)))))
        ((>= (incf (instance-maker-uses maker)) +uses-worth-planning+)
         (filling-cache (function (standard-creation-function class (instance-maker-keys maker)))
           (push (lambda () (setf (wrapper-makers wrapper) '())) *initialization-cache-resets*)
           (setf (instance-maker-function maker) function
                 (instance-maker-uses maker) most-negative-fixnum)))))

(defun find-instance-maker (wrapper initargs)
  (dolist (maker (wrapper-makers wrapper))
    (let ((tail initargs))
      (when (dolist (key (instance-maker-keys maker) (null tail))
              (if (and (typep tail '(cons t cons)) (eq (first tail) key))
                  (setq tail (cddr tail))
                  (return nil)))
        (return maker)))))

(defun call-on-initarg-values (function initargs)
  (declare (type function function))
  (cond ((null initargs) (funcall function))
        ((null (cddr initargs)) (funcall function (second initargs)))
        ((null (cddddr initargs)) (funcall function (second initargs) (fourth initargs)))
        (t (apply function (loop for value in (rest initargs) by #'cddr collect value)))))

(defun make-instance-from-initargs (class wrapper initargs)
  "Do what MAKE-STANDARD-INSTANCE does, through a constructor function once the same keys have often come."
  (let* ((maker (find-instance-maker wrapper initargs))
         (function (and maker (instance-maker-function maker))))
    (cond (function (call-on-initarg-values function initargs))
          (t (note-initargs class wrapper maker initargs)
             (make-standard-instance class initargs)))))
