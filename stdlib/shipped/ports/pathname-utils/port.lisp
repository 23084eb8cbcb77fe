;;;; Names with wildcards in them.

(defun pathname-component-matches-p (component pattern)
  (or (member pattern (list component *wild-component* :unspecific) :test #'equal)
      (and (unspecific-p component) (unspecific-p pattern))
      (and (stringp component)
           (not (typep pattern '(or string list symbol number)))
           (pathname-match-p (make-pathname :name component) (make-pathname :name pattern)))))
