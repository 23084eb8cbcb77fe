;;;; The register of an argument that is not supplied holds anything, such as an earlier count of values.

(defun collect ()
  #+funcl (funcl:gc)
  :collected)

(defun with-defaults (required &optional (computed (collect)) (constant 1))
  (list required computed constant))

(defun some-values (count)
  (values-list (make-list count)))

(defun after-values (count)
  (print (length (multiple-value-list (some-values count))))
  (multiple-value-bind (first second) (some-values count)
    (declare (ignorable first second))
    (print (with-defaults second))))

(dotimes (count 12)
  (after-values count))
