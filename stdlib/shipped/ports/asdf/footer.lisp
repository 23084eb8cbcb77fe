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

(defun load-system-for-program (name folders)
  "Load the system NAME, which is built and whose definitions are in FOLDERS, and forget when that happened."
  (let ((asdf:*central-registry* folders))
    (asdf:load-system name))
  (dolist (name (registered-systems))
    (dolist (component (asdf/component:sub-components (registered-system name)))
      (let ((times (asdf/component:component-operation-times component)))
        (maphash (lambda (operation time) (setf (gethash operation times) (and time t))) times)))))

(defun forget-system-definitions ()
  "Keep of each system only that it is loaded, and so no name of a file."
  (dolist (name (registered-systems))
    (let ((system (registered-system name)))
      (dolist (method (funcl-mop:specializer-direct-methods (funcl-mop:intern-eql-specializer system)))
        (remove-method (funcl-mop:method-generic-function method) method))
      (register-immutable-system name :version (asdf:component-version system))
      (remhash name *registered-systems*)))
  ;; Dispatch remembers the objects of EQL specializers.
  (funcl-internals::reset-layout-caches))

(pushnew 'sysdef-shipped-system-search asdf:*system-definition-search-functions*)

;; Otherwise ASDF would replace itself with a copy that lacks the port.
(register-immutable-system "asdf" :version (asdf-version))
(register-immutable-system "uiop" :version *uiop-version*)

(setf funcl-internals::*module-providers*
      (append (remove 'module-provide-asdf funcl-internals::*module-providers*) '(module-provide-asdf)))
