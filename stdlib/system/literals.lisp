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

(defun restored-slots (object name creation initialization)
  "If the load forms of OBJECT only allocate a structure NAME and restore slots, return their names and their values."
  (when (and (equal creation `(allocate-instance (find-class ',name)))
             (typep initialization '(cons (eql %restore-slots)))
             (eq (second (second initialization)) object))
    (destructuring-bind (names values unbound-names) (mapcar #'second (cddr initialization))
      (and (null unbound-names) (values names values)))))

(defun keeps-its-type-p (literal)
  "Return true if LITERAL comes out of an object with every type that the compiler can trust."
  (typep literal '(or number character symbol cons simple-array package hash-table pathname random-state)))

(defun structure-contents (object creation initialization)
  "If the load forms of the structure OBJECT do nothing that a constant could not, return its name, its fingerprint, a
vector of its slots, and those of their values whose types are trusted and depend on their own load forms."
  (let* ((description (%layout-descriptor (%instance-layout object)))
         (name (structure-description-name description))
         (slots (make-array (%instance-length object)))
         (trusted '()))
    (multiple-value-bind (names values) (restored-slots object name creation initialization)
      (dolist (slot (structure-description-slots description))
        (let* ((position (or (position (slot-description-name slot) names) (return-from structure-contents nil)))
               (value (nth position values)))
          (setf (svref slots (slot-description-index slot))
                (if (and (eq (slot-description-raw-p slot) :word) (integerp value)) (%bits-double value) value))
          (unless (or (eq (slot-description-pinned-type slot) t) (not (slot-description-trusted-p slot)))
            (cond ((not (eql value (%structure-slot-value object slot))) (return-from structure-contents nil))
                  ((keeps-its-type-p value))
                  ((%structure-instance-p value) (push value trusted))
                  (t (return-from structure-contents nil))))))
      (when names
        (%note-assumption :type-fingerprint name)
        (values name (structure-description-fingerprint description) slots trusted)))))

(defun %literal-load-forms (object)
  "Return the forms that make and initialise the literal OBJECT when its file is loaded, and its STRUCTURE-CONTENTS."
  (handler-case
      (typecase object
        (hash-table (hash-table-load-forms object))
        (pathname (values (pathname-load-form object) nil))
        (random-state (values `(%make-random-state ,@(random-state-initargs object)) nil))
        (t (if (and (functionp object) (not (typep object '%funcallable)))
               (error "a function cannot be externalized")
               (multiple-value-bind (creation initialization) (make-load-form object)
                 (multiple-value-call #'values creation initialization
                   (and (%structure-instance-p object) (structure-contents object creation initialization)))))))
    (error (condition)
      (values (%compiler-diagnostic :error '() "a literal of type ~S cannot be written to an object: ~A"
                                    (list (type-of object) condition))
              nil))))
