;;;; The port of ASDF/FOOTER: where ASDF finds systems and modules, and how REQUIRE reaches ASDF.

(:at-end (in-package :asdf/footer))

(defun sysdef-sbcl-module-search (name)
  "Return a system for one of SBCL's modules, on which a system may depend as on another."
  (and (member name (funcl-internals::sbcl-modules) :test 'string-equal)
       (or (registered-system name) (make-instance 'asdf:require-system :name name :module (string-upcase name)))))

(defun project-file-p (name)
  "Return true if the file of that true native NAME is an action's output, or in a system's folder or its translation."
  (flet ((within-p (folder)
           (let ((truename (probe-file folder)))
             (and truename (rest (pathname-directory truename)) (string-prefix-p (native-namestring truename) name)))))
    (funcl-internals::unobserved
      (or (loop for system being the hash-values of *registered-systems*
                for folder = (and (not (gethash system *pathless-components*))
                                  (asdf:system-source-directory system))
                  thereis (and folder (or (within-p folder) (within-p (asdf:apply-output-translations folder)))))
          (asdf/plan::output-file-p name)))))

(setf funcl-internals::*project-file-test* 'project-file-p)

(pushnew 'sysdef-sbcl-module-search asdf:*system-definition-search-functions*)

;; Otherwise ASDF would replace itself with a copy that lacks the port.
(register-immutable-system "asdf" :version (asdf-version))
(register-immutable-system "uiop" :version *uiop-version*)

(setf funcl-internals::*module-provider-functions*
      (append (remove 'module-provide-asdf funcl-internals::*module-provider-functions*) '(module-provide-asdf)))
