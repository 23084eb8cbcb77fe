;;;; Conditions (chapter 9): defining and making them. A condition is a standard object, and its report is a
;;;; PRINT-OBJECT method.

(in-package "FUNCL-INTERNALS")

;; Reports use these variables of the printer, which loads later.
(declaim (special *print-escape* *print-length* *print-level*))

(defclass condition () ()
  (:documentation "A situation that a program signals."))

(defmethod print-object ((condition condition) stream)
  (if *print-escape*
      (call-next-method)
      (format stream "A condition of type ~S was signalled." (type-of condition)))
  condition)

(defun report-method-form (name option)
  (unless (typep option '(cons t (cons (or string symbol cons) null)))
    (%simple-program-error "DEFINE-CONDITION ~S: found ~S; expected (:REPORT string-or-function)" name option))
  (with-gensyms (condition stream)
    (let ((report (second option)))
      `(defmethod print-object ((,condition ,name) ,stream)
         (if (or *print-escape* (%info ',name :report-withdrawn))
             (call-next-method)
             ,(if (stringp report)
                  `(write-string ,report ,stream)
                  `(funcall (function ,report) ,condition ,stream)))
         ,condition))))

(defun prepare-condition-definition (name parents report-p)
  "Check the PARENTS of the condition type NAME. Without REPORT-P, the report of an earlier definition must lapse."
  (when (find-class name nil)
    (setf (%info name :report-withdrawn) (not report-p)))
  (dolist (parent parents)
    (let ((class (find-class parent nil)))
      (when (and class
                 (not (eq (%class-kind class) :forward))
                 (not (%subclassp class (find-class 'condition))))
        (error "DEFINE-CONDITION ~S: the parent ~S is not a condition type." name parent)))))

(defmacro define-condition (name (&rest parent-types) (&rest slots) &body options)
  "Define the condition type NAME. Its slots and options are those of DEFCLASS, and (:REPORT report) gives a
string, or a function of the condition and a stream, that describes it."
  (let ((reports (remove :report options :key #'first :test-not #'eq)))
    (when (rest reports)
      (%simple-program-error "DEFINE-CONDITION ~S has more than one :REPORT option" name))
    `(progn
       (prepare-condition-definition ',name ',parent-types ,(and reports t))
       (defclass ,name ,(or parent-types '(condition)) ,slots
         ,@(remove :report options :key #'first))
       ,@(and reports (list (report-method-form name (first reports))))
       ',name)))

(defun condition-class-within (type)
  "If TYPE is a subtype of CONDITION, return a class, as general as any, that is a subtype of TYPE."
  (and (subtypep type 'condition)
       (loop for classes = (list (find-class 'condition))
               then (remove-duplicates (loop for class in classes append (%class-direct-subclasses class)))
             while classes
             thereis (find-if (lambda (class) (subtypep class type)) classes))))

(defun condition-class (type)
  (let ((class (type-class type)))
    (cond ((and class (%subclassp class (find-class 'condition))) class)
          ((and (not class) (condition-class-within type)))
          (t (error 'simple-type-error
                    :datum type :expected-type '(satisfies condition-type-p)
                    :format-control "~S is not a condition type that can be made."
                    :format-arguments (list type))))))

(defun condition-type-p (object)
  (let ((class (type-class object)))
    (and class (%subclassp class (find-class 'condition)))))

(defun condition-class-or-wrapper (type)
  "Return the class for conditions of TYPE, or its wrapper if MAKE-INSTANCE has only its standard method to run."
  (let ((class (condition-class type)))
    (if (and (eq (%class-kind class) :standard) (standard-make-instance-p class)) (finalized-wrapper class) class)))

(defun remember-condition-class (name)
  (filling-cache (class (condition-class-or-wrapper name))
    (when (find-class name nil)
      (push (lambda () (setf (%info name :condition-class) nil)) *initialization-cache-resets*)
      (setf (%info name :condition-class) class))))

(defun %make-condition (type initargs)
  (let ((class (if (symbolp type)
                   (or (%info type :condition-class) (remember-condition-class type))
                   (condition-class type))))
    (if (wrapper-p class)
        (make-instance-from-initargs (wrapper-class class) class initargs)
        (apply #'make-instance class initargs))))

(defun make-condition (type &rest slot-initializations)
  "Return a new condition of TYPE."
  (%make-condition type slot-initializations))

(defun print-restart (restart stream)
  (if *print-escape*
      (print-unreadable-object (restart stream :type t :identity t)
        (prin1 (restart-name restart) stream))
      (%report-restart restart stream))
  restart)

(defmethod print-object ((restart restart) stream)
  (print-restart restart stream))
