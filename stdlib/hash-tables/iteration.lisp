;;;; Hash tables (chapter 18): visiting the entries, in the order of their insertion.
;;;; Each step looks at the table afresh, so no change to it during a visit is unsafe.

(in-package "FUNCL-INTERNALS")

(defmacro %do-hash-table ((key value table) &body body)
  "Run BODY for the KEY and the VALUE of each entry of the variable TABLE, with no block around it."
  (with-gensyms (entry storage pairs next)
    `(let ((,entry 0))
       (declare (type index ,entry))
       (tagbody
          ,next
          (let ((,storage (%table-storage ,table)))
            (when (< (setq ,entry (%truly-the index (+ ,entry 2))) (%storage-end ,storage))
              (let* ((,pairs (%storage-pairs ,storage))
                     (,key (%vector-ref ,pairs ,entry))
                     (,value (%vector-ref ,pairs (+ ,entry 1))))
                (unless (eq ,key (%unbound))
                  ,@body))
              (go ,next)))))))

(defun maphash (function table)
  "Call FUNCTION on the key and the value of each entry of TABLE, and return NIL."
  (let ((function (%coerce-to-function function)))
    (%do-hash-table (key value table)
      (funcall function key value))))

(define-source-transform maphash (function table)
  (multiple-value-bind (bindings callee) (%function-operand function)
    (with-gensyms (source key value)
      `(let (,@bindings (,source ,table))
         (%do-hash-table (,key ,value ,source)
           (funcall ,callee ,key ,value))))))

(defmacro %advance-hash-iterator (table entry)
  (with-gensyms (storage pairs key)
    `(do ((,storage (%table-storage ,table)))
         ((>= (setq ,entry (%truly-the index (+ ,entry 2))) (%storage-end ,storage)) nil)
       (let* ((,pairs (%storage-pairs ,storage))
              (,key (%vector-ref ,pairs ,entry)))
         (unless (eq ,key (%unbound))
           (return (values t ,key (%vector-ref ,pairs (+ ,entry 1)))))))))

(defmacro with-hash-table-iterator ((name table) &body body)
  "Run BODY with NAME as a local macro. Each use returns true, a key and a value of TABLE, or else NIL."
  (with-gensyms (source entry)
    `(let ((,source (the hash-table ,table))
           (,entry 0))
       (declare (type index ,entry) (ignorable ,source ,entry))
       (macrolet ((,name () '(%advance-hash-iterator ,source ,entry)))
         ,@body))))

(defun %hash-tables-equalp (x y)
  "Return true if the tables X and Y have one test, the same keys by that test, and EQUALP values."
  (when (and (eq (%table-test x) (%table-test y)) (= (hash-table-count x) (hash-table-count y)))
    (%do-hash-table (key value x)
      (multiple-value-bind (other found-p) (gethash key y)
        (unless (and found-p (equalp value other))
          (return-from %hash-tables-equalp nil))))
    t))
