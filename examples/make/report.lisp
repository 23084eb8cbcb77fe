(in-package #:shapes)

;; Only the dependency file tells make that this object depends on units.lisp.
(eval-when (:compile-toplevel)
  (load (merge-pathnames "units.lisp" *compile-file-truename*)))

(defun report (area)
  (format t "~D ~A~%" area (area-unit)))
