;;;; The interface of trivial-garbage, most of which the FUNCL package has already.

(defpackage "TRIVIAL-GARBAGE"
  (:nicknames "TG")
  (:use "COMMON-LISP")
  (:import-from "FUNCL" "CANCEL-FINALIZATION" "FINALIZE" "HASH-TABLE-WEAKNESS" "MAKE-WEAK-POINTER" "WEAK-POINTER-P")
  (:export "CANCEL-FINALIZATION" "FINALIZE" "GC" "HASH-TABLE-WEAKNESS" "MAKE-WEAK-HASH-TABLE" "MAKE-WEAK-POINTER"
           "WEAK-POINTER-P" "WEAK-POINTER-VALUE"))

(in-package "TRIVIAL-GARBAGE")

(defun gc (&key full verbose)
  "Collect garbage now. Only a FULL collection is sure to break weak references."
  (declare (ignore verbose))
  (funcl:gc :full full))

(defun weak-pointer-value (pointer)
  "Return the object of the weak POINTER, or NIL once it has been collected."
  (values (funcl:weak-pointer-value pointer)))

(defun make-weak-hash-table (&rest options &key weakness weakness-matters &allow-other-keys)
  "Return a hash table of that WEAKNESS. Every kind is available, so WEAKNESS-MATTERS makes no difference."
  (declare (ignore weakness weakness-matters))
  (apply #'make-hash-table (loop for (key value) on options by #'cddr
                                 unless (eq key :weakness-matters)
                                   append (list key value))))
