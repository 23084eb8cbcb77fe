;;;; The expander of a compiler macro.

(:instead-of (macrolet ((body))))

(defun parse-compiler-macro (name lambda-list body &optional environment)
  (let ((form (gensym "FORM"))
        (inner (gensym "ENVIRONMENT"))
        (whole (and (eq (first lambda-list) '&whole) (second lambda-list))))
    `(lambda (,form ,inner)
       (let ,(and whole `((,whole ,form)))
         (declare (ignorable ,@(and whole (list whole))))
         (,(parse-macro name (if whole (cddr lambda-list) lambda-list) body environment)
          (if (eq (first ,form) 'funcall) (rest ,form) ,form)
          ,inner)))))
