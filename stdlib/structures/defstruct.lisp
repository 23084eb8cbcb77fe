;;;; Structures (chapter 8): DEFSTRUCT, its constructors, and structures that are lists or vectors.

(in-package "FUNCL-INTERNALS")

;;; Lists and vectors

(defun %sequence-element-form (description object index)
  (if (eq (structure-description-representation description) 'list)
      `(nth ,index ,object)
      `(aref (the (vector ,(%representation-element-type description)) ,object) ,index)))

(defun %sequence-allocation-form (description values)
  "Like %ALLOCATION-FORM, for a structure with a :TYPE."
  (let ((length (structure-description-length description))
        (element-type (%representation-element-type description))
        (contents (append (mapcar (lambda (tag) `(,(car tag) ',(cdr tag)))
                                  (structure-description-tags description))
                          (mapcar (lambda (entry)
                                    `(,(slot-description-index (first entry))
                                      (the ,(slot-description-type (first entry)) ,(second entry))))
                                  values))))
    (if (eq element-type t)
        (let ((elements '()))
          (dotimes (index length)
            (push (second (assoc index contents)) elements))
          (cons (%representation-kind (structure-description-representation description))
                (%reverse-list elements)))
        (with-gensyms (vector)
          `(let ((,vector (make-array ,length :element-type ',element-type)))
             ,@(mapcar (lambda (entry) `(setf (aref ,vector ,(first entry)) ,(second entry))) contents)
             ,vector)))))

(defun %list-tagged-p (object index name)
  "Return true if OBJECT is a list, perhaps a dotted one, with NAME at INDEX."
  (dotimes (count index)
    (setq object (and (consp object) (cdr object))))
  (and (consp object) (eq (car object) name)))

