;;;; Packages (chapter 11): calls of INTERN and FIND-SYMBOL with constant names.
;;;;
;;;; A call that names its package by a constant finds that only once. One that can find only a few symbols becomes a
;;;; call of a function that the linker knows, so that a program does not keep everything for it. See
;;;; linking/rules.lisp.

(in-package "FUNCL-INTERNALS")

(defun intern-as-keyword (string)
  (intern string (%symbol-package :keyword)))

(defun find-as-keyword (string)
  (find-symbol string (%symbol-package :keyword)))

(defun intern-literal-name (name &optional (package *package*))
  (intern name package))

(defun find-literal-name (name &optional (package *package*))
  (find-symbol name package))

(defun literal-designator-name (form)
  "Return the name that FORM designates if it is a literal string or symbol, or else NIL."
  (typecase form
    (string form)
    (keyword (symbol-name form))
    ((cons (eql quote) (cons (or string symbol) null)) (string (second form)))))

(defun literal-symbol-name (form)
  "Return a base string equal to the value of FORM, if that is known and there is one."
  (let ((name (typecase form
                (string form)
                ((cons (eql string) (cons t null)) (literal-designator-name (second form)))
                ((cons (eql symbol-name) (cons (or keyword (cons (eql quote) (cons symbol null))) null))
                 (literal-designator-name (second form))))))
    (and name
         (every (lambda (character) (typep character 'base-char)) name)
         (replace (make-string (length name) :element-type 'base-char) name))))

(defun keyword-package-form-p (form)
  (typecase form
    (package (eq form (%symbol-package :keyword)))
    ((cons (member find-package load-time-value) (cons t)) (keyword-package-form-p (second form)))
    (t (equal (literal-designator-name form) "KEYWORD"))))

(defun %narrow-lookup-p (form)
  "Return true if the call FORM is to be compiled even at top level, since it can find only a few symbols."
  (and (typep form '(cons (member intern find-symbol) cons))
       (not (%library-code-p))
       (or (literal-symbol-name (second form)) (some #'keyword-package-form-p (cddr form)))
       t))

(defun remembering-package (form)
  "Return the package FORM, made to remember its package if it is a constant name."
  (if (typep form '(or string keyword (cons (eql quote) (cons symbol null))))
      `(%remembered-package ,form (load-time-value (%make-package-memory)))
      form))

(defun narrowed-lookup (form operator keyword-function literal-function)
  "Return what FORM becomes if it is a program's plain call of OPERATOR."
  (if (and (eq (first form) operator) (not (%library-code-p)))
      (destructuring-bind (string &rest packages) (rest form)
        (let ((name (literal-symbol-name string))
              (remembered (mapcar #'remembering-package packages)))
          (cond (name `(,literal-function ,name ,@remembered))
                ((some #'keyword-package-form-p packages) `(,keyword-function ,string))
                ((eq (first remembered) (first packages)) form)
                (t `(,operator ,string ,@remembered)))))
      form))

(define-source-transform intern (&whole form string &optional package)
  (declare (ignore string package))
  (narrowed-lookup form 'intern 'intern-as-keyword 'intern-literal-name))

(define-source-transform find-symbol (&whole form string &optional package)
  (declare (ignore string package))
  (narrowed-lookup form 'find-symbol 'find-as-keyword 'find-literal-name))
