;;;; Objects (chapter 7): hash tables keyed on layouts, and the lists that say which caches to empty when
;;;; classes or methods change. Layouts never move, so these tables survive collections and saved images.

(in-package "FUNCL-INTERNALS")

(defstruct (layout-table (:copier nil) (:predicate nil))
  "An open-addressed table. ENTRIES alternates layouts and values, and is at most half full."
  (entries (vector nil nil) :type simple-vector)
  (mask 0 :type (unsigned-byte 32))
  (count 0 :type (unsigned-byte 32)))

(define-inline layout-table-index (table layout)
  "Return the position of LAYOUT in the entries of TABLE, or that of the free place where it belongs."
  (declare (type layout-table table) (optimize (safety 0)))
  (let ((entries (layout-table-entries table))
        (mask (layout-table-mask table)))
    (do ((index (logand (the fixnum (%layout-hash layout)) mask) (logand (+ index 2) mask)))
        ((let ((key (svref entries index)))
           (or (eq key layout) (null key)))
         index)
      (declare (type (unsigned-byte 32) index)))))

(define-inline layout-table-lookup (table layout)
  "Return the value of LAYOUT in TABLE, or NIL."
  (declare (type layout-table table) (optimize (safety 0)))
  (svref (layout-table-entries table) (1+ (layout-table-index table layout))))

(defun layout-table-store (table layout value)
  "Make VALUE the value of LAYOUT in TABLE."
  (let ((old (layout-table-entries table)))
    (when (> (* 4 (1+ (layout-table-count table))) (length old))
      (let ((length (* 4 (length old))))
        (setf (layout-table-entries table) (make-array length :initial-element nil)
              (layout-table-mask table) (- length 2)
              (layout-table-count table) 0))
      (loop for index from 0 below (length old) by 2
            when (svref old index)
              do (layout-table-store table (svref old index) (svref old (1+ index))))))
  (let ((entries (layout-table-entries table))
        (index (layout-table-index table layout)))
    (unless (svref entries index)
      (incf (layout-table-count table)))
    (setf (svref entries index) layout
          (svref entries (1+ index)) value)))

(defun layout-table-clear (table)
  (setf (layout-table-mask table) 0
        (layout-table-count table) 0
        (layout-table-entries table) (vector nil nil)))

;;; A cache registers a function here when it first learns something, so emptying costs no more than filling.

(defvar *layout-cache-resets* '()
  "Functions that empty the caches which rest on the precedence list or the slots of some class.")

(defvar *initialization-cache-resets* '()
  "Functions that empty the caches which also rest on class names and on the initialization methods.")

(defun reset-initialization-caches ()
  (mapc #'funcall (shiftf *initialization-cache-resets* '())))

(defun reset-layout-caches ()
  (mapc #'funcall (shiftf *layout-cache-resets* '()))
  (reset-initialization-caches))