(defun %sequence-predicate-definition (description)
  (destructuring-bind (index . name) (first (structure-description-tags description))
    `(defun ,(structure-description-predicate description) (object)
       ,(if (eq (structure-description-representation description) 'list)
            `(%list-tagged-p object ,index ',name)
            `(and (typep object '(vector ,(%representation-element-type description)))
                  (> (length object) ,index)
                  (eq (aref object ,index) ',name))))))

(defun %sequence-accessor-definitions (description slot)
  (let ((accessor (slot-description-accessor slot))
        (name (structure-description-name description))
        (place (%sequence-element-form description 'object (slot-description-index slot))))
    (when accessor
      `((define-inline ,accessor (object) (%assuming-structure ,name ,place))
        ,@(unless (slot-description-read-only slot)
            `((define-inline (setf ,accessor) (value object)
                (%assuming-structure ,name (setf ,place (the ,(slot-description-type slot) value))))))))))

(defun %sequence-function-definitions (description)
  `(,@(when (structure-description-predicate description)
        (list (%sequence-predicate-definition description)))
    ,@(when (structure-description-copier description)
        `((defun ,(structure-description-copier description) (object)
            (copy-seq (the ,(%representation-kind (structure-description-representation description))
                           object)))))
    ,@(mapcan (lambda (slot) (copy-list (%sequence-accessor-definitions description slot)))
              (structure-description-slots description))))

;;; Constructors

(defun %constructor-body (description values)
  (if (structure-description-representation description)
      (%sequence-allocation-form description values)
      ;; What the forward names mean now is at best left over from an earlier load of this file.
      (%allocation-form description values (structure-description-forward-names description))))

(defun %keyword-constructor-definition (description name)
  (let* ((slots (structure-description-slots description))
         (variables (mapcar (lambda (slot) (copy-symbol (slot-description-name slot))) slots)))
    `(defun ,name (&key ,@(mapcar (lambda (slot variable)
                                    `((,(%slot-keyword slot) ,variable) ,(slot-description-initform slot)))
                                  slots variables))
       ,(%constructor-body description (%pair-up slots variables)))))

(defun %complete-boa-lambda-list (lambda-list slots)
  "Return LAMBDA-LIST with the initial forms of SLOTS as its missing defaults, and the variables it binds."
  (let ((section nil) (variables '()))
    (flet ((complete (parameter)
             (let* ((parts (if (consp parameter) parameter (list parameter)))
                    (variable (if (consp (first parts)) (second (first parts)) (first parts)))
                    (slot (first (member variable slots :key #'slot-description-name))))
               (push variable variables)
               (when (third parts)
                 (push (third parts) variables))
               (if (and slot (member section '(&optional &key)) (null (rest parts)))
                   (list (first parts) (slot-description-initform slot))
                   parameter))))
      (values (mapcar (lambda (parameter)
                        (if (%lambda-list-keyword-p parameter)
                            (setq section parameter)
                            (complete parameter)))
                      lambda-list)
              variables))))

(defun %may-stay-uninitialized-p (slot description)
  "An included slot may not if the included structure's reader trusts it to be of some type."
  (let* ((parent (structure-description-parent description))
         (included (and parent (%find-slot-named (slot-description-name slot)
                                                 (structure-description-slots parent)))))
    (or (null included)
        (structure-description-representation description)
        (and (%may-stay-uninitialized-p included parent)
             (or (eq (slot-description-type included) t) (not (slot-description-trusted-p included)))))))

(defun %boa-constructor-definition (description name written-lambda-list)
  (let ((slots (structure-description-slots description))
        (uninitialized (%uninitialized-parameters written-lambda-list))
        (defaults '())
        (values '()))
    (multiple-value-bind (lambda-list variables) (%complete-boa-lambda-list written-lambda-list slots)
      (dolist (slot slots)
        (let ((slot-name (slot-description-name slot)))
          (cond ((and (member slot-name uninitialized) (%may-stay-uninitialized-p slot description)))
                ((and (member slot-name variables) (not (member slot-name uninitialized)))
                 (push (list slot slot-name) values))
                (t (let ((variable (copy-symbol slot-name)))
                     (push (list variable (slot-description-initform slot)) defaults)
                     (push (list slot variable) values))))))
      `(defun ,name ,lambda-list
         (declare (ignorable ,@variables))
         (let ,(%reverse-list defaults)
           ,(%constructor-body description values))))))

(defun %constructor-definitions (description)
  (mapcar (lambda (constructor)
            (if (eq (cdr constructor) :keywords)
                (%keyword-constructor-definition description (car constructor))
                (%boa-constructor-definition description (car constructor) (cdr constructor))))
          (structure-description-constructors description)))

;;; Initforms, for MAKE-INSTANCE and the metaobject protocol

(defun %plain-form-p (form environment)
  "Return true if FORM is made of constants, global variables and calls of global functions."
  (flet ((global-p (name)
           (and (symbolp name) (not (member name environment :key #'second)))))
    (cond ((symbolp form) (and (global-p form) (not (%info form :symbol-macro))))
          ((atom form) t)
          ((not (and (global-p (first form)) (%proper-list-p form))) nil)
          ((eq (first form) 'quote) t)
          ((eq (first form) 'function) (global-p (second form)))
          ((or (special-operator-p (first form)) (%global-macro-p (first form))) nil)
          (t (dolist (argument (rest form) t)
               (unless (%plain-form-p argument environment)
                 (return nil)))))))

(defun %constructor-parameters (description)
  (mapcan (lambda (constructor)
            (and (listp (cdr constructor))
                 (nth-value 1 (%complete-boa-lambda-list (cdr constructor) (structure-description-slots description)))))
          (structure-description-constructors description)))

(defun %set-slot-initializers (name initializers)
  (setf (%info name :slot-initializers) initializers))

(defun %initializer-definitions (description environment)
  "Return the forms that record a function for each initform that is not plain. Such a form may name the parameters of
a constructor, which have no values here."
  (let ((slots (%filter-list (lambda (slot) (not (%plain-form-p (slot-description-initform slot) environment)))
                             (structure-description-slots description))))
    (when (and slots (not (structure-description-representation description)))
      `((%set-slot-initializers
         ',(structure-description-name description)
         (list ,@(mapcar (lambda (slot)
                           `(list ',(slot-description-name slot)
                                  (lambda ()
                                    (declare (special ,@(%constructor-parameters description)))
                                    ,(slot-description-initform slot))))
                         slots)))))))

;;; The macro

(defun %structure-print-methods (name options)
  (let ((option (or (assoc :print-function options) (assoc :print-object options))))
    (when option
      (with-gensyms (object stream)
        `((defmethod print-object ((,object ,name) ,stream)
            ,(cond ((null (second option)) `(output-structure ,object ,stream))
                   ((eq (first option) :print-object) `(funcall #',(second option) ,object ,stream))
                   (t `(funcall #',(second option) ,object ,stream (%structure-print-depth))))))))))

(defmacro defstruct (name-and-options &body slots &environment environment)
  "Define a structure type with SLOTS, and the functions that make, recognise, copy, read and write one."
  (destructuring-bind (name &rest options)
      (if (consp name-and-options) name-and-options (list name-and-options))
    (%check-symbol name 'defstruct)
    (let* ((documentation (when (typep (first slots) 'string) (pop slots)))
           (options (%normalize-structure-options name options))
           (description (%parse-structure name options slots)))
      (unless (structure-description-representation description)
        (%check-type-redefinition name))
      `(progn
         ,(%at-all-times `(%declare-structure ',(%structure-specification description) ,documentation))
         ,@(unless (%library-code-p)
             (%fingerprint-forms (%structure-fingerprint-key description) name
                                 (structure-description-fingerprint description)))
         ,@(%constructor-definitions description)
         ,@(if (structure-description-representation description)
               (%sequence-function-definitions description)
               `((eval-when (:compile-toplevel) (%note-structure-functions ',name))
                 (%define-structure-functions ',name)))
         ,@(%initializer-definitions description environment)
         ,@(%structure-print-methods name options)
         ',name))))
