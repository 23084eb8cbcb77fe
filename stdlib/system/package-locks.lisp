;;;; The FUNCL package: package locks. A locked package and its symbols' global definitions can be changed only while
;;;; one of its implementation packages is current, which at first is itself alone.

(in-package "FUNCL-INTERNALS")

(define-condition package-lock-violation (package-error)
  ((action :initarg :action :initform "change" :type string :reader violation-action)
   (subject :initarg :symbol :initform nil :type (or symbol string) :reader violation-subject))
  (:report (lambda (condition stream)
             (format stream "Cannot ~A ~@[~A in ~]the package ~A, which is locked."
                     (violation-action condition) (violation-subject condition)
                     (package-name (package-error-package condition)))))
  (:documentation "A locked package, or a definition of one of its symbols, is being changed from outside."))

(define-condition package-locked-error (package-lock-violation) ()
  (:documentation "The violation is a change to the package itself."))

(define-condition symbol-package-locked-error (package-lock-violation) ()
  (:documentation "The violation is a definition of a symbol."))

(declaim (type list *locked-packages* *implementation-packages*))

(defvar *locked-packages* '() "The packages that the program has locked.")

(defvar *implementation-packages* '() "A (package . implementation-packages) for each that has other than itself.")

(defun implementation-packages (package)
  (let ((entry (assoc package *implementation-packages*)))
    (if entry (rest entry) (list package))))

(defun-exclusive (setf implementation-packages) (packages package)
  (setf *implementation-packages* (acons package packages (remove package *implementation-packages* :key #'first)))
  packages)

(defun package-locked-p (package)
  "Return true if PACKAGE is locked."
  (let ((package (live-package package)))
    (if (eq package (%symbol-package t))
        (not (member package (symbol-global-value '*unlocked-packages*)))
        (and (member package *locked-packages*) t))))

(defun check-package-lock (package action name)
  (when (and (member package *locked-packages*) (%lock-holds-p package)
             (not (member *package* (implementation-packages package))))
    (restart-case (error (if (string= action "define") 'symbol-package-locked-error 'package-locked-error)
                         :package package :action action :symbol name)
      (continue ()
        :report "Do it all the same.")
      (unlock-package ()
        :report "Unlock the package."
        (unlock-package package)))))

(defun-exclusive lock-package (package)
  "Forbid changes to PACKAGE, and to the global definitions of its symbols, from other packages. Return true."
  (let ((package (live-package package)))
    (if (eq package (%symbol-package t))
        (setf (symbol-global-value '*unlocked-packages*) '())
        (setf *package-guard* #'check-package-lock
              *locked-packages* (adjoin package *locked-packages*)))
    t))

(defun-exclusive unlock-package (package)
  "Undo LOCK-PACKAGE, and return true. For COMMON-LISP it lets the standard functions be redefined."
  (let ((package (live-package package)))
    (if (eq package (%symbol-package t))
        (setf (symbol-global-value '*unlocked-packages*) (list package))
        (setf *locked-packages* (remove package *locked-packages*)))
    t))

(defun %define-package-lock (name lock-p implemented-names)
  "Do what the options :LOCK and :IMPLEMENT of DEFPACKAGE ask for."
  (let ((package (global-package name)))
    (setf (implementation-packages package) (remove package (implementation-packages package)))
    (dolist (implemented (mapcar #'global-package implemented-names))
      (pushnew package (implementation-packages implemented)))
    (if lock-p (lock-package package) (unlock-package package))
    package))

(defmacro without-package-locks (&body body)
  "Run BODY as if no package were locked."
  `(let ((*unlocked-packages* t)) ,@body))
