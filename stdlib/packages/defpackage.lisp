;;;; Packages (chapter 11): DEFPACKAGE. Its expansion is one call whose arguments hold only strings.

(in-package "FUNCL-INTERNALS")

(defun defpackage-name (designator)
  (typecase designator
    ((or string symbol character) (%simple-string designator))
    (t (%simple-program-error "DEFPACKAGE has ~S as a name; expected a string designator." designator))))

(defun defpackage-package-name (designator)
  (if (packagep designator) (package-name designator) (defpackage-name designator)))

(defun defpackage-option-items (option)
  "Return what the DEFPACKAGE option OPTION adds to the list for its key, with all names as strings."
  (flet ((check (valid-p expected)
           (unless valid-p
             (%simple-program-error "DEFPACKAGE has the option ~S; expected ~A." option expected))))
    (check (and (consp option) (%proper-list-p option)) "a list that starts with a keyword")
    (let ((arguments (rest option)))
      (case (first option)
        ((:nicknames :shadow :intern :export) (mapcar #'defpackage-name arguments))
        (:lock (check (typep arguments '(cons t null)) "one boolean") (list (and (first arguments) t)))
        (:implement (cons t (mapcar #'defpackage-package-name arguments)))
        (:use (mapcar #'defpackage-package-name arguments))
        ((:import-from :shadowing-import-from)
         (check arguments "a package name, then symbol names")
         (list (cons (defpackage-package-name (first arguments))
                     (mapcar #'defpackage-name (rest arguments)))))
        (:local-nicknames
         (check (every (lambda (pair) (typep pair '(cons t (cons t null)))) arguments)
                "lists of a nickname and a package name")
         (loop for (nickname package) in arguments
               collect (cons (defpackage-name nickname) (defpackage-package-name package))))
        (:documentation (check (typep arguments '(cons string null)) "one string") (list (first arguments)))
        (:size (check (typep arguments '(cons (integer 0) null)) "one non-negative integer")
         (list (first arguments)))
        (t (check nil "one of the standard options, :LOCAL-NICKNAMES, :LOCK or :IMPLEMENT"))))))

(defun check-defpackage-names-disjoint (options &rest keys)
  "Signal an error if a symbol name appears under two of KEYS in the property list OPTIONS."
  (let ((owners (make-hash-table :test 'equal)))
    (dolist (key keys)
      (dolist (item (getf options key))
        (dolist (name (if (consp item) (rest item) (list item)))
          (let ((owner (gethash name owners key)))
            (unless (eq owner key)
              (%simple-program-error "DEFPACKAGE has the name ~S under both ~S and ~S." name owner key))
            (setf (gethash name owners) key)))))))

(defun parse-defpackage-options (options)
  "Return a property list from each key in OPTIONS to all of its items."
  (let ((merged '()))
    (dolist (option options)
      (let ((items (defpackage-option-items option))
            (key (first option)))
        (when (and (member key '(:size :documentation)) (getf merged key))
          (%simple-program-error "DEFPACKAGE has more than one ~S option." key))
        (setf (getf merged key) (append (getf merged key) items))))
    (check-defpackage-names-disjoint merged :shadow :shadowing-import-from :import-from :intern)
    (check-defpackage-names-disjoint merged :intern :export)
    merged))

(defmacro defpackage (name &rest options)
  "Define the package NAME, or add what OPTIONS ask for to the existing one. Return the package."
  (let* ((name (defpackage-name name))
         (options (parse-defpackage-options options))
         (lock (getf options :lock))
         (implemented (getf options :implement)))
    (remf options :lock)
    (remf options :implement)
    `(progn
       (eval-when (:compile-toplevel)
         (%note-definition :package ,name))
       (eval-when (:compile-toplevel :load-toplevel :execute)
         (%defpackage ,name ',options)
         ,@(and (or lock implemented)
                `((%define-package-lock ,name ,(first lock) ',(if implemented (remove t implemented) (list name)))))))))

(defun global-package (name)
  "Return the package called NAME, whatever local nicknames the current package has."
  (or (%find-package name)
      (%package-error name "There is no package named ~S." name)))

(defun symbols-to-import (clauses)
  "Return the symbols that CLAUSES, each a package name and symbol names, stand for."
  (loop for (package-name . names) in clauses
        for package = (live-package package-name)
        nconc (loop for name in names
                    do (unless (nth-value 1 (find-symbol name package))
                         (%package-cerror "Intern it there." package
                                          "The package ~A has no symbol named ~S to import."
                                          (%package-name package) name))
                    collect (intern name package))))

(defun-exclusive %defpackage (name options)
  ;; The pattern is quoted for its error message, so a variable called INTERN would keep that function.
  (destructuring-bind (&key nicknames use shadow shadowing-import-from import-from ((:intern internal-names)) export
                         local-nicknames ((:documentation text)) size)
      options
    (declare (ignore size))
    ;; Whatever can fail for want of another package comes first, so that no half-made package is left.
    (let* ((used (mapcar #'live-package use))
           (shadowing-imports (symbols-to-import shadowing-import-from))
           (imports (symbols-to-import import-from))
           (nicknamed (loop for (nil . actual) in local-nicknames
                            collect (if (string= actual name) nil (global-package actual))))
           (existing (%find-package name))
           (*unlocked-packages* (or (eq *unlocked-packages* t) (cons existing *unlocked-packages*)))
           (package (or existing (make-package name :nicknames nicknames))))
      (when existing
        (unless (string= name (%package-name existing))
          (%package-error existing "The name ~S is already a nickname of the package ~A."
                          name (%package-name existing)))
        (rename-package existing name (append (%package-nicknames existing) nicknames)))
      (shadow shadow package)
      (shadowing-import shadowing-imports package)
      (use-package used package)
      (import imports package)
      (dolist (name internal-names)
        (intern name package))
      (export (mapcar (lambda (name) (intern name package)) export) package)
      (setf (%package-local-nicknames package) '())
      (loop for (nickname) in local-nicknames
            for actual in nicknamed
            do (add-package-local-nickname nickname (or actual package) package))
      (when text
        (setf (%package-documentation package) (first text)))
      package)))
