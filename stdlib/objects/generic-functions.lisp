;;;; Objects (section 7.6): generic functions and methods as objects, and which methods apply to a call.

(in-package "FUNCL-INTERNALS")

;;; Specializers

(defvar *eql-specializers* (make-hash-table :test 'eql :weakness :value))

(defun-exclusive intern-eql-specializer (object)
  "Return the one EQL specializer for OBJECT."
  (or (gethash object *eql-specializers*)
      (setf (gethash object *eql-specializers*) (make-metaobject 'eql-specializer :object object))))

(defun eql-specializer-p (specializer)
  (instance-of-p specializer 'eql-specializer))

(defun designated-specializer (designator)
  "Return the specializer for DESIGNATOR: a class name, (EQL object) or a specializer."
  (typecase designator
    (symbol (find-class designator))
    ((cons (eql eql) (cons t null)) (intern-eql-specializer (second designator)))
    (t (check-instance designator 'specializer))))

(defun specializer-name (specializer)
  (cond ((eql-specializer-p specializer) `(eql ,(%eql-specializer-object specializer)))
        ((and (%classp specializer) (%class-proper-name specializer)))
        (t specializer)))

(defun specializer-accepts-p (specializer object)
  (cond ((eq specializer (%info t :class)) t)
        ((eql-specializer-p specializer) (eql object (%eql-specializer-object specializer)))
        (t (%class-typep object specializer))))

(defun-exclusive %add-direct-method (specializer method)
  (push method (%specializer-direct-methods specializer))
  (values))

(defun-exclusive %remove-direct-method (specializer method)
  (setf (%specializer-direct-methods specializer) (remove method (%specializer-direct-methods specializer) :count 1))
  (values))

;;; Applicable methods (section 7.6.6.1)

(defun sort-methods (generic-function methods precedence-list)
  "Sort the applicable METHODS, most specific first.
The function PRECEDENCE-LIST returns the class precedence list for the argument at a position."
  (when (null (rest methods))
    (return-from sort-methods methods))
  (let* ((required (signature-required (%generic-function-signature generic-function)))
         (positions (mapcar (lambda (name) (position name required))
                            (%generic-function-argument-precedence-order generic-function))))
    (flet ((more-specific-p (specializers other-specializers)
             (dolist (position positions nil)
               (let ((specializer (nth position specializers))
                     (other (nth position other-specializers)))
                 (cond ((eq specializer other))
                       ((eql-specializer-p specializer) (return t))
                       ((eql-specializer-p other) (return nil))
                       (t (return (member other (member specializer (funcall precedence-list position))))))))))
      (stable-sort (copy-list methods) #'more-specific-p :key #'%method-specializers))))

(defun sort-methods-for-arguments (generic-function methods arguments)
  (sort-methods generic-function methods
                (lambda (position) (wrapper-precedence (current-wrapper (nth position arguments))))))

(defun %compute-applicable-methods (generic-function arguments)
  (let ((signature (%generic-function-signature generic-function)))
    (when (and signature (< (length arguments) (length (signature-required signature))))
      (%argument-count-error (%generic-function-name generic-function) (length arguments))))
  (sort-methods-for-arguments
   generic-function
   (remove-if-not (lambda (method) (every #'specializer-accepts-p (%method-specializers method) arguments))
                  (%generic-function-methods generic-function))
   arguments))

(defun %compute-applicable-methods-using-classes (generic-function classes)
  (let ((methods (remove-if-not
                  (lambda (method)
                    (every (lambda (specializer class)
                             (if (eql-specializer-p specializer)
                                 (eq class (class-of (%eql-specializer-object specializer)))
                                 (%subclassp class specializer)))
                           (%method-specializers method) classes))
                  (%generic-function-methods generic-function))))
    (if (some #'eql-method-p methods)
        (values '() nil)
        (values (sort-methods generic-function methods
                              (lambda (position)
                                (%class-precedence-list (ensure-finalized (nth position classes)))))
                t))))

(defun eql-method-p (method)
  (some #'eql-specializer-p (%method-specializers method)))

(defun has-eql-methods-p (generic-function)
  (some #'eql-method-p (%generic-function-methods generic-function)))

(defun sole-method-p (generic-function arguments)
  "Return true if one method applies to ARGUMENTS. In the protocol, that is the standard one."
  (= (length (%compute-applicable-methods generic-function arguments)) 1))

;;; Generic functions

(defun check-congruence (generic-function lambda-list signature method)
  (let ((reason (signature-incongruence signature (%method-signature method))))
    (when reason
      (%simple-program-error "The method lambda list ~:S does not fit ~:S of the generic function ~S: ~A."
                             (%method-lambda-list method) lambda-list
                             (%generic-function-name generic-function) reason))))

(defun check-argument-precedence-order (order signature)
  (let ((required (signature-required signature)))
    (unless (and (%proper-list-p order) (= (length order) (length required)) (subsetp required order))
      (%simple-program-error "The argument precedence order ~S does not name each of ~S once." order required))))

(defun set-generic-lambda-list (generic-function lambda-list order)
  (let ((signature (parse-signature lambda-list :generic)))
    (when order
      (check-argument-precedence-order order signature))
    (dolist (method (%generic-function-methods generic-function))
      (when (signature-incongruence signature (%method-signature method))
        (with-simple-restart (continue "Remove ~S." method)
          (check-congruence generic-function lambda-list signature method))
        (remove-method generic-function method)))
    (setf (%generic-function-lambda-list generic-function) lambda-list
          (%generic-function-signature generic-function) signature
          (%generic-function-argument-precedence-order generic-function)
          (or order (signature-required signature)))))

(defun-exclusive initialize-generic-function (generic-function &key (lambda-list '() lambda-list-p)
                                                                 argument-precedence-order (declare '() declare-p)
                                              &allow-other-keys)
  (cond (lambda-list-p
         (set-generic-lambda-list generic-function lambda-list argument-precedence-order))
        (argument-precedence-order
         (set-generic-lambda-list generic-function (%generic-function-lambda-list generic-function)
                                  argument-precedence-order)))
  (when declare-p
    (setf (%generic-function-declarations generic-function) declare))
  (let ((method-class (designated-class (or (%generic-function-method-class generic-function) 'standard-method))))
    (unless (%subclassp method-class (find-class 'method))
      (error "The method class ~S is not a subclass of METHOD." method-class))
    (setf (%generic-function-method-class generic-function) method-class))
  (setf (%generic-function-method-combination generic-function)
        (let ((combination (or (%generic-function-method-combination generic-function) '(standard))))
          (if (consp combination)
              (via-protocol (find-method-combination generic-function (first combination) (rest combination)))
              (check-instance combination 'method-combination))))
  (reset-dispatch generic-function))

(defun existing-generic-function (name)
  "Return the generic function called NAME, or NIL if NAME is not defined as an operator or a restart undefines it."
  (let ((macro-p (and (symbolp name) (or (special-operator-p name) (%global-macro-p name)))))
    (flet ((refuse ()
             (%simple-program-error "~S names ~:[an ordinary function~;a macro or a special operator~], so it ~
                                     cannot be a generic function."
                                    name macro-p)))
      (cond ((not (fboundp name)) nil)
            ((and (not macro-p) (%generic-function-p (fdefinition name))) (fdefinition name))
            ((%standard-symbol-p (if (consp name) (second name) name)) (refuse))
            (t (with-simple-restart (continue "Replace it by a generic function.")
                 (refuse))
               (fmakunbound name)
               nil)))))

(defun remove-initargs (initargs &rest keys)
  (loop for (key value) on initargs by #'cddr
        unless (member key keys)
          collect key and collect value))

(defun %ensure-generic-function-using-class (generic-function name &rest options
                                             &key generic-function-class &allow-other-keys)
  (let ((class (and generic-function-class (designated-class generic-function-class)))
        (initargs (remove-initargs options :generic-function-class :environment)))
    (unless (or (null class) (%subclassp class (find-class 'generic-function)))
      (error "The class ~S is not a subclass of GENERIC-FUNCTION." class))
    (cond (generic-function
           (with-rollback ()
             (remember-generic-function generic-function)
             (unless (or (null class) (eq class (class-of generic-function)))
               (change-class generic-function class))
             (apply #'reinitialize-instance generic-function initargs))
           generic-function)
          (t
           (let ((new (apply #'make-metaobject (or class 'standard-generic-function) :name name initargs)))
             (unless *protocol-ready-p*
               (apply #'initialize-generic-function new initargs))
             (let ((record (%function-record name)))
               (setf (fdefinition name) new)
               (unless *booting*
                 (setf (%info record :source-transform) (%info record :accessor-transform))))
             new)))))

(defun-exclusive ensure-generic-function (function-name &rest options &key &allow-other-keys)
  "Create or change the generic function called FUNCTION-NAME, and return it."
  (apply (if *protocol-ready-p* 'ensure-generic-function-using-class '%ensure-generic-function-using-class)
         (existing-generic-function function-name) function-name options))

(defun-exclusive generic-function-for-methods (name)
  (or (existing-generic-function name) (ensure-generic-function name)))

;;; Methods

(defun initialize-method (method)
  (let ((signature (parse-signature (%method-lambda-list method) :method))
        (specializers (%method-specializers method)))
    (dolist (specializer specializers)
      (check-instance specializer 'specializer))
    (unless (= (length specializers) (length (signature-required signature)))
      (error "The specializers ~S do not match the lambda list ~S." specializers (%method-lambda-list method)))
    (setf (%method-signature method) signature)))

(defun make-fast-method (class maker initargs)
  "Make a method of CLASS from MAKER. That takes the method and the function that CALL-NEXT-METHOD calls, or
NIL, and returns a function of the generic function's own arguments."
  (let* ((method nil)
         (function (lambda (arguments next-methods)
                     (apply (funcall maker method (next-methods-function next-methods nil)) arguments))))
    (setf method (apply #'make-metaobject class :function function initargs))
    (unless *protocol-ready-p*
      (initialize-method method))
    ;; An initialization method may have put a function of its own in place of this one.
    (when (eq (via-protocol (method-function method)) function)
      (setf (%method-maker method) maker))
    method))

(defun matching-method (generic-function qualifiers specializers)
  (find-if (lambda (method)
             (and (equal (%method-specializers method) specializers)
                  (equal (%method-qualifiers method) qualifiers)))
           (%generic-function-methods generic-function)))

(defun %find-method (generic-function qualifiers specializers errorp)
  (declare (type list qualifiers specializers))
  (let ((signature (%generic-function-signature generic-function)))
    (when (and signature (/= (length specializers) (length (signature-required signature))))
      (error "~S has ~D required parameter~:P, but the specializers are ~:S."
             generic-function (length (signature-required signature)) specializers)))
  (or (matching-method generic-function qualifiers (mapcar #'designated-specializer specializers))
      (and errorp
           (error "~S has no method with the qualifiers ~:S and the specializers ~:S."
                  generic-function qualifiers specializers))))

(defun reset-protocol-caches (generic-function)
  "Empty the caches of instances and slots that rest on the methods of GENERIC-FUNCTION."
  (let ((name (%generic-function-name generic-function)))
    (cond ((member name '(make-instance allocate-instance initialize-instance reinitialize-instance
                          shared-initialize update-instance-for-different-class
                          update-instance-for-redefined-class))
           (reset-initialization-caches))
          ((and *protocol-ready-p*
                (member name '(slot-value-using-class (setf slot-value-using-class) slot-boundp-using-class
                               slot-makunbound-using-class)
                        :test #'equal))
           (setf *custom-slot-access-p* t)
           (reset-layout-caches)))))

(defmacro changing-methods ((generic-function operation method) &body body)
  "Run BODY, in which OPERATION adds METHOD to GENERIC-FUNCTION or removes it, as one change."
  `(progn (with-rollback ()
            (remember-generic-function ,generic-function)
            ,@body
            (reset-protocol-caches ,generic-function)
            (reset-dispatch ,generic-function))
          (notify-dependents ,generic-function ',operation ,method)))

(defun-exclusive %add-method (generic-function method)
  (let ((owner (%method-generic-function method)))
    (when (and owner (not (eq owner generic-function)))
      (error "~S already belongs to ~S." method owner)))
  (when (%generic-function-signature generic-function)
    (check-congruence generic-function (%generic-function-lambda-list generic-function)
                      (%generic-function-signature generic-function) method))
  (changing-methods (generic-function add-method method)
    (unless (%generic-function-signature generic-function)
      (set-generic-lambda-list generic-function (implied-generic-lambda-list (%method-signature method)) '()))
    (let ((old (matching-method generic-function (%method-qualifiers method) (%method-specializers method))))
      (when old
        (remove-method generic-function old)))
    (push method (%generic-function-methods generic-function))
    (setf (%method-generic-function method) generic-function)
    (dolist (specializer (remove-duplicates (%method-specializers method)))
      (via-protocol (add-direct-method specializer method))))
  generic-function)

(defun-exclusive %remove-method (generic-function method)
  (when (member method (%generic-function-methods generic-function))
    (changing-methods (generic-function remove-method method)
      (setf (%generic-function-methods generic-function) (remove method (%generic-function-methods generic-function))
            (%method-generic-function method) nil)
      (dolist (specializer (remove-duplicates (%method-specializers method)))
        (remove-direct-method specializer method))))
  generic-function)

;;; Readers and writers

(defun accessor-method-maker (slot-name role)
  (let* ((cache (%slot-cache slot-name (eq role :writer)))
         (function (ecase role
                     (:reader (lambda (object) (%cached-slot-value object cache)))
                     (:writer (lambda (value object) (%set-cached-slot-value value object cache))))))
    (lambda (method next)
      (declare (ignore method next))
      function)))

(defun add-accessor-method (name class slot role)
  "Add to the generic function NAME a method for the direct SLOT of CLASS. ROLE is :READER or :WRITER."
  (let* ((reader-p (eq role :reader))
         (initargs (list :qualifiers '()
                         :lambda-list (if reader-p '(object) '(new-value object))
                         :specializers (if reader-p (list class) (list (find-class t) class))
                         :slot-definition slot
                         :documentation (%metaobject-documentation slot)))
         (method (make-fast-method (if *protocol-ready-p*
                                       (apply (if reader-p 'reader-method-class 'writer-method-class)
                                              class slot initargs)
                                       'standard-reader-method)
                                   (accessor-method-maker (%slot-definition-name slot) role)
                                   initargs)))
    (via-protocol (add-method (generic-function-for-methods name) method))
    (push method (%class-accessor-methods class))))
