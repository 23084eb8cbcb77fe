# A compiled file tells where each definition is and who uses what, although its object holds no path.
cat >shapes.lisp <<'END'
(defvar *scale* 1)
(defmacro doubled (form) `(* 2 ,form))
(defclass shape () ())
(defgeneric area (shape))
(defmethod area ((shape shape)) (doubled *scale*))
(defun enlarged (shape)
  (let ((*scale* 2))
    (area shape)))
(defun reset () (setf *scale* 1))
END
cat >ask.lisp <<'END'
(load "shapes.fco")
(defun lines (found) (sort (mapcar (lambda (entry) (funcl:location-line (second entry))) found) #'<))
(format t "~{~A~%~}" (mapcar (lambda (name) (lines (funcl:find-definitions name))) '(*scale* doubled shape area)))
(format t "~{~A~%~}" (list (mapcar #'first (funcl:who-calls 'area)) (lines (funcl:who-references '*scale*))
                           (lines (funcl:who-binds '*scale*)) (lines (funcl:who-sets '*scale*))
                           (lines (funcl:who-macroexpands 'doubled)) (lines (funcl:who-specializes 'shape))))
(format t "~A~%" (and (search "shapes.lisp:6" (with-output-to-string (out) (describe 'enlarged out))) t))
END
funclc "$PWD/shapes.lisp" && funcl --script ask.lisp
grep -c "$PWD" shapes.fco
