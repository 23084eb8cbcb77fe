;;;; The port of ASDF/FOOTER: how each system is read. It is read as SBCL if it has code for that, has none for funcl,
;;;; and names nothing of SBCL's that funcl lacks, unless its port says otherwise.
;;;;
;;;; Which files a system has depends on the features. So its .asd is read as SBCL, the files that this selects are
;;;; examined, and the .asd is read again if that was wrong.

(:import-from :funcl-internals #:*build* #:*dialect* #:added-features #:build-log #:choose-dialect #:dialect-key
 #:file-findings #:find-system-port #:findings-verdict #:in-dialect #:live-findings #:make-finding #:port-digest
 #:port-edits
 #:port-reading #:subjects #:unobserved #:with-input-log)
(:import-from :asdf #:cl-source-file #:component-children #:component-name #:component-pathname #:component-system
 #:parent-component #:prepare-op #:primary-system-name #:system #:system-defsystem-depends-on #:system-depends-on
 #:system-source-file)
(:import-from :asdf/component #:component-dialect #:component-if-feature)
(:import-from :asdf/find-system #:define-op)
(:import-from :asdf/session #:*asdf-session* #:do-asdf-cache)

(:at-end (in-package :asdf/footer))

(defstruct (verdict (:copier nil) (:predicate nil))
  "How a system is read."
  ;; What FINDINGS-VERDICT makes of it, or what its port says.
  (kind nil :type symbol)
  (port nil)
  ;; The names that stand in the way of reading it as SBCL.
  (lacks '() :type list))

(defun verdict-dialect (verdict)
  (choose-dialect (eq (verdict-kind verdict) :sbcl) (verdict-port verdict)))

(defun system-table ()
  (make-hash-table :test 'eq :weakness :key :synchronized t))

(defvar *file-findings* (make-hash-table :test 'equal :synchronized t)
  "From the native name of a source to a (key . findings) for what it held last.")
(defvar *selections* (system-table) "From a system to the files and the modules that it has when it is read as SBCL.")
(defvar *last-dialects* (system-table) "From a system to the dialect that it was last found to have.")
(defvar *definition-keys* (system-table) "From a primary system to the DEFINITION-KEY with which its .asd was read.")
(defvar *printed-notes* '() "The names of the systems whose notes this image has printed, with what they said.")
(defvar *definitions* '() "A (native name . dialect) for each .asd that this thread is reading.")
(defvar *acting-on* nil "The component of this thread's innermost action.")

(defun forget-sources ()
  "Keep no name of a file. A program's systems stay as they were read."
  (setf *file-findings* (make-hash-table :test 'equal :synchronized t)
        *selections* (system-table)
        *definition-keys* (system-table)
        *printed-notes* '()))

;;; Findings

(defun call-examining (function)
  "Call FUNCTION, whose inputs are those of no action, since the dialect that comes of them is in each key."
  (if (and *build* (build-log *build*))
      (with-input-log ((build-log *build*)) (funcall function))
      (unobserved (funcall function))))

(defun source-findings (pathname port)
  (let* ((name (funcl:native-namestring (translate-logical-pathname pathname)))
         (octets (handler-case (funcl-internals::%read-file-octets pathname)
                   ((or file-error stream-error) () (return-from source-findings '()))))
         (key (list (funcl-internals::%digest octets) (and port (port-digest port))))
         (known (gethash name *file-findings*)))
    (cdr (if (equal (car known) key)
             known
             (setf (gethash name *file-findings*) (cons key (file-findings octets name port)))))))

(defun sbcl-selection (system port)
  "Return a list of the source files that SYSTEM has as SBCL, and a list of the modules that it then needs."
  (labels ((files (component)
             (when (uiop:featurep (or (component-if-feature component) '(:and)))
               (typecase component
                 (parent-component (mapcan #'files (component-children component)))
                 (cl-source-file (list (component-pathname component))))))
           (modules (dependency)
             (case (and (consp dependency) (first dependency))
               (:feature (and (uiop:featurep (second dependency)) (modules (third dependency))))
               ((:require :version) (modules (second dependency)))
               (t (and (typep dependency '(or string symbol)) (funcl-internals::sbcl-package-name-p dependency)
                       (list (string-upcase dependency)))))))
    (in-dialect ((choose-dialect t port))
      (list (remove nil (files system))
            (mapcan #'modules (append (system-depends-on system) (system-defsystem-depends-on system)))))))

(defun selection-findings (selection port)
  (destructuring-bind (files modules) selection
    (append (loop for file in files append (source-findings file port))
            (loop for module in modules
                  collect (if (member module (funcl-internals::sbcl-modules) :test 'string=)
                              (make-finding :sbcl nil '())
                              (make-finding :lack module '()))))))

(defun system-selection (system port)
  (or (gethash system *selections*) (sbcl-selection system port)))

;;; Verdicts

(defun judge (findings port)
  (let ((live (live-findings findings (added-features (choose-dialect t port)))))
    (make-verdict :kind (findings-verdict live) :port port :lacks (subjects :lack live))))

(defun judge-primary (definition selection port)
  "DEFINITION is the pathname of the .asd, or NIL."
  (if (and port (port-reading port))
      (make-verdict :kind (port-reading port) :port port)
      (judge (append (and definition (source-findings definition port)) (selection-findings selection port)) port)))

(defun judge-secondary (primary selection)
  "It follows the verdict on its PRIMARY system, unless it lacks a name itself or that has no code for any Lisp."
  (let ((port (verdict-port primary)))
    (or (and (member (verdict-kind primary) '(:sbcl nil))
             (let ((own (judge (selection-findings selection port) port)))
               (and (verdict-kind own) own)))
        (make-verdict :kind (verdict-kind primary) :port port))))

(defun system-verdict (system)
  (do-asdf-cache `(system-verdict ,system)
    (call-examining
     (lambda ()
       (let ((primary (asdf/plan::primary-system system))
             (definition (slot-value system 'asdf/system::source-file)))
         (if (eq primary system)
             (let ((port (find-system-port (primary-system-name system))))
               (judge-primary definition (system-selection system port) port))
             (let ((verdict (system-verdict primary)))
               (judge-secondary verdict (system-selection system (verdict-port verdict))))))))))

(defun definition-name (system)
  (let ((definition (slot-value system 'asdf/system::source-file)))
    (and definition (funcl:native-namestring (translate-logical-pathname definition)))))

(defun component-dialect (component)
  (let* ((system (component-system component))
         (reading (and *definitions* (assoc (definition-name system) *definitions* :test 'equal))))
    (cond (reading (cdr reading))
          ((and asdf/system-registry:*immutable-systems*
                (gethash (component-name system) asdf/system-registry:*immutable-systems*))
           (values (gethash system *last-dialects*)))
          (t (setf (gethash system *last-dialects*) (verdict-dialect (system-verdict system)))))))

(defun asdf/component::inferred-system-dialect (name file)
  "Return the dialect that the system NAME will have, once it has been made of the one FILE."
  (let ((primary (registered-system (primary-system-name name))))
    (and primary
         (call-examining (lambda ()
                           (verdict-dialect (judge-secondary (system-verdict primary) (list (list file) '()))))))))

(defun first-time-p (&rest note)
  (and (not (member note *printed-notes* :test 'equal)) (push note *printed-notes*)))

(defun note-lacks (name verdict)
  (when (and (eq (verdict-kind verdict) :lacking) (first-time-p name (verdict-lacks verdict)))
    (funcl-internals::print-note "the system ~A is read as a Lisp that it does not know, and may do less than in ~
                                  SBCL, because funcl lacks ~{~A~^, ~}"
                                 name (verdict-lacks verdict))))

;;; Reading a .asd

(defun defined-systems (primary)
  "Return the systems that the .asd of PRIMARY has defined when it was last read."
  (loop with name = (definition-name primary)
        for system being the hash-values of *registered-systems*
        when (and (gethash system *selections*) (equal (definition-name system) name))
          collect system))

(defun definition-key (primary)
  (sort (loop for system in (defined-systems primary)
              collect (cons (component-name system) (dialect-key (component-dialect system))))
        'string< :key 'first))

(defun read-definition (operation primary dialect verdict)
  "A .asd may refuse a Lisp that it does not know, and then the note says why funcl is one."
  (let ((*definitions* (acons (definition-name primary) dialect *definitions*)))
    (handler-bind ((error (lambda (condition)
                            (declare (ignore condition))
                            (note-lacks (component-name primary) verdict))))
      (in-dialect (dialect)
        (asdf:perform operation primary)))))

(defun dialect-with-exceptions (dialect names)
  "Return a dialect in which the DEFSYSTEM form of each of NAMES is read as its system is. The others have DIALECT."
  (flet ((prepare (source)
           (funcl-internals::map-lists
            (lambda (item)
              (let ((entry (and (funcl-internals::headed-by-p item "DEFSYSTEM")
                                (assoc (funcl-internals::item-name (second (funcl-internals::list-items item))) names
                                       :test 'equalp))))
                (when entry
                  (funcl-internals::add-source-editor source (funcl-internals::group-start item)
                                                      (lambda (read) (in-dialect ((cdr entry)) (funcall read)))))))
            (funcl-internals::outline (funcl-internals::source-text-string source)))))
    (funcl-internals::make-dialect (added-features dialect) (and dialect (funcl-internals::dialect-port dialect))
                                   (and names #'prepare))))

(defun define-systems (operation primary)
  "Read the .asd of PRIMARY, as often as it takes to read it rightly."
  (let* ((definition (system-source-file primary))
         (name (definition-name primary))
         (port (call-examining (lambda () (find-system-port (primary-system-name primary)))))
         (first (call-examining (lambda () (judge-primary definition '(() ()) port))))
         (sbcl-p (member (verdict-kind first) '(:sbcl nil)))
         (features (copy-list *features*)))
    ;; If it has no code for any Lisp, it reads alike as each.
    (read-definition operation primary (verdict-dialect first) first)
    (let ((systems (loop for system being the hash-values of *registered-systems*
                         when (equal (definition-name system) name)
                           collect system)))
      (dolist (system systems)
        (setf (gethash system *selections*) (sbcl-selection system port))
        (asdf/session:unset-asdf-cache-entry `(system-verdict ,system)))
      (let* ((defined (or (registered-system (component-name primary)) primary))
             (verdict (system-verdict defined))
             (dialect (component-dialect defined))
             (exceptions (loop for system in systems
                               unless (equal (dialect-key (component-dialect system)) (dialect-key dialect))
                                 collect (cons (component-name system) (component-dialect system)))))
        (when (and sbcl-p (verdict-kind first)
                   (or exceptions (not (equal (dialect-key dialect) (dialect-key (verdict-dialect first))))))
          (setf *features* (remove-if (lambda (feature)
                                        (and (not (member feature features))
                                             (not (member feature asdf/plan::*library-features*))))
                                      *features*))
          (dolist (system systems)
            (unless (eq system primary)
              (asdf/session:unset-asdf-cache-entry `(asdf:find-system ,(component-name system)))))
          (read-definition operation primary (dialect-with-exceptions dialect exceptions) verdict))))
    (setf (gethash primary *definition-keys*) (definition-key primary))))

;;; Acting

(defun print-notes (system)
  "Say, once, what funcl may do less of in SYSTEM than SBCL does."
  (let* ((verdict (system-verdict system))
         (port (verdict-port verdict)))
    (note-lacks (component-name system) verdict)
    (when (and port (port-edits port) (eq system (asdf/plan::primary-system system))
               (first-time-p (component-name system) (port-digest port)))
      (let ((findings (call-examining
                       (lambda ()
                         (append (source-findings (system-source-file system) port)
                                 (loop for other in (adjoin system (defined-systems system))
                                       append (selection-findings (system-selection other port) port))
                                 (and (typep system 'asdf:package-inferred-system)
                                      (loop for file in (directory (merge-pathnames "**/*.lisp"
                                                                                    (component-pathname system)))
                                            append (source-findings file port))))))))
        (funcl-internals::note-missing-targets
         port (set-difference (port-edits port) (subjects :edit findings)))))))

(defun asdf/component::call-acting (operation component function)
  "Call FUNCTION, which does an action, in the dialect of COMPONENT. That of a .asd is yet to be found."
  (let ((*acting-on* component))
    (when (and (typep operation 'prepare-op) (typep component 'system) (not (asdf/plan::replaying-p))
               (slot-value component 'asdf/system::source-file))
      (print-notes component))
    (in-dialect ((and (not (typep operation 'define-op)) (component-dialect component)))
      (funcall function))))

(defun asdf/component::perform-in-dialect (operation component)
  (if (and (typep operation 'define-op) (system-source-file component))
      (define-systems operation component)
      (asdf:perform operation component)))

(progn
  (defmethod asdf:component-depends-on :around (operation component)
    (declare (ignorable operation))
    (if (and (typep component 'asdf:component) (not (typep operation 'define-op)))
        (in-dialect ((component-dialect component)) (call-next-method))
        (call-next-method)))

  (defmethod asdf/find-component:resolve-dependency-combination :around
      (component (combinator (eql :feature)) arguments)
    (if component
        (and (in-dialect ((component-dialect component)) (uiop:featurep (first arguments)))
             (asdf/find-component:resolve-dependency-spec component (second arguments)))
        (call-next-method)))

  ;; A change to a source or a port can change how the .asd is to be read. Only an operation pays for looking.
  (defmethod asdf:operation-done-p :around ((operation define-op) (system system))
    (and (call-next-method)
         (multiple-value-bind (key found-p) (gethash system *definition-keys*)
           (or (not found-p)
               (not (and *asdf-session* (asdf/session:asdf-upgraded-p (asdf/session:toplevel-asdf-session))))
               (assoc (definition-name system) *definitions* :test 'equal)
               (equal key (definition-key system)))))))

;;; Files that are loaded or compiled by themselves

(defun file-dialect (pathname)
  "Return the dialect of the system that has the file PATHNAME, and whether there is one."
  (labels ((same-file-p (other)
             (and other (equal (pathname-name other) (pathname-name pathname))
                  (or (uiop:pathname-equal other pathname)
                      (unobserved (let ((truename (probe-file other)))
                                    (and truename (equal truename (probe-file pathname))))))))
           (holds-p (component)
             (if (typep component 'parent-component)
                 (or (and (typep component 'system) (same-file-p (slot-value component 'asdf/system::source-file)))
                     (some #'holds-p (component-children component)))
                 (same-file-p (component-pathname component)))))
    (if (and *acting-on* (holds-p *acting-on*))
        (values *dialect* t)
        (loop for system being the hash-values of *registered-systems*
              when (and (not (nth-value 1 (gethash system *pathless-components*))) (holds-p system))
                return (values (component-dialect system) t)))))

(setf funcl-internals::*file-dialect-finder* 'file-dialect)
