;;;; The reader: #n= and #n#. Until its object is complete, a label stands in for it.

(in-package "FUNCL-INTERNALS")

(defstruct (reader-label (:constructor make-reader-label ()) (:copier nil))
  value
  (complete-p nil :type boolean)
  ;; True if the label was used inside its own object.
  (circular-p nil :type boolean))

(defstruct (deferred-structure (:include reader-label) (:copier nil)
                               (:constructor make-deferred-structure (description arguments)))
  "Stands in for a #S whose constructor would refuse a label, until every label around it has its object."
  description
  (arguments '() :type list))

(defstruct (label-table (:constructor make-label-table ()) (:copier nil) (:predicate nil))
  (by-number (make-hash-table) :type hash-table)
  (circular-values (make-hash-table :test 'eq) :type hash-table)
  ;; The labels whose objects are being read, innermost first.
  (open '() :type list)
  (deferred '() :type list))

(defun find-reader-label (number)
  (and *reader-labels* (values (gethash number (label-table-by-number *reader-labels*)))))

(defun circular-label-value-p (object)
  "Return true if OBJECT was labelled in this call to the reader, and contains itself."
  (and *reader-labels* (values (gethash object (label-table-circular-values *reader-labels*)))))

;;; Replacing labels

(defun resolve-reader-label (object)
  "Return what OBJECT stands for if it is a complete label, and otherwise OBJECT."
  (if (and (reader-label-p object) (reader-label-complete-p object))
      (resolve-reader-label (reader-label-value object))
      object))

(defun replace-parts (function object)
  "Call FUNCTION on each part of OBJECT, and store its result there if that is another object."
  (declare (type function function))
  (macrolet ((patch (place)
               `(let* ((old ,place)
                       (new (funcall function old)))
                  (unless (eql old new)
                    (setf ,place new)))))
    (cond ((consp object)
           (patch (car object))
           (patch (cdr object)))
          ((arrayp object)
           (dotimes (index (array-total-size object))
             (patch (row-major-aref object index))))
          ((%structure-instance-p object)
           (dolist (slot (structure-description-slots (%layout-descriptor (%instance-layout object))))
             (patch (%structure-slot-value object slot))))
          ((and (standard-instance-wrapper object) (not (%classp object)))
           (dolist (entry (wrapper-entries (current-wrapper object)))
             (when (slot-entry-location entry)
               (patch (entry-contents object entry))))))))

(defun refill-hash-table (table entries)
  "Make ENTRIES the contents of TABLE, unless it finds them all as it is."
  (unless (loop for (key . value) in entries
                always (eql (gethash key table entries) value))
    (%fill-hash-table (clrhash table) entries)))

(defun replace-reader-labels (root)
  "Replace each complete label within ROOT by its object. Return (table . entries) for each hash table within ROOT.
Those are left to REFILL-HASH-TABLE, since a key must be whole before it is hashed."
  (let ((seen (make-hash-table :test 'eq))
        (pending '())
        (tables '()))
    (flet ((visit (part)
             (let ((object (resolve-reader-label part)))
               (when (and (typep object '(or cons (array t) %instance %funcallable)) (not (gethash object seen)))
                 (setf (gethash object seen) t)
                 (push object pending))
               object)))
      (visit root)
      (loop while pending
            do (let ((object (pop pending)))
                 (typecase object
                   (deferred-structure (visit (deferred-structure-arguments object)))
                   (reader-label)
                   (hash-table (push (cons object (visit (hash-table-entries object))) tables))
                   (t (replace-parts #'visit object))))))
    tables))

;;; Structures with typed slots

(defun read-structure (description arguments)
  "Return the structure that the constructor of DESCRIPTION makes of ARGUMENTS, or a label that will come to mean it."
  (let ((table *reader-labels*))
    (if (and table
             (some #'reader-label-circular-p (label-table-open table))
             (loop for slot in (structure-description-slots description)
                   thereis (and (not (eq (slot-description-type slot) t))
                                (holds-reader-label-p (getf arguments (%slot-keyword slot))
                                                      (slot-description-type slot)))))
        (first (push (make-deferred-structure description arguments) (label-table-deferred table)))
        (apply (structure-description-constructor description) arguments))))

(defun holds-reader-label-p (value type)
  "Return true if VALUE is a label, or has one where TYPE may look. Only a CONS type looks into its objects."
  (or (reader-label-p value)
      (and (consp value) (not (ignore-errors (typep value type))))))

(defun allocate-deferred-structure (deferred)
  (let ((description (deferred-structure-description deferred)))
    (setf (reader-label-value deferred) (%blank-structure (structure-description-layout description))
          (reader-label-complete-p deferred) t)))

(defun initialize-deferred-structure (deferred)
  "Give the instance of DEFERRED the slots of one that its constructor makes."
  (let* ((description (deferred-structure-description deferred))
         (model (%checked-instance (apply (structure-description-constructor description)
                                          (deferred-structure-arguments deferred))
                                   (structure-description-layout description))))
    (dolist (slot (structure-description-slots description))
      (setf (%structure-slot-value (reader-label-value deferred) slot) (%structure-slot-value model slot)))))

(defstruct (unfinished-structure (:constructor make-unfinished-structure ()) (:copier nil) (:predicate nil))
  "What a deferred structure becomes if it cannot be initialized, since code trusts the types of its slots.")

(defun complete-circular-object (root deferred)
  "Replace the complete labels within ROOT, and the DEFERRED structures."
  (let ((arguments (mapcar #'deferred-structure-arguments deferred))
        (unfinished (%instance-layout (make-unfinished-structure)))
        (done-p nil))
    (unwind-protect
         (progn (mapc #'allocate-deferred-structure deferred)
                (let ((tables (replace-reader-labels (cons root arguments))))
                  (mapc #'initialize-deferred-structure deferred)
                  (setf done-p t)
                  (loop for (table . entries) in tables
                        do (refill-hash-table table entries))))
      (unless done-p
        (dolist (structure deferred)
          (when (reader-label-complete-p structure)
            (setf (%instance-layout (reader-label-value structure)) unfinished)))))))

;;; The syntax

(defun read-labelled-object (number stream)
  (when (find-reader-label number)
    (%reader-error stream "The label #~D= is defined twice." number))
  (let* ((label (make-reader-label))
         (table (or *reader-labels* (setf *reader-labels* (make-label-table))))
         (outer (label-table-open table)))
    (setf (gethash number (label-table-by-number table)) label)
    (push label (label-table-open table))
    (let ((object (unwind-protect (read-inner-object stream)
                    (setf (label-table-open table) outer))))
      (when (eq object label)
        (%reader-error stream "The label #~D= labels nothing but itself." number))
      (setf (reader-label-value label) object
            (reader-label-complete-p label) t)
      (when (reader-label-circular-p label)
        (complete-circular-object object (and (notany #'reader-label-circular-p outer)
                                              (reverse (shiftf (label-table-deferred table) '()))))
        (setf (gethash (resolve-reader-label object) (label-table-circular-values table)) t))
      (resolve-reader-label object))))

(define-sharpsign read-sharpsign-equal (stream number)
  (cond (*read-suppress* (values))
        ((null number) (%reader-error stream "The syntax #= needs a label, as in #1=."))
        (*token* (read-labelled-object number stream))
        (t (with-outermost-reader (read-labelled-object number stream)))))

(defun reader-label-object (label)
  "Return the object of LABEL, or the unfinished label that stands in for it."
  (let ((object (resolve-reader-label label)))
    (when (reader-label-p object)
      (setf (reader-label-circular-p object) t))
    object))

(define-sharpsign read-sharpsign-sharpsign (stream number)
  (cond (*read-suppress* nil)
        ((null number) (%reader-error stream "The syntax ## needs a label, as in #1#."))
        (t (reader-label-object (or (find-reader-label number)
                                    (%reader-error stream "The label #~D# is not defined." number))))))
