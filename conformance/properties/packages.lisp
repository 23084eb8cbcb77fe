;;;; Random package operations, checked after each step against a model made of lists. It needs objects.lisp.

(defstruct (model (:constructor make-model (name package)))
  name package (present '()) (external '()) (shadowing '()) (uses '()))

(defvar *models* '())
(defvar *homes* '() "An association list from each symbol so far to the model of its home, or to NIL.")
(defvar *package-count* 0)
(defparameter *names* '("A" "B" "C" "D" "a" ""))

(defun named (name symbols)
  (find name symbols :test #'string=))

(defun inherited (name model)
  "The different symbols called NAME that the packages that MODEL uses export."
  (remove-duplicates (loop for used in (model-uses model) when (named name (model-external used)) collect it)))

(defun accessible (name model)
  (let ((symbol (named name (model-present model))))
    (cond ((member symbol (model-external model)) (values symbol :external))
          (symbol (values symbol :internal))
          ((inherited name model) (values (first (inherited name model)) :inherited))
          (t (values nil nil)))))

(defun conflict-p (symbol model)
  "True if MODEL could not inherit SYMBOL."
  (let ((other (accessible symbol model)))
    (and other (not (eq other symbol)) (not (member other (model-shadowing model))))))

(defun home (symbol)
  (cdr (assoc symbol *homes*)))

(defun (setf home) (model symbol)
  (setf *homes* (acons symbol model (remove symbol *homes* :key #'car))))

(defun add-symbol (symbol model)
  (pushnew symbol (model-present model))
  (unless (home symbol)
    (setf (home symbol) model)))

(defun remove-symbol (symbol model)
  (setf (model-present model) (remove symbol (model-present model))
        (model-external model) (remove symbol (model-external model))
        (model-shadowing model) (remove symbol (model-shadowing model)))
  (when (eq (home symbol) model)
    (setf (home symbol) nil)))

(defun add-new-symbol (name model)
  "Note the symbol that the real package has just made, which must be one that was never seen."
  (let ((symbol (find-symbol name (model-package model))))
    (assert (and symbol (not (assoc symbol *homes*))))
    (add-symbol symbol model)))

(defmacro attempt (form refused-p &body change)
  "Evaluate FORM. If REFUSED-P it must signal and change nothing; otherwise make the same CHANGE to the model."
  `(if ,refused-p
       (assert (typep (nth-value 1 (ignore-errors ,form)) 'package-error))
       (progn ,form ,@change)))

(defun new-package-name ()
  (format nil "PACKAGE-~D" (incf *package-count*)))

(defun new-model ()
  (let ((name (new-package-name)))
    (make-model name (make-package name :use '()))))

(defun users (model)
  (remove-if-not (lambda (user) (member model (model-uses user))) *models*))

(defun change-symbols (model package name symbol)
  (one-of
   (attempt (intern name package) nil
     (unless (accessible name model) (add-new-symbol name model)))
   (attempt (shadow (list name) package) nil
     (unless (named name (model-present model)) (add-new-symbol name model))
     (pushnew (named name (model-present model)) (model-shadowing model)))
   ;; The standard leaves open whether importing an inherited symbol that has no home gives it one.
   (unless (and (null (home symbol)) (eq (accessible symbol model) symbol))
     (attempt (import symbol package) (not (member (accessible symbol model) (list nil symbol)))
       (add-symbol symbol model)))
   (when (home symbol)
     (attempt (shadowing-import symbol package) nil
       (let ((other (named symbol (model-present model))))
         (when (and other (not (eq other symbol))) (remove-symbol other model)))
       (add-symbol symbol model)
       (pushnew symbol (model-shadowing model))))
   (when (home symbol)
     (attempt (export symbol package) (or (not (eq (accessible symbol model) symbol))
                                          (some (lambda (user) (conflict-p symbol user)) (users model)))
       (add-symbol symbol model)
       (pushnew symbol (model-external model))))
   (attempt (unexport symbol package) (not (eq (accessible symbol model) symbol))
     (setf (model-external model) (remove symbol (model-external model))))
   (attempt (unintern symbol package) (and (member symbol (model-shadowing model)) (rest (inherited symbol model)))
     (remove-symbol symbol model))))

(defun change-packages (model package other)
  (case (below 12)
    (0 (setf (model-name model) (new-package-name))
       (rename-package package (model-name model)))
    (1 (unless (users model)
         (delete-package package)
         (dolist (symbol (model-present model)) (remove-symbol symbol model))
         (setf *models* (substitute (new-model) model *models*))))
    ((2 3 4) (attempt (unuse-package (model-package other) package) nil
               (setf (model-uses model) (remove other (model-uses model)))))
    (t (unless (eq other model)
         (attempt (use-package (model-package other) package)
             (some (lambda (symbol) (conflict-p symbol model)) (model-external other))
           (pushnew other (model-uses model)))))))

(defun check-model (model)
  (let ((package (model-package model)))
    (flet ((check (found expected)
             (assert (and (= (length found) (length expected)) (null (set-exclusive-or found expected))))))
      (assert (eq (find-package (model-name model)) package))
      (dolist (name *names*)
        (assert (equal (multiple-value-list (find-symbol name package)) (multiple-value-list (accessible name model)))))
      (check (loop for symbol being the present-symbols of package collect symbol) (model-present model))
      (check (loop for symbol being the external-symbols of package collect symbol) (model-external model))
      (check (package-shadowing-symbols package) (model-shadowing model))
      (check (package-use-list package) (mapcar #'model-package (model-uses model)))
      (check (package-used-by-list package) (mapcar #'model-package (users model))))))

(defun take-steps (count)
  "Take COUNT more steps, and print how many."
  (setf *models* (or *models* (loop repeat 4 collect (new-model))))
  (dotimes (step count (princ count))
    (mapc #'check-model *models*)
    (loop for (symbol . home) in *homes*
          do (assert (eq (symbol-package symbol) (and home (model-package home)))))
    (let* ((model (pick *models*))
           (name (pick *names*))
           (symbol (or (accessible name (one-of model model (pick *models*))) (make-symbol name))))
      (if (zerop (below 6))
          (change-packages model (model-package model) (pick *models*))
          (change-symbols model (model-package model) name symbol)))
    (when (zerop (below 200))
      (setf *homes* (remove nil *homes* :key #'cdr))
      #+funcl (funcl:gc :full t))))
