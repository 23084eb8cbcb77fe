;;;; A logger is named for the functions around the form that logs.

(:instead-of-file "naming-sbcl")

(in-package #:log4cl)

(defun name-parts (name)
  "Return what a category has of the NAME that a function has in backtraces."
  (typecase name
    (symbol (and (symbol-package name) (list name)))
    ((cons (eql setf)) (list name))
    ((cons (eql method)) (rest name))))

(defmethod enclosing-scope-block-name (package environment)
  (declare (ignore package))
  (fix-method-spec-list (mapcar #'name-parts (reverse (funcl:enclosing-function-names environment)))))
