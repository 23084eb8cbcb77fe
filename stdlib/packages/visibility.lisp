;;;; Packages (chapter 11): interning, and the operations that change which packages can see a symbol.
;;;; None of them makes or moves a symbol record, except by calling the runtime's %INTERN.

(in-package "FUNCL-INTERNALS")

(define-inline guarded-intern (name length package)
  (when (and *package-guard* (not (nth-value 1 (%find-symbol name length package))))
    (guard-package package "intern" (subseq name 0 length)))
  (%intern name length package))

(defun intern (string &optional (package *package*))
  "Return the symbol called STRING in PACKAGE, made if need be, and how it was accessible before."
  (declare (string string))
  (let ((name (if (typep string 'name-string) string (the name-string (%simple-string string)))))
    (guarded-intern name (length name) (live-package package))))

(defun find-symbol (string &optional (package *package*))
  "Return the symbol called STRING that is accessible in PACKAGE and how it is, or NIL and NIL."
  (declare (string string))
  (let ((name (if (typep string 'name-string) string (the name-string (%simple-string string)))))
    (%find-symbol name (length name) (live-package package))))

(defun accessible-namesake (symbol package)
  "Return the symbol accessible in PACKAGE that has the name of SYMBOL, and its status."
  (let ((name (%symbol-name symbol)))
    (%find-symbol name (%vector-length name) package)))

(defun present-namesake (symbol package)
  "Return the symbol present in PACKAGE that has the name of SYMBOL, and its status."
  (let ((name (%symbol-name symbol)))
    (%find-present name (%vector-length name) package)))

(defun find-all-symbols (string)
  "Return every symbol called STRING that is present in a registered package."
  (let ((name (%simple-string string))
        (symbols '()))
    (dolist (package (%all-packages) (nreverse symbols))
      (multiple-value-bind (symbol status) (%find-present name (length name) package)
        (when status
          (pushnew symbol symbols))))))

(defun designated-symbols (designator)
  (let ((symbols (designated-list designator)))
    (dolist (symbol symbols symbols)
      (unless (symbolp symbol)
        (%type-error symbol 'symbol)))))

(defun add-present-symbol (symbol package)
  "Make SYMBOL, which is not yet present in PACKAGE, present. A homeless symbol gets PACKAGE as its home."
  (without-interrupts
    (%add-symbol symbol package (eq package (%symbol-package :keyword)))
    (unless (%symbol-package symbol)
      (setf (%symbol-package symbol) package))))

(defun remove-present-symbol (symbol package)
  (without-interrupts
    (%remove-symbol symbol package)
    (when (shadowing-symbol-p symbol package)
      (setf (%package-shadowing-symbols package) (remove symbol (%package-shadowing-symbols package))))
    (when (eq (%symbol-package symbol) package)
      (setf (%symbol-package symbol) nil))))

(defun shadowing-symbol-p (symbol package)
  (member symbol (%package-shadowing-symbols package) :test #'eq))

;;; Shadowing

(defun-exclusive shadow (symbol-names &optional (package *package*))
  "Make a symbol with each of SYMBOL-NAMES present in PACKAGE, where it hides inherited ones."
  (let ((package (live-package package)))
    (dolist (name (mapcar #'%simple-string (designated-list symbol-names)) t)
      (guard-package package "shadow" name)
      (without-interrupts
        (pushnew (values (%intern-present name (length name) package)) (%package-shadowing-symbols package))))))

(defun install-shadowing-symbol (symbol package)
  (multiple-value-bind (present status) (present-namesake symbol package)
    (without-interrupts
      (unless (and status (eq present symbol))
        (when status
          (remove-present-symbol present package))
        (add-present-symbol symbol package))
      (pushnew symbol (%package-shadowing-symbols package)))))

(defun-exclusive shadowing-import (symbols &optional (package *package*))
  "Make SYMBOLS present in PACKAGE, where they replace or hide other symbols with their names."
  (let ((package (live-package package)))
    (dolist (symbol (designated-symbols symbols) t)
      (install-shadowing-symbol symbol (guard-package package "import" symbol)))))

;;; Name conflicts

(defun ask-for-conflict-winner (candidates)
  (loop
    (format *query-io* "~&~:{  ~D: ~A~%~}Enter the number of the symbol to keep: "
            (loop for symbol in candidates
                  for number from 1
                  collect (list number (qualified-symbol-name symbol))))
    (finish-output *query-io*)
    (let ((number (parse-integer (read-line *query-io*) :junk-allowed t)))
      (when (and number (<= 1 number (length candidates)))
        (return (nth (1- number) candidates))))))

(defun qualified-symbol-name (symbol)
  (let ((*package* (%symbol-package :keyword)))
    (prin1-to-string symbol)))

(defun choose-conflict-winner (operation datum package candidates)
  "Signal that applying OPERATION to DATUM makes CANDIDATES clash in PACKAGE, and return the one chosen.
Except for UNINTERN, the candidates are the symbol that was accessible and the newcomer."
  (flet ((old-and-new-p (condition)
           (declare (ignore condition))
           (not (eq operation 'unintern))))
    (restart-case (error 'name-conflict :package package :operation operation :datum datum
                                        :symbols candidates)
      (keep-old ()
        :test old-and-new-p
        :report (lambda (stream) (format stream "Keep ~A." (qualified-symbol-name (first candidates))))
        (first candidates))
      (take-new ()
        :test old-and-new-p
        :report (lambda (stream) (format stream "Take ~A." (qualified-symbol-name (second candidates))))
        (second candidates))
      (resolve-conflict (symbol)
        :report "Choose the symbol that stays accessible."
        :interactive (lambda () (list (ask-for-conflict-winner candidates)))
        (unless (member symbol candidates)
          (%type-error symbol `(member ,@candidates)))
        symbol))))

(defun prepare-to-inherit (symbol package operation datum)
  "Settle any conflict that PACKAGE would have by inheriting SYMBOL."
  (multiple-value-bind (old status) (accessible-namesake symbol package)
    (when (and status (not (eq old symbol)) (not (shadowing-symbol-p old package)))
      (install-shadowing-symbol (choose-conflict-winner operation datum package (list old symbol)) package))))

;;; Importing and uninterning

(defun-exclusive import (symbols &optional (package *package*))
  "Make SYMBOLS present in PACKAGE."
  (let ((package (live-package package)))
    (dolist (symbol (designated-symbols symbols) t)
      (multiple-value-bind (old status) (accessible-namesake symbol package)
        (cond ((and status (not (eq old symbol)))
               (when (eq symbol (choose-conflict-winner 'import symbol package (list old symbol)))
                 (install-shadowing-symbol symbol package)))
              ((member status '(nil :inherited))
               (add-present-symbol symbol (guard-package package "import" symbol)))
              ((null (%symbol-package symbol))
               (setf (%symbol-package symbol) package)))))))

(defun inheritable-namesakes (symbol package)
  "Return the distinct symbols with the name of SYMBOL that the packages used by PACKAGE export."
  (let ((symbols '()))
    (dolist (used (%package-use-list package) (nreverse symbols))
      (multiple-value-bind (namesake status) (present-namesake symbol used)
        (when (eq status :external)
          (pushnew namesake symbols))))))

(defun-exclusive unintern (symbol &optional (package *package*))
  "Remove SYMBOL from PACKAGE. Return true if it was present there."
  (declare (symbol symbol))
  (let ((package (live-package package)))
    (multiple-value-bind (present status) (present-namesake symbol package)
      (when (and status (eq present symbol))
        (guard-package package "unintern" symbol)
        (let ((uncovered (inheritable-namesakes symbol package)))
          (if (rest uncovered)
              (install-shadowing-symbol (choose-conflict-winner 'unintern symbol package uncovered) package)
              (remove-present-symbol symbol package)))
        t))))

;;; Exporting and using

(defun symbol-status-in (symbol package)
  "Return how SYMBOL itself is accessible in PACKAGE, or NIL if it is not."
  (multiple-value-bind (found status) (accessible-namesake symbol package)
    (and (eq found symbol) status)))

(defun-exclusive export (symbols &optional (package *package*))
  "Make SYMBOLS, which are accessible in PACKAGE, external there."
  (let ((package (live-package package))
        (symbols (designated-symbols symbols)))
    (dolist (symbol symbols)
      (unless (symbol-status-in symbol package)
        (%package-cerror "Import it first." package "Cannot export ~A from ~A, where it is not accessible."
                         (qualified-symbol-name symbol) (%package-name package))
        (import (list symbol) package)))
    (dolist (symbol symbols t)
      (when (member (symbol-status-in symbol package) '(:internal :inherited))
        (dolist (user (%package-used-by-list (guard-package package "export" symbol)))
          (prepare-to-inherit symbol user 'export symbol))
        (import (list symbol) package)
        (%add-symbol symbol package t)))))

(defun-exclusive unexport (symbols &optional (package *package*))
  "Make those of SYMBOLS that are external in PACKAGE internal."
  (let ((package (live-package package))
        (symbols (designated-symbols symbols)))
    (dolist (symbol symbols)
      (unless (symbol-status-in symbol package)
        (%package-error package "Cannot unexport ~A from ~A, where it is not accessible."
                        (qualified-symbol-name symbol) (%package-name package))))
    (dolist (symbol symbols t)
      (when (eq (symbol-status-in symbol package) :external)
        (check-package-is-not-essential (guard-package package "unexport" symbol) "unexport a symbol from")
        (%add-symbol symbol package nil)))))

(defun-exclusive use-package (packages-to-use &optional (package *package*))
  "Make PACKAGE inherit the external symbols of PACKAGES-TO-USE."
  (let ((package (live-package package))
        (keywords (%symbol-package :keyword)))
    (dolist (used (mapcar #'live-package (designated-list packages-to-use)) t)
      (when (or (eq used keywords) (eq package keywords))
        (%package-error keywords "The KEYWORD package can neither use another package nor be used."))
      (unless (or (eq used package) (member used (%package-use-list package)))
        (guard-package package "add to the used packages of")
        (dolist (symbol (%present-symbols used t))
          (prepare-to-inherit symbol package 'use-package used))
        (without-interrupts
          (setf (%package-use-list package) (append (%package-use-list package) (list used)))
          (push package (%package-used-by-list used)))))))

(defun-exclusive unuse-package (packages-to-unuse &optional (package *package*))
  "Make PACKAGE stop inheriting from PACKAGES-TO-UNUSE."
  (let ((package (live-package package)))
    (dolist (used (mapcar #'live-package (designated-list packages-to-unuse)) t)
      (when (member used (%package-use-list package))
        (guard-package package "remove from the used packages of"))
      (without-interrupts
        (setf (%package-use-list package) (remove used (%package-use-list package))
              (%package-used-by-list used) (remove package (%package-used-by-list used)))))))
