;;;; The forms that rebuild a literal object when its compiled file is loaded.

(in-package "FUNCL-INTERNALS")

(defun hash-table-load-forms (table)
  (values (empty-hash-table-form table)
          `(%fill-hash-table ',table ',(hash-table-entries table))))

(defun pathname-load-form (pathname)
  `(make-pathname :host ',(and (typep pathname 'logical-pathname) (host-namestring pathname))
                  :device ',(pathname-device pathname) :directory ',(pathname-directory pathname)
                  :name ',(pathname-name pathname) :type ',(pathname-type pathname)
                  :version ',(pathname-version pathname) :defaults (%parse-native-namestring "")))

(defun %literal-load-forms (object)
  "Return the forms that make and initialise the literal OBJECT when its file is loaded."
  (handler-case
      (typecase object
        (hash-table (hash-table-load-forms object))
        (pathname (values (pathname-load-form object) nil))
        (random-state (values `(%make-random-state ,@(random-state-initargs object)) nil))
        (t (if (and (functionp object) (not (typep object '%funcallable)))
               (error "a function cannot be externalized")
               (multiple-value-bind (creation initialization) (make-load-form object)
                 (values creation initialization)))))
    (error (condition)
      (values (%compiler-diagnostic :error '() "a literal of type ~S cannot be written to an object: ~A"
                                    (list (type-of object) condition))
              nil))))
