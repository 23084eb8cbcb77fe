;;;; Where an assertion is written.

(defun source-filename ()
  (let ((file (or *compile-file-truename* *load-truename*)))
    (and file (namestring file))))

(:instead-of (compile-file-line))

(macrolet ((here () (cons 'values (multiple-value-list (funcl-internals::expansion-line-and-column)))))
  (here))
