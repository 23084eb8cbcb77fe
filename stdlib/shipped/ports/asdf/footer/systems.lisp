;;;; The port of ASDF/FOOTER: how ASDF finds the systems that ship with funcl, and how REQUIRE reaches ASDF.

(defun sysdef-shipped-system-search (name)
  "Return the pathname of funcl's own definition of the system NAME, if it has one."
  (let* ((primary (asdf:primary-system-name name))
         (folder (format nil "systems/~A/" primary)))
    (when (funcl-internals::unpack-shipped-folder folder)
      (funcl-internals::cache-pathname (format nil "~A~A.asd" folder primary)))))

(defun funcl-asdf:installed-system-directory (name &optional (error-p t))
  "Return the folder of the definition of the system NAME that ASDF would find if funcl had none of its own."
  (let ((found (some (lambda (search) (funcall search (coerce-name name)))
                     (remove 'sysdef-shipped-system-search asdf:*system-definition-search-functions*))))
    (cond ((typep found '(or pathname string)) (pathname-directory-pathname (truename found)))
          (error-p (error 'asdf:missing-component :requires name)))))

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

(pushnew 'sysdef-shipped-system-search asdf:*system-definition-search-functions*)

;; Otherwise ASDF would replace itself with a copy that lacks the port.
(register-immutable-system "asdf" :version (asdf-version))
(register-immutable-system "uiop" :version *uiop-version*)

(setf funcl-internals::*module-providers*
      (append (remove 'module-provide-asdf funcl-internals::*module-providers*) '(module-provide-asdf)))
