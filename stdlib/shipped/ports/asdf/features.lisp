;;;; The port of ASDF's tests of features. Each is made in the dialect of the component's system, which
;;;; footer/reading.lisp finds.

(defun sub-components (component &key (type t))
  "Return the components of TYPE that COMPONENT is or holds, and whose features hold."
  (labels ((gather (component)
             (when (component-selected-p component)
               (append (and (typep component type) (list component))
                       (and (typep component 'parent-component) (mapcan #'gather (component-children component)))
                       '()))))
    (gather component)))

(defun action-valid-p (operation component)
  "Return true if there is such an action."
  (and operation component (asdf/component::component-selected-p component)))

(defun package-inferred-system-file-dependencies (file &optional system)
  "Return the systems of the packages that the first form of FILE names. SYSTEM is the name of its own."
  (let ((form (funcl-internals::call-in-dialect (asdf/component::inferred-system-dialect system file)
                                                (lambda () (file-defpackage-form file)))))
    (unless form
      (error 'package-inferred-system-missing-package-error :system system :pathname file))
    (remove t (mapcar 'package-name-system (package-dependencies form)))))

(:at-end (in-package :asdf/component))

(defun call-in-component-dialect (component function)
  (funcl-internals::call-in-dialect (component-dialect component) function))

(defun component-selected-p (component)
  (let ((test (component-if-feature component)))
    (or (null test) (call-in-component-dialect component (lambda () (featurep test))))))
