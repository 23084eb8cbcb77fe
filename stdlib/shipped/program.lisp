;;;; What funclc --system loads after ASDF: it builds a system, and says how a fresh heap gets the same definitions.
;;;;
;;;; Loading most systems is no more than loading their objects, and then the program is made of these alone. The
;;;; program holds ASDF only if the system adds to ASDF's actions, or names a package that ASDF or a .asd file made.

(defpackage "FUNCL-PROGRAM"
  (:use "COMMON-LISP"))

(in-package "FUNCL-PROGRAM")

(defparameter *standard-methods* (funcl-mop:generic-function-methods #'asdf:perform))

(defvar *acting* nil "True within an action.")
(defvar *objects* '() "A (pathname . features) for each object that has been loaded, latest first.")
(defvar *needs-asdf* nil "True once an action has done something other than compile, or load an object.")
(defvar *libraries* '() "The native names of the project's shared libraries that have been opened.")
(defvar *files* '() "The source files of the build, while its progress is shown.")
(defvar *own-systems* '() "Under --deny-warnings, the names of the systems whose warnings count.")

(defun standard-action-p (operation component)
  (and (typep operation '(or asdf:load-op asdf:prepare-op))
       (not (typep component '(or asdf:require-system asdf:compiled-file)))
       (subsetp (compute-applicable-methods #'asdf:perform (list operation component)) *standard-methods*)))

(defun show-progress (file)
  "Leave the cursor at the start of the line, so that the next line takes its place."
  (let ((position (position file *files*)))
    (when position
      (format *error-output* "~C[K[~D/~D] ~{~A~^/~}~C"
              #\Escape (1+ position) (length *files*) (asdf:component-find-path file) #\Return)
      (finish-output *error-output*))))

(defmethod asdf:perform-with-restarts :around ((operation asdf:operation) (component asdf:component))
  (cond ((typep operation 'asdf:compile-op) (show-progress component))
        ((typep operation 'asdf:define-op))
        ((and (not (typep operation 'asdf:load-op)) (asdf:output-files operation component)))
        ((or (eq *acting* :loading) (not (standard-action-p operation component))) (setf *needs-asdf* t))
        ((and (typep operation 'asdf:load-op) (typep component 'asdf:cl-source-file))
         (push (cons (first (asdf:input-files operation component))
                     (funcl-internals::added-features (asdf/component::component-dialect component)))
               *objects*)))
  (let ((*acting* (if (typep operation 'asdf:load-op) :loading *acting*))
        (warnings funcl-internals::*warning-count*))
    (multiple-value-prog1 (call-next-method)
      (unless (member (asdf:component-name (asdf:component-system component)) *own-systems* :test #'string=)
        (setf funcl-internals::*warning-count* warnings)))))

(defun own-systems (system files)
  "Return the names of SYSTEM and of those of its secondary systems that have some of FILES."
  (remove-duplicates (loop for file in files
                           when (string= (asdf:primary-system-name file) (asdf:primary-system-name system))
                             collect (asdf:component-name (asdf:component-system file)))
                     :test #'string=))

(defun changed-file-p (file)
  "Return true if FILE has to be compiled for what it reads itself, whatever has been loaded before it."
  (uiop:if-let (outputs (asdf/plan::output-names (asdf:make-operation 'asdf:compile-op) file))
    (let ((record (funcl-internals::read-record (asdf/plan::record-pathname outputs))))
      (not (and record
                (funcl-internals::inputs-hold-p (remove :feature (funcl-internals::record-inputs record) :key #'first))
                (funcl-internals::inputs-hold-p (funcl-internals::record-outputs record)))))))

(defun changed-systems (files)
  "Return the names of the systems that must compile some of FILES. They compile all, since compiling one file may
leave something for the next that loading it does not."
  (let ((names '()))
    (dolist (file files names)
      (let ((system (asdf:component-system file)))
        (when (and (not (member (asdf:component-name system) names :test #'string=))
                   (not (asdf:component-loaded-p system))
                   (changed-file-p file))
          (push (asdf:component-name system) names))))))

(defun build-system (system files)
  "Load SYSTEM, whose source FILES are in the order of the build."
  (let ((*files* (and (interactive-stream-p funcl-internals::*stderr*) files))
        (*own-systems* (and funcl-internals::*denying-warnings* (own-systems system files))))
    (setf *objects* '()
          *needs-asdf* nil)
    (dolist (name (append *own-systems* (changed-systems files)))
      (push name (funcl-internals::build-renewed-systems funcl-internals::*build*)))
    (unwind-protect (asdf:load-system system)
      (when *files*
        (format *error-output* "~C[K" #\Escape)))))

(defun named-packages (objects)
  (loop for (object) in objects
        append (mapcar #'find-package (funcl-internals::%object-packages (funcl-internals::%read-file-octets object)
                                                                         (funcl:native-namestring object)))))

(defun package-family (package)
  (first (uiop:split-string (package-name package) :separator "/")))

(defun entry-form (system)
  "Return a form that gives the program the entry point of SYSTEM, unless the linker has given it one."
  (let ((entry (asdf/system:component-entry-point system)))
    `(unless funcl-internals::*entry*
       ,(if entry
            `(setf funcl-internals::*entry*
                   ',(if (stringp entry) (uiop:safe-read-from-string entry :package :cl-user) entry))
            `(error "The system ~A has no :ENTRY-POINT; name a function with --entry."
                    ,(asdf:component-name system))))))

(defun definition-folders ()
  (loop for name in (asdf:registered-systems)
        when (asdf:system-source-directory (asdf:registered-system name))
          collect it))

(defun begin-build (name)
  "Start the history with what --load has read, and find the folder to which --encoding applies."
  (let* ((build funcl-internals::*build*)
         (log (funcl-internals::build-log build)))
    (asdf/footer::search-working-directory)
    (setf (funcl-internals::build-history build)
          (funcl-internals::data-digest (remove :truename (funcl-internals::logged-inputs log) :key #'first)))
    (unless (eq funcl-internals::*source-external-format* :default)
      (uiop:if-let (definition (nth-value 2 (asdf:locate-system (asdf:primary-system-name name))))
        (setf (funcl-internals::build-home build)
              (funcl:native-namestring (uiop:pathname-directory-pathname definition)))))))

(defun forms-with-asdf (name names-asdf-p)
  (let ((build funcl-internals::*build*))
    `((asdf/footer::load-system-for-program ,name ',(definition-folders) ,(funcl-internals::build-folder build)
                                               ,(funcl-internals::build-home build)
                                               ,funcl-internals::*source-external-format*)
      ,(if names-asdf-p
           '(asdf/footer::forget-unused-paths)
           '(asdf/footer::forget-system-definitions)))))

(defun forms-without-asdf ()
  (let ((loads (loop for (object . features) in (reverse *objects*)
                     collect `(funcl-internals::load-with-features ,object ',features))))
    (if *libraries*
        `((setf funcl-internals::*project-file-test* (lambda (name) (member name ',*libraries* :test #'string=)))
          ,@loads
          (setf funcl-internals::*project-file-test* nil))
        loads)))

(defun note-project-file (name)
  (and (asdf/footer::project-file-p name) (pushnew name *libraries* :test #'string=)))

(defun features-form (features)
  `(setf *features* (append (remove-if (lambda (feature) (member feature *features*)) ',features) *features*)))

(defun forms-of-system (name library-packages library-features)
  (let* ((features (remove-if (lambda (feature) (member feature library-features)) *features*))
         (system (asdf:find-system name))
         (files (remove-if-not (lambda (component) (typep component 'asdf:cl-source-file))
                               (asdf:required-components system :other-systems t :keep-operation 'asdf:load-op)))
         (definition-features (remove-if (lambda (feature) (member feature library-features)) *features*))
         (build-packages (set-difference (list-all-packages) library-packages)))
    (build-system system files)
    (let ((needed (mapcar #'package-family (intersection build-packages (named-packages *objects*)))))
      `(,@(if (or *needs-asdf* (find "UIOP" needed :test #'string/=))
              `((require :asdf)
                ,(features-form (remove-if-not #'keywordp features))
                ,@(forms-with-asdf name (find "ASDF" needed :test #'string=)))
              `(,@(and needed '((require :uiop)))
                ,(features-form definition-features)
                ,@(forms-without-asdf)))
        ,(entry-form system)
        ,@(and (or *needs-asdf* needed) '((uiop/image::prepare-program)))))))

(defun program-forms (name prepare library-packages)
  "Call PREPARE, build the system NAME, and return the forms that load it where there are only LIBRARY-PACKAGES."
  (let ((library-features (copy-list *features*))
        (funcl-internals::*project-file-test* 'note-project-file))
    (asdf/footer::call-translating-outputs prepare)
    (begin-build name)
    (asdf/footer::call-translating-outputs (lambda () (forms-of-system name library-packages library-features)))))
