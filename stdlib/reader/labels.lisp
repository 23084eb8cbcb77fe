;;;; The reader: #n= and #n#. Until its object is complete, a label stands in for it.

(in-package "FUNCL-INTERNALS")

(defstruct (reader-label (:constructor make-reader-label ()) (:copier nil))
  value
  (complete-p nil :type boolean)
  ;; True if the label was used inside its own object.
  (circular-p nil :type boolean))

(defstruct (label-table (:constructor make-label-table ()) (:copier nil) (:predicate nil))
  (by-number (make-hash-table) :type hash-table)
  (circular-values (make-hash-table :test 'eq) :type hash-table))

(defun find-reader-label (number)
  (and *reader-labels* (values (gethash number (label-table-by-number *reader-labels*)))))

(defun circular-label-value-p (object)
  "Return true if OBJECT was labelled in this call to the reader, and contains itself."
  (and *reader-labels* (values (gethash object (label-table-circular-values *reader-labels*)))))

(defun replace-reader-label (label root)
  "Replace LABEL with ROOT throughout ROOT."
  (let ((seen (make-hash-table :test 'eq))
        (pending '()))
    (flet ((visit (object)
             (when (and (typep object '(or cons (array t) %instance))
                        (not (reader-label-p object))
                        (not (gethash object seen)))
               (setf (gethash object seen) t)
               (push object pending))))
      (macrolet ((patch (place)
                   `(if (eq ,place label) (setf ,place root) (visit ,place))))
        (visit root)
        (loop while pending
              do (let ((object (pop pending)))
                   (cond ((consp object)
                          (patch (car object))
                          (patch (cdr object)))
                         ((arrayp object)
                          (dotimes (index (array-total-size object))
                            (patch (row-major-aref object index))))
                         ((%structure-instance-p object)
                          (dolist (slot (structure-description-slots
                                         (%layout-descriptor (%instance-layout object))))
                            (patch (%structure-slot-value object slot)))))))))))

(defun read-labelled-object (number stream)
  (when (find-reader-label number)
    (%reader-error stream "The label #~D= is defined twice." number))
  (let ((label (make-reader-label))
        (table (or *reader-labels* (setf *reader-labels* (make-label-table)))))
    (setf (gethash number (label-table-by-number table)) label)
    (let ((object (read-inner-object stream)))
      (when (eq object label)
        (%reader-error stream "The label #~D= labels nothing but itself." number))
      (setf (reader-label-value label) object
            (reader-label-complete-p label) t)
      (when (reader-label-circular-p label)
        (replace-reader-label label object)
        (setf (gethash object (label-table-circular-values table)) t))
      object)))

(define-sharpsign read-sharpsign-equal (stream number)
  (cond (*read-suppress* (values))
        ((null number) (%reader-error stream "The syntax #= needs a label, as in #1=."))
        (*token* (read-labelled-object number stream))
        (t (with-outermost-reader (read-labelled-object number stream)))))

(defun reader-label-object (label)
  "Return the object of LABEL, or the unfinished label that stands in for it."
  (let ((value (reader-label-value label)))
    (cond ((not (reader-label-complete-p label))
           (setf (reader-label-circular-p label) t)
           label)
          ((reader-label-p value) (reader-label-object value))
          (t value))))

(define-sharpsign read-sharpsign-sharpsign (stream number)
  (cond (*read-suppress* nil)
        ((null number) (%reader-error stream "The syntax ## needs a label, as in #1#."))
        (t (reader-label-object (or (find-reader-label number)
                                    (%reader-error stream "The label #~D# is not defined." number))))))
