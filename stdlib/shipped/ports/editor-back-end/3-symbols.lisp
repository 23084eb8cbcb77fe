;;;; The back end for SLIME and SLY: what is known of symbols.

(:if-present)
(:instead-of-file "sbcl")

(defun editor-mop:slot-definition-documentation (slot)
  (documentation slot t))

(defimplementation arglist (designator)
  (if (or (functionp designator) (fboundp designator))
      (values (funcl:function-lambda-list designator))
      :not-available))

(defmethod type-specifier-arglist :around (name)
  (multiple-value-bind (lambda-list defined-p) (sb-introspect:deftype-lambda-list name)
    (if defined-p lambda-list (call-next-method))))

(defimplementation type-specifier-p (symbol)
  (sb-ext:defined-type-name-p symbol))

(defimplementation function-name (function)
  (nth-value 2 (function-lambda-expression function)))

(defimplementation macroexpand-all (form &optional environment)
  (funcl-cltl2:macroexpand-all form environment))

(defimplementation package-local-nicknames (package)
  (funcl:package-local-nicknames package))

(defimplementation float-nan-p (float) (funcl:float-nan-p float))

(defimplementation float-infinity-p (float) (funcl:float-infinity-p float))

(defimplementation describe-symbol-for-emacs (symbol)
  (loop with setter = `(setf ,symbol)
        for (key present-p name kind)
          in `((:variable ,(boundp symbol) ,symbol variable)
               (,(cond ((special-operator-p symbol) :special-operator)
                       ((macro-function symbol) :macro)
                       ((and (fboundp symbol) (typep (fdefinition symbol) 'generic-function)) :generic-function)
                       (t :function))
                ,(fboundp symbol) ,symbol function)
               (:setf ,(fboundp setter) ,setter function)
               (:compiler-macro ,(compiler-macro-function symbol) ,symbol compiler-macro)
               (:class ,(find-class symbol nil) ,symbol type)
               (:type ,(sb-ext:defined-type-name-p symbol) ,symbol type))
        when present-p
          collect key and collect (or (documentation name kind) :not-documented)))

(defimplementation describe-definition (symbol type)
  (describe (case type
              (:class (find-class symbol))
              (:setf (fdefinition `(setf ,symbol)))
              (t symbol))))
