;;;; The pretty printer (chapter 22): dispatch tables.

(in-package "FUNCL-INTERNALS")

(defstruct (pprint-entry (:constructor make-pprint-entry (type function priority))
                         (:copier nil) (:predicate nil))
  (type nil :read-only t)
  ;; True once every type that TYPE names has been seen to be defined.
  (defined-p nil :type boolean)
  (function nil :type (or symbol function) :read-only t)
  ;; NIL for a standard entry, which ranks below every number.
  (priority nil :type (or null real) :read-only t))

(defstruct (pprint-dispatch-table (:conc-name pprint-table-) (:constructor make-pprint-table ())
                                  (:copier nil) (:predicate nil))
  ;; The entries for lists that start with one given symbol, by that symbol.
  (operator-entries (make-hash-table :test 'eq) :type hash-table :read-only t)
  ;; The others, highest priority first. Copies of the table share this list.
  (general-entries '() :type list))

(defvar *standard-pprint-dispatch* (make-pprint-table)
  "The standard pprint dispatch table, which programs cannot change.")

(defun pprint-entry-outranks-p (entry other)
  (let ((priority (pprint-entry-priority entry))
        (other-priority (pprint-entry-priority other)))
    (and priority (or (null other-priority) (> priority other-priority)))))

(defun dispatch-type-operator (type)
  "If TYPE is that of the conses with one symbol other than NIL as their car, return the symbol."
  (and (typep type '(cons (eql cons)
                     (cons (cons (member eql member) (cons symbol null)) (or null (cons (member t *) null)))))
       (second (second type))))

(defun store-pprint-entry (type function priority table)
  "Replace the entry of TABLE for TYPE, or remove it if FUNCTION is NIL."
  (let ((operator (dispatch-type-operator type))
        (entry (and function (make-pprint-entry type function priority))))
    (cond ((null operator)
           (let ((others (remove type (pprint-table-general-entries table)
                                 :key #'pprint-entry-type :test #'equal)))
             (setf (pprint-table-general-entries table)
                   (if entry
                       (merge 'list (list entry) (copy-list others) #'pprint-entry-outranks-p)
                       others))))
          (entry (setf (gethash operator (pprint-table-operator-entries table)) entry))
          (t (remhash operator (pprint-table-operator-entries table))))))

(defun pprint-entry-applies-p (entry object)
  "An entry for a type that has yet to be defined applies to nothing."
  (let ((type (pprint-entry-type entry)))
    (if (eq type 'cons)
        (consp object)
        (and (or (pprint-entry-defined-p entry)
                 (setf (pprint-entry-defined-p entry) (and (%defined-type-p type) t)))
             (typep object type)))))

(defun find-pprint-function (object table)
  "Return the function designator that TABLE has for OBJECT, or NIL."
  (let ((best (and (consp object) (gethash (car object) (pprint-table-operator-entries table)))))
    (dolist (entry (pprint-table-general-entries table))
      (cond ((and best (not (pprint-entry-outranks-p entry best))) (return))
            ((pprint-entry-applies-p entry object)
             (setf best entry)
             (return))))
    (and best (pprint-entry-function best))))

(defun copy-pprint-dispatch (&optional (table *print-pprint-dispatch*))
  "Return a copy of the pprint dispatch TABLE. NIL stands for the standard one."
  (declare (type (or null pprint-dispatch-table) table))
  (let ((table (or table *standard-pprint-dispatch*))
        (copy (make-pprint-table)))
    (maphash (lambda (operator entry)
               (setf (gethash operator (pprint-table-operator-entries copy)) entry))
             (pprint-table-operator-entries table))
    (setf (pprint-table-general-entries copy) (pprint-table-general-entries table))
    copy))

(defun pprint-by-print-object (stream object)
  (output-undispatched-object object (%output-stream stream)))

(defun pprint-dispatch (object &optional (table *print-pprint-dispatch*))
  "Return the function that pretty prints OBJECT under TABLE, and whether an entry of TABLE supplied it."
  (declare (type (or null pprint-dispatch-table) table))
  (let ((function (find-pprint-function object (or table *standard-pprint-dispatch*))))
    (if function
        (values function t)
        (values #'pprint-by-print-object nil))))

(defun set-pprint-dispatch (type-specifier function &optional (priority 0) (table *print-pprint-dispatch*))
  "Make FUNCTION, of a stream and an object, pretty print the objects of a type. NIL removes the entry."
  (declare (type (or symbol function cons) function) (type real priority) (type pprint-dispatch-table table))
  (unless (or (typep type-specifier '(or symbol cons)) (%classp type-specifier))
    (%type-error type-specifier '(or symbol cons class)))
  (when (eq table *standard-pprint-dispatch*)
    (cerror "Change it anyway."
            "The standard pprint dispatch table must not change; use a copy from COPY-PPRINT-DISPATCH."))
  (store-pprint-entry type-specifier (if (consp function) (fdefinition function) function) priority table)
  nil)
