;;;; Packages (chapter 11): iterating over symbols. Each iteration works on a snapshot of the package.

(in-package "FUNCL-INTERNALS")

(defun package-symbols-with-status (package status)
  "Return a fresh list of the symbols that are :INTERNAL, :EXTERNAL or :INHERITED in PACKAGE."
  (if (eq status :inherited)
      (loop for used in (%package-use-list package)
            nconc (delete-if-not (lambda (symbol) (eq (symbol-status-in symbol package) :inherited))
                                 (%present-symbols used t)))
      (%present-symbols package (eq status :external))))

(defun %package-symbols (packages statuses)
  "Return the symbols that have one of STATUSES in one of the designated PACKAGES."
  (loop for package in (mapcar #'live-package packages)
        nconc (loop for status in statuses
                    nconc (package-symbols-with-status package status))))

(defmacro do-symbols ((variable &optional (package '*package*) result) &body body)
  "Run BODY with VARIABLE bound to each symbol that is accessible in PACKAGE."
  `(dolist (,variable (%package-symbols (list ,package) '(:internal :external :inherited)) ,result)
     ,@body))

(defmacro do-external-symbols ((variable &optional (package '*package*) result) &body body)
  "Run BODY with VARIABLE bound to each external symbol of PACKAGE."
  `(dolist (,variable (%package-symbols (list ,package) '(:external)) ,result)
     ,@body))

(defmacro do-all-symbols ((variable &optional result) &body body)
  "Run BODY with VARIABLE bound to each symbol that is present in a registered package."
  `(dolist (,variable (%package-symbols (list-all-packages) '(:internal :external)) ,result)
     ,@body))

(defun %package-iterator (packages statuses)
  "Return a function that yields the four values of WITH-PACKAGE-ITERATOR at each call."
  (let ((groups (loop for package in (mapcar #'live-package (designated-list packages))
                      nconc (loop for status in statuses
                                  for symbols = (package-symbols-with-status package status)
                                  when symbols
                                    collect (list* package status symbols)))))
    (lambda ()
      (when groups
        (destructuring-bind (package status symbol . later) (first groups)
          (if later
              (setf (cddr (first groups)) later)
              (pop groups))
          (values t symbol status package))))))

(defmacro with-package-iterator ((name package-list &rest symbol-types) &body body)
  "Run BODY with NAME as a local macro that yields the next symbol with one of SYMBOL-TYPES."
  (unless (and symbol-types (subsetp symbol-types '(:internal :external :inherited)))
    (%simple-program-error
     "WITH-PACKAGE-ITERATOR has the symbol types ~:S; expected some of :INTERNAL, :EXTERNAL and :INHERITED."
     symbol-types))
  (with-gensyms (iterator)
    `(let ((,iterator (%package-iterator ,package-list ',(remove-duplicates symbol-types))))
       (declare (ignorable ,iterator))
       (macrolet ((,name () '(funcall ,iterator)))
         ,@body))))
