;;;; Objects (chapter 7): hash tables keyed on layouts, and the lists that say which caches to empty when
;;;; classes or methods change. Layouts never move, so these tables survive collections and saved images.
;;;; A thread changes a table or a list under the definition lock, and looks a layout up without it.

(in-package "FUNCL-INTERNALS")

(defstruct (layout-table (:copier nil) (:predicate nil))
  "An open-addressed table. ENTRIES alternates layouts and values, and is at most a quarter full."
  (entries (vector nil nil) :type simple-vector)
  (count 0 :type (unsigned-byte 32)))

(defstruct (guarded-table (:include layout-table) (:copier nil) (:predicate nil))
  "A table that says what calls of FUNCTION do, for as long as that is not NIL."
  (function nil :type (or null function)))

(defmacro first-layout-index (entries layout)
  "Return where a search of ENTRIES for LAYOUT starts."
  `(logand (%truly-the fixnum (%layout-hash ,layout))
           (%truly-the (unsigned-byte 32) (- (%vector-length (%truly-the simple-vector ,entries)) 2))))

(defmacro search-layout-entries ((index entries layout) found missing)
  "Evaluate FOUND with INDEX at LAYOUT in ENTRIES, or else MISSING with INDEX at the free place for it."
  `(let ((mask (- (length (the simple-vector ,entries)) 2)))
     (declare (type (unsigned-byte 32) mask) (optimize (safety 0)))
     (do ((,index (first-layout-index ,entries ,layout) (logand (+ ,index 2) mask)))
         (nil)
       (declare (type (unsigned-byte 32) ,index))
       (let ((key (svref ,entries ,index)))
         (cond ((eq key ,layout) (return ,found))
               ((null key) (return ,missing)))))))

(define-inline layout-table-lookup (table layout)
  "Return the value of LAYOUT in TABLE, or NIL."
  (declare (type layout-table table) (optimize (safety 0)))
  (let ((entries (layout-table-entries table)))
    (search-layout-entries (index entries layout) (svref entries (1+ index)) nil)))

(defmacro when-first-guess ((value table object) &body body)
  "Run BODY with the VALUE of the layout of OBJECT, if that is an instance and TABLE has it where it first looks. TABLE
and OBJECT are variables."
  (with-gensyms (entries layout index)
    `(when (typep ,object '%instance)
       (let* ((,entries (layout-table-entries (%truly-the layout-table ,table)))
              (,layout (%instance-layout ,object))
              (,index (first-layout-index ,entries ,layout)))
         (when (eq (%vector-ref ,entries ,index) ,layout)
           (let ((,value (%vector-ref ,entries (1+ ,index))))
             ,@body))))))

(defun store-layout-entry (entries layout value)
  "Return true if LAYOUT is new to ENTRIES."
  (search-layout-entries (index entries layout)
    (progn (setf (svref entries (1+ index)) value) nil)
    (setf (svref entries (1+ index)) value
          (svref entries index) layout)))

(defun layout-table-crowded-p (table layout)
  "True if TABLE has no room for LAYOUT, or is small and has another layout where it would first look."
  (let ((entries (layout-table-entries table)))
    (or (> (* 8 (1+ (layout-table-count table))) (length entries))
        (and (< (length entries) 256)
             (not (member (svref entries (first-layout-index entries layout)) (list nil layout)))))))

(defun layout-table-store (table layout value)
  "Make VALUE the value of LAYOUT in TABLE."
  (loop while (layout-table-crowded-p table layout)
        do (let* ((old (layout-table-entries table))
                  (new (make-array (max 16 (* 2 (length old))) :initial-element nil)))
             (loop for index from 0 below (length old) by 2
                   when (svref old index)
                     do (store-layout-entry new (svref old index) (svref old (1+ index))))
             (setf (layout-table-entries table) new)))
  (when (store-layout-entry (layout-table-entries table) layout value)
    (incf (layout-table-count table))))

(defun layout-table-clear (table)
  (setf (layout-table-count table) 0
        (layout-table-entries table) (vector nil nil)))

;;; A cache registers a function here when it first learns something, so emptying costs no more than filling.

(defvar *layout-cache-resets* '()
  "Functions that empty the caches which rest on the precedence list or the slots of some class.")

(defvar *initialization-cache-resets* '()
  "Functions that empty the caches which also rest on class names and on the initialization methods.")

(defvar *cache-generation* 0 "Counts the changes that have emptied some cache.")

(defun-atomic reset-initialization-caches ()
  (incf *cache-generation*)
  (%forget-type-facts)
  (mapc #'funcall (shiftf *initialization-cache-resets* '())))

(defun-atomic reset-layout-caches ()
  (mapc #'funcall (shiftf *layout-cache-resets* '()))
  (reset-initialization-caches))

(defun-exclusive call-filling-cache (compute store)
  (let* ((generation *cache-generation*)
         (value (funcall compute)))
    (with-atomic-definition
      (when (eql generation *cache-generation*)
        (funcall store value)))
    value))

(defmacro filling-cache ((variable form) &body body)
  "Return the value of FORM, after BODY has stored it, as VARIABLE, and has registered its reset in the same step.
BODY is skipped if the value may be stale: FORM can run methods and interrupts, which can change definitions."
  `(call-filling-cache (lambda () ,form) (lambda (,variable) ,@body)))
