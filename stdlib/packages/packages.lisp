;;;; Packages (chapter 11): naming, finding, making and deleting them, and package-local nicknames.
;;;; The runtime owns the one symbol table; this chapter decides what may be done to it.

(in-package "FUNCL-INTERNALS")

(declaim (type package *package*))

(defun %package-error (package control &rest arguments)
  (error 'simple-package-error :package package :format-control control :format-arguments arguments))

(defun %package-cerror (continuation package control &rest arguments)
  "Signal a PACKAGE-ERROR with a CONTINUE restart that CONTINUATION describes."
  (cerror continuation 'simple-package-error
          :package package :format-control control :format-arguments arguments))

(defun designated-list (designator)
  (if (listp designator) designator (list designator)))

(defun guard-package (package action &optional name)
  "Signal an error if a lock forbids ACTION on PACKAGE, or on the symbol or the name NAME in it. Return PACKAGE."
  (when *package-guard*
    (funcall *package-guard* package action name))
  package)

;;; Finding

(defun packagep (object)
  "Return true if OBJECT is a package."
  (typep object 'package))

(defun find-package-from (name base)
  "Return the package that the simple string NAME stands for while BASE is current, or NIL."
  (let ((nicknames (%package-local-nicknames (the package base))))
    (or (and nicknames (cdr (assoc name nicknames :test #'string=)))
        (%find-package name))))

(defun find-package (name)
  "Return the package that has NAME as its name, nickname or nickname local to *PACKAGE*, or NIL."
  (if (typep name 'package)
      name
      (find-package-from (if (typep name 'name-string) name (%simple-string name)) *package*)))

;;; A call that names its package by a constant remembers it. See constant-names.lisp.

(defun %make-package-memory ()
  (list (cons t (%symbol-package :keyword))))

(defun %remembered-package (designator memory)
  "Return the package that the constant DESIGNATOR stands for, or DESIGNATOR if there is none. MEMORY holds the last
answer, with the very string that was then its name. Renaming or deleting a package replaces that string."
  (declare (type cons memory))
  (let ((entry (%truly-the cons (car memory))))
    (cond ((%package-local-nicknames (the package *package*)) (or (find-package designator) designator))
          ((eq (car entry) (%package-name (%truly-the package (cdr entry)))) (cdr entry))
          (t (let* ((package (or (find-package designator) (return-from %remembered-package designator)))
                    (name (%package-name (the package package))))
               ;; Another thread may have renamed it before NAME was read.
               (when (and name (eq (find-package designator) package))
                 (setf (car memory) (cons name package)))
               package)))))

(defun designated-package (designator)
  "Return the package that DESIGNATOR stands for, which may have been deleted."
  (or (find-package designator)
      (%package-error designator "There is no package named ~S." (string designator))))

(declaim (ftype (function (t) package) live-package))
(defun live-package (designator)
  "Return the package that DESIGNATOR stands for, which must not have been deleted."
  (let ((package (if (typep designator 'package) designator (designated-package designator))))
    (unless (%package-name package)
      (%package-error package "The package ~S has been deleted." package))
    package))

(defun %find-package-or-lose (name)
  "Return the package that IN-PACKAGE selects."
  (live-package name))

(defun list-all-packages ()
  "Return a fresh list of all registered packages."
  (%all-packages))

(defun package-name (package)
  "Return the name of PACKAGE, or NIL if it has been deleted."
  (%package-name (designated-package package)))

(defun package-nicknames (package)
  "Return the global nicknames of PACKAGE."
  (copy-list (%package-nicknames (designated-package package))))

(defun package-use-list (package)
  "Return the packages that PACKAGE uses."
  (copy-list (%package-use-list (designated-package package))))

(defun package-used-by-list (package)
  "Return the packages that use PACKAGE."
  (copy-list (%package-used-by-list (designated-package package))))

(defun package-shadowing-symbols (package)
  "Return the symbols that win every name conflict in PACKAGE."
  (copy-list (%package-shadowing-symbols (designated-package package))))

;;; Making, renaming and deleting

(defun fresh-package-name (designator)
  (copy-seq (%simple-string designator)))

(defun available-package-nicknames (designators name package)
  "Return the nicknames that PACKAGE (NIL for a new one), called NAME, can have out of DESIGNATORS."
  (let ((nicknames '()))
    (dolist (designator designators (nreverse nicknames))
      (let* ((nickname (fresh-package-name designator))
             (owner (%find-package nickname)))
        (cond ((or (string= nickname name) (member nickname nicknames :test #'string=)))
              ((and owner (not (eq owner package)))
               (%package-cerror "Leave this nickname out." owner
                                "The nickname ~S already stands for the package ~A."
                                nickname (%package-name owner)))
              (t (push nickname nicknames)))))))

(defun-exclusive make-package (name &key nicknames use)
  "Make and return a package called NAME that has NICKNAMES and uses the packages in USE."
  (declare (list nicknames use))
  (let* ((name (fresh-package-name name))
         (existing (%find-package name)))
    (when existing
      (%package-cerror "Use the existing package." existing "A package named ~S already exists." name)
      (return-from make-package existing))
    (let ((nicknames (available-package-nicknames nicknames name nil))
          (used (mapcar #'live-package use))
          (complete nil))
      (without-interrupts
        (let ((package (%make-package name)))
          (%rename-package package (%package-name package) nicknames)
          (unwind-protect (setf complete (with-local-interrupts (use-package used package)))
            (unless complete
              (delete-package package)))
          package)))))

(defun check-package-is-not-essential (package operation)
  (when (member (%package-name package) '("COMMON-LISP" "KEYWORD" "FUNCL-INTERNALS") :test #'string=)
    (%package-cerror "Do it anyway." package "Cannot ~A the package ~A, which funcl itself needs."
                     operation (%package-name package))))

(defun-exclusive rename-package (package new-name &optional new-nicknames)
  "Replace the name and all the nicknames of PACKAGE, and return it."
  (declare (list new-nicknames))
  (let* ((package (guard-package (live-package package) "rename"))
         (name (fresh-package-name (if (packagep new-name) (%package-name (live-package new-name)) new-name)))
         (owner (%find-package name)))
    (when (and owner (not (eq owner package)))
      (%package-error owner "The name ~S already stands for the package ~A." name (%package-name owner)))
    (unless (string= name (%package-name package))
      (check-package-is-not-essential package "rename"))
    (%rename-package package name (available-package-nicknames new-nicknames name package))))

(defun empty-package (package)
  "Remove every symbol from PACKAGE. Those whose home it is become homeless."
  (dolist (external-p '(nil t))
    (dolist (symbol (%present-symbols package external-p))
      (remove-present-symbol symbol package))))

(defun dismantle-package (package)
  "Leave no trace of PACKAGE in the registry, in other packages or in its symbols."
  (declare (type package package))
  (dolist (user (%package-used-by-list package))
    (unuse-package package user))
  (unuse-package (%package-use-list package) package)
  (dolist (other (package-locally-nicknamed-by-list package))
    (setf (%package-local-nicknames other) (remove package (%package-local-nicknames other) :key #'cdr)))
  (setf (%package-shadowing-symbols package) '())
  (empty-package package)
  (%unregister-package package)
  (setf (%package-local-nicknames package) '()))

(defun-exclusive delete-package (designator)
  "Remove a package from the package system. Return true unless it had been deleted already."
  (let ((package (find-package designator)))
    (cond ((null package)
           (%package-cerror "Delete nothing." designator "There is no package named ~S." (string designator))
           nil)
          ((null (%package-name package)) nil)
          (t
           (check-package-is-not-essential (guard-package package "delete") "delete")
           (when (%package-used-by-list package)
             (%package-cerror "Make them stop using it, then delete it." package
                              "The package ~A is used by ~{~A~^, ~}."
                              (%package-name package) (mapcar #'package-name (%package-used-by-list package))))
           (let ((*unlocked-packages* t))
             (without-interrupts (dismantle-package package)))
           t))))

;;; Local nicknames

(defun package-local-nicknames (package)
  "Return an association list from the nicknames that hold while PACKAGE is current to their packages."
  (copy-alist (%package-local-nicknames (live-package package))))

(defun package-locally-nicknamed-by-list (package)
  "Return the packages that have a local nickname for PACKAGE."
  (let ((package (live-package package)))
    (remove-if-not (lambda (other) (rassoc package (%package-local-nicknames other))) (%all-packages))))

(defun-exclusive add-package-local-nickname (nickname actual-package &optional (package *package*))
  "Make NICKNAME stand for ACTUAL-PACKAGE while PACKAGE is current. Return PACKAGE."
  (let* ((nickname (fresh-package-name nickname))
         (actual (live-package actual-package))
         (package (live-package package))
         (old (cdr (assoc nickname (%package-local-nicknames package) :test #'string=))))
    (when (member nickname '("CL" "COMMON-LISP" "KEYWORD") :test #'string=)
      (%package-error package "The standard name ~S cannot be a local nickname." nickname))
    (when (and (eq (%find-package nickname) package) (not (eq actual package)))
      (%package-cerror "Use it as a local nickname anyway." package
                       "The local nickname ~S would hide a name of the package ~A from itself."
                       nickname (%package-name package)))
    (unless (eq old actual)
      (when old
        (%package-cerror "Replace the old local nickname." package
                         "~S is already a local nickname for ~A in the package ~A."
                         nickname (%package-name old) (%package-name package))
        (remove-package-local-nickname nickname package))
      (push (cons nickname actual) (%package-local-nicknames package)))
    package))

(defun-exclusive remove-package-local-nickname (nickname &optional (package *package*))
  "Remove the local NICKNAME from PACKAGE. Return true if it had one."
  (let* ((package (live-package package))
         (entry (assoc (%simple-string nickname) (%package-local-nicknames package) :test #'string=)))
    (when entry
      (setf (%package-local-nicknames package) (remove entry (%package-local-nicknames package)))
      t)))
