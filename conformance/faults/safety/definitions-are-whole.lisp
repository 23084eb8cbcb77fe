;; A definition or a change of class that an interrupt or an error unwinds has happened wholly, or not at all.
(use-package :funcl-threads)
(use-package :funcl-mop)

(defvar *armed* nil)

(defun storm (title body check)
  "Unwind out of BODY at random moments for a while. Print the first that leaves CHECK false."
  (let* ((main (current-thread))
         (stop nil)
         (end (+ (get-internal-real-time) (floor internal-time-units-per-second 2)))
         (thread (make-thread (lambda ()
                                (loop until stop
                                      do (sleep 0.0001)
                                         (interrupt-thread main (lambda () (when *armed* (throw 'out nil)))))))))
    (format t "~A: ~A~%" title
            (loop for count from 0
                  do (catch 'out (let ((*armed* t)) (loop (funcall body))))
                  unless (funcall check) return "broken"
                  until (and (> count 20) (> (get-internal-real-time) end))
                  finally (return "whole")))
    (setf stop t)
    (join-thread thread)))

(defun subclass-p (name superclass)
  (and (member (find-class name) (class-direct-subclasses (find-class superclass))) t))

(defclass old-root () ())
(defclass new-root () ((inherited :initform 0)))
(defgeneric root (object)
  (:method ((object old-root)) :old)
  (:method ((object new-root)) :new))

(defun define-old ()
  (defclass part (old-root) ((kept :initarg :kept :accessor kept) (old :initform 1 :reader old))
    (:default-initargs :kept :old)))

(defun define-new ()
  (defclass part (new-root) ((new :initform 2 :reader new) (kept :initarg :kept :accessor kept))
    (:default-initargs :kept :new)))

(define-old)
(defclass whole (part) ())
(defvar *object* (make-instance 'whole :kept :mine))

(defun agreed-definition ()
  "Return :OLD or :NEW if everything says that PART has that definition."
  (let ((fresh (make-instance 'whole)))
    (and (eq (kept *object*) :mine)
         (loop for (version root other-root reader other-reader) in '((:old old-root new-root old new)
                                                                      (:new new-root old-root new old))
               when (and (eq (root *object*) version) (eq (root fresh) version) (eq (kept fresh) version)
                         (subclass-p 'part root) (not (subclass-p 'part other-root))
                         (funcall reader *object*) (funcall reader fresh)
                         (not (slot-exists-p *object* other-reader))
                         (or (not (fboundp other-reader)) (null (generic-function-methods (fdefinition other-reader))))
                         (= (length (specializer-direct-methods (find-class 'part))) 3)
                         (class-finalized-p (find-class 'whole)))
                 return version))))

(storm "defclass" (lambda () (define-new) (agreed-definition) (define-old) (agreed-definition)) #'agreed-definition)

(defclass fresh-root () ())
(defvar *name* nil)
(storm "new class"
       (lambda ()
         (without-interrupts
           (when (find-class *name* nil)
             (reinitialize-instance (find-class *name*) :direct-superclasses '() :direct-slots '()))
           (setf *name* (gensym)))
         (ensure-class *name* :direct-superclasses '(fresh-root) :direct-slots `((:name a :readers (,*name*)))))
       (lambda ()
         (let ((class (find-class *name* nil)))
           (and (equal (class-direct-subclasses (find-class 'fresh-root)) (and class (list class)))
                (eq (not class) (not (fboundp *name*)))))))

(defun define-unary () (defgeneric shifting (a) (:method ((a integer)) 1) (:method (a) 1)))
(defun define-binary () (defgeneric shifting (a b) (:method-combination +) (:method + ((a integer) b) 2)))
(define-unary)
(storm "defgeneric"
       (lambda () (define-binary) (funcall 'shifting 0 0) (define-unary) (funcall 'shifting 0))
       (lambda ()
         (let ((arity (length (generic-function-lambda-list #'shifting)))
               (methods (generic-function-methods #'shifting)))
           (and (= (apply 'shifting (make-list arity :initial-element 0)) arity)
                (= (length methods) (- 3 arity))
                (= (count #'shifting (specializer-direct-methods (find-class 'integer)) :key #'method-generic-function)
                   1)))))

(defclass counted () ((mark :initform nil :accessor mark)))
(defun marking () (find-method #'initialize-instance '(:after) (list (find-class 'counted)) nil))
(defun marked-p () (mark (make-instance 'counted)))
(storm "constructor"
       (lambda ()
         (defmethod initialize-instance :after ((object counted) &key) (setf (mark object) t))
         (marked-p)
         (remove-method #'initialize-instance (marking))
         (marked-p))
       (lambda () (eq (marked-p) (and (marking) t))))

(defclass short () ((a :initform 1) (b :initform 2)))
(defclass long () ((c :initform 3) (b) (a)))
(defvar *changing* (make-instance 'short))
(storm "change-class"
       (lambda () (change-class *changing* 'long) (change-class *changing* 'short))
       (lambda ()
         (with-slots (a b c) *changing*
           (and (= a 1) (= b 2) (or (typep *changing* 'short) (= c 3))))))

;;; Errors of the program's own, and loops in its code

(defclass fussy-class (standard-class) ())
(defmethod validate-superclass ((class fussy-class) (superclass standard-class)) t)
(defmethod validate-superclass ((class standard-class) (superclass fussy-class)) t)
(defvar *trouble* nil)
(defun trouble (step)
  (when (eq step *trouble*)
    (loop)))
(defmethod direct-slot-definition-class :before ((class fussy-class) &key) (trouble :slot))
(defmethod reader-method-class :before ((class fussy-class) slot &key) (trouble :reader))
(defmethod add-direct-subclass :after (superclass (class fussy-class)) (trouble :link))
(defmethod compute-slots :before ((class fussy-class)) (trouble :slots))
(defmethod finalize-inheritance :after ((class fussy-class)) (trouble :finalize))
(defmethod reinitialize-instance :after ((class fussy-class) &key) (trouble :end))
(defclass fussy (old-root) ((a :initform 1 :reader fussy-a)) (:metaclass fussy-class))
(defvar *fussy* (make-instance 'fussy))

(dolist (step '(:slot :reader :link :slots :initform :finalize :end))
  (let ((*trouble* step))
    (handler-case (with-timeout (0.05)
                    (defclass fussy (new-root) ((b :allocation :class :initform (trouble :initform) :reader fussy-b))
                      (:metaclass fussy-class)))
      (timeout ())))
  (format t "~(~A~): ~S~%" step (list (fussy-a *fussy*) (root (make-instance 'fussy)) (subclass-p 'fussy 'new-root))))

(defclass fussy (old-root) ((c :initform (or (trouble :update) 3)) (a :reader fussy-a)) (:metaclass fussy-class))
(let ((*trouble* :update))
  (handler-case (with-timeout (0.05) (fussy-a *fussy*))
    (timeout ())))
(format t "update: ~S~%" (list (fussy-a *fussy*) (slot-value *fussy* 'c)))

(define-old)
(format t "errors: ~S~%"
        (loop for form in '((defclass part (new-root) ((kept :accessor kept) (shared :allocation :class
                                                                                     :initform (error "No."))))
                            (defclass part (new-root) ((kept :reader kept :writer old)))
                            (defclass part (standard-object old-root) ())
                            (defgeneric kept (object) (:method ((object no-such-class)))))
              collect (handler-case (progn (eval form) :accepted)
                        (error () (agreed-definition)))))
