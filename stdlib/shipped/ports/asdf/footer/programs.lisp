;;;; The port of ASDF/FOOTER: how a program that holds ASDF loads its system, and forgets where it was built.

(:import-from :asdf #:*central-registry* #:*system-definition-search-functions* #:apply-output-translations
 #:cl-source-file #:component-loaded-p #:component-name #:component-pathname #:component-version #:primary-system-name
 #:required-components #:system #:system-definition-pathname #:system-relative-pathname #:system-source-directory
 #:system-source-file #:test-op #:test-system)
(:import-from :asdf/component #:component-operation-times #:sub-components)

(:at-end (in-package :asdf/footer))

(defun call-translating-outputs (function)
  "Call FUNCTION while the actions make their files in the folder of the build."
  (let* ((folder (funcl-internals::build-file funcl-internals::*build* "files/"))
         (translations `(((,(uiop:wilden folder) t) (t ,(uiop:wilden folder)))))
         (asdf/output-translations::*output-translations* translations)
         ;; This holds even after a system has configured the translations anew.
         (uiop:*output-translation-function* (lambda (pathname)
                                               (let ((asdf/output-translations::*output-translations* translations))
                                                 (apply-output-translations pathname)))))
    (funcall function)))

(defun load-system-for-program (name folders build-folder home encoding)
  "Load the system NAME, which is built in BUILD-FOLDER and whose definitions are in FOLDERS."
  (let ((*central-registry* folders)
        (funcl-internals::*build* (funcl-internals::make-build :folder build-folder :home home))
        (funcl-internals::*source-external-format* encoding))
    (call-translating-outputs (lambda () (load-system name))))
  (setf asdf/plan::*action-records* (make-hash-table :test 'eq :weakness :key :synchronized t)
        asdf/session::*file-versions* (make-hash-table :test 'equal :synchronized t)
        asdf/session::*latest-stamp* 0)
  (forget-sources)
  (dolist (name (registered-systems))
    (dolist (component (sub-components (registered-system name)))
      (let ((times (component-operation-times component)))
        (maphash (lambda (operation time) (setf (gethash operation times) (and time t))) times)))))

(defun forget-system (system)
  "Keep of SYSTEM at most that it is loaded."
  (let ((name (component-name system)))
    (dolist (component (sub-components system))
      (dolist (method (funcl-mop:specializer-direct-methods (funcl-mop:intern-eql-specializer component)))
        (remove-method (funcl-mop:method-generic-function method) method)))
    (when (component-loaded-p system)
      (register-immutable-system name :version (component-version system)))
    (remhash name *registered-systems*)))

(defun forget-systems (systems)
  (mapc 'forget-system systems)
  ;; Dispatch remembers the objects of EQL specializers.
  (funcl-internals::reset-layout-caches))

(defun forget-system-definitions ()
  (forget-systems (mapcar 'registered-system (registered-systems))))

;;; A program that names ASDF keeps the definitions, but only those paths that its functions ask for.

(defvar *pathless-components* (make-hash-table :test 'eq)
  "From each component whose path is forgotten to that path, relative to its .asd file, or to NIL if it is elsewhere.")

(defun find-definition-again (component)
  (let* ((name (primary-system-name component))
         (*central-registry* (append *central-registry* (list (uiop:getcwd))))
         (found (some (lambda (search) (funcall search name)) *system-definition-search-functions*)))
    (if (and (typep found '(or pathname string)) (gethash component *pathless-components*))
        (truename found)
        (error "This program does not hold the path of ~A, and cannot find it. Take the path in a top-level form, or ~
                name the folder of ~A.asd in CL_SOURCE_REGISTRY."
               component name))))

(progn
  (defmethod component-pathname :around (component)
    (if (nth-value 1 (gethash component *pathless-components*))
        (uiop:merge-pathnames* (gethash component *pathless-components*)
                               (uiop:pathname-directory-pathname (find-definition-again component)))
        (call-next-method)))

  ;; ASDF asks this even of what is loaded for good.
  (defmethod asdf:output-files :around (operation (component asdf:component))
    (declare (ignorable operation))
    (if (nth-value 1 (gethash component *pathless-components*))
        (values '() t)
        (call-next-method)))

  (defmethod system-source-file :around (system)
    (if (nth-value 1 (gethash system *pathless-components*))
        (find-definition-again system)
        (call-next-method))))

(defun forget-paths (systems)
  (loop for (component . path)
          in (loop for system in systems
                   for folder = (system-source-directory (asdf/plan::primary-system system))
                   nconc (loop for component in (sub-components system)
                               when folder
                                 collect (cons component (or (uiop:subpathp (component-pathname component) folder)
                                                             (and (eq component system) #p"")))))
        do (setf (gethash component *pathless-components*) path
                 (asdf/component::%additional-input-files component) '())
           (slot-makunbound component 'asdf/component:absolute-pathname)
           (slot-makunbound component 'asdf/component:relative-pathname))
  (dolist (system systems)
    (setf (system-source-file system) nil)
    (register-immutable-system (component-name system))))

(defun path-asking-systems (systems)
  "Return the primary names of those of SYSTEMS whose functions ask ASDF for a path, and of those that they need."
  (funcl:gc :full t)
  (let* ((operators '(system-relative-pathname system-source-directory system-source-file system-definition-pathname
                      component-pathname test-system test-op))
         (files (funcl-internals::%files-naming
                 (append operators
                         (remove nil (mapcar (lambda (name) (find-symbol (string name) :keyword)) operators))))))
    (loop for system in systems
          when (some (lambda (file) (member (file-namestring (component-pathname file)) files :test 'string=))
                     (sub-components system :type 'cl-source-file))
            append (mapcar 'primary-system-name
                           (cons system (required-components system :other-systems t :keep-component 'system))))))

(defun forget-unused-paths ()
  (let* ((systems (mapcar 'registered-system (registered-systems)))
         (asking (path-asking-systems (remove-if-not 'component-loaded-p systems)))
         (others (remove-if (lambda (name) (member name asking :test 'string=)) systems :key 'primary-system-name))
         (unused (remove-if 'component-loaded-p others)))
    (forget-paths (remove-if-not 'component-loaded-p others))
    (forget-systems unused)))
