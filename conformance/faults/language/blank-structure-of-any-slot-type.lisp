;; ALLOCATE-INSTANCE makes a structure whatever the types of its slots, as MAKE-LOAD-FORM-SAVING-SLOTS needs.
(macrolet ((try (&rest types)
             `(progn ,@(loop for type in types
                             for name = (gentemp)
                             collect `(defstruct ,name (slot (error "required") :type ,type))
                             collect `(format t "~A~%" (typep (allocate-instance (find-class ',name)) ',name))))))
  (try (and symbol (not boolean) (not keyword))
       (cons integer (cons string null))
       (and list (not null))
       (or (cons keyword *) hash-table)))
