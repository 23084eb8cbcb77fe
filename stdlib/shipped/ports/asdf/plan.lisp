;;;; The port of ASDF/PLAN: contents decide whether an action must make its files again, and times do not.
;;;;
;;;; Each such action is planned once in an image, since its key is known only when all that it needs is loaded. It is
;;;; then performed, unless the cache has a record with that key whose inputs and outputs still hold.

(:import-from :funcl-internals #:*build* #:add-inputs #:build-file #:build-history #:build-home #:build-log
 #:build-name #:build-renewed-systems #:cache-pathname #:call-with-output-lock #:data-digest #:feature-name
 #:file-input #:input-log-effects #:input-value #:inputs-hold-p #:logged-inputs #:make-input-log #:make-record
 #:read-program-file #:read-record #:record-added #:record-holds-p #:record-inputs #:record-key #:record-outputs
 #:record-removed #:replaceable-file-p #:unobserved #:with-input-log #:write-record)

(:at-end (in-package :asdf/plan))

(defvar *action-records* (make-hash-table :test 'eq :weakness :key :synchronized t)
  "From each component to a property list of operations, and the records of how they went in this image.")

(defvar *library-features* '() "The features that actions have added.")

(defun action-record (operation component)
  (getf (gethash component *action-records*) operation))

(defun replaying-p ()
  "Return true in a program that is being preloaded, whose build has made all the files."
  (and *build* (not (build-log *build*))))

(defun output-names (operation component)
  (mapcar 'native-namestring (remove nil (output-files operation component))))

(defun record-pathname (outputs)
  (let ((name (strcat "records/" (data-digest outputs))))
    (if *build* (build-file *build* name) (cache-pathname name))))

(defun files-current-p (operation component)
  "Return true if this image has made or checked the files of an action, and nothing has changed since."
  (if-let (record (action-record operation component))
    (or (replaying-p) (inputs-hold-p (append (record-inputs record) (record-outputs record)) :file))))

(defun output-file-p (name)
  "Return true if an action of this image has made the file whose true native name is NAME."
  (loop for records being the hash-values of *action-records*
          thereis (loop for (nil record) on records by 'cddr
                          thereis (loop for (nil output) in (record-outputs record)
                                          thereis (equal (input-value :truename output) name)))))

;;; Keys

(defun record-digest (record)
  "Return what stands for RECORD in the keys of later actions. The names of temporary files are no part of it."
  (and record
       (data-digest (list (record-key record)
                          (remove :truename (record-inputs record) :key 'first)
                          (record-outputs record)))))

(defun declared-inputs (operation component)
  "Another program may read the static files of the system unseen, so all but the Lisp compiler depend on them."
  (mapcar (lambda (file) (file-input (native-namestring file)))
          (append (remove nil (input-files operation component))
                  (and (output-files operation component)
                       (not (and (typep operation 'compile-op) (typep component 'cl-source-file)))
                       (mapcar 'component-pathname (sub-components (component-system component) :type 'static-file))))))

(defun compiler-settings ()
  "Outside a build, the features that other libraries happen to have added count only where a file tests them."
  (list (sort (mapcar 'feature-name
                      (if *build* *features* (set-difference *features* *library-features*)))
              'string<)
        funcl-internals::*policy* funcl-internals::*policy-limits*
        *read-base* *read-default-float-format* (readtable-case *readtable*)
        (funcl-internals::dialect-key funcl-internals::*dialect*)
        (and *build* (list (build-history *build*) funcl-internals::*source-external-format*))))

(defun action-key (operation component inputs settings)
  (data-digest (list (build-name) (type-of operation) (component-find-path component)
                     (component-version component) inputs settings
                     (loop for (other . subject) in (direct-dependencies operation component)
                           collect (record-digest (action-record other subject))))))

;;; Performing

(defun perform-observed (operation component)
  "Perform an action. Return what it has read, and its other effects."
  (let ((log (make-input-log)))
    (if (or (replaying-p) (and (typep operation 'test-op) (not *build*)))
        (unobserved (asdf/component::perform-in-dialect operation component))
        (with-input-log (log) (asdf/component::perform-in-dialect operation component)))
    (values (logged-inputs log) (input-log-effects log))))

(defun note-effects (effects)
  (when (and *build* effects)
    (setf (input-log-effects (build-log *build*)) (union effects (input-log-effects (build-log *build*))))))

(defun perform-in-image (operation component)
  "Perform an action that makes no files, and return its record."
  (multiple-value-bind (inputs effects) (perform-observed operation component)
    (note-effects effects)
    ;; What the program has printed may reach the files that follow.
    (when (and *build* (member :program effects))
      (push (component-name (component-system component)) (build-renewed-systems *build*)))
    (if (replaying-p)
        (make-record)
        (let ((declared (declared-inputs operation component)))
          (make-record :key (action-key operation component declared nil)
                       :inputs (append declared (if (typep operation 'test-op) '() inputs)))))))

(defun installed-outputs-p (operation component)
  "Return true if the files of an action came with a library and cannot be made again. Only their dates tell."
  (let ((outputs (remove nil (output-files operation component))))
    (and (notany 'replaceable-file-p outputs)
         (timestamp<= (timestamps-latest (mapcar 'safe-file-write-date (input-files operation component)))
                      (timestamps-earliest (mapcar 'safe-file-write-date outputs))))))

(defun make-files (operation component key declared outputs)
  "Perform an action that makes OUTPUTS. Return its record, and whether that says all that they depend on."
  (let ((before (copy-list *features*)))
    (multiple-value-bind (inputs effects)
        (if (unobserved (installed-outputs-p operation component))
            (progn (mark-operation-done operation component) (values '() '()))
            (perform-observed operation component))
      ;; Only the first call of a C function is noted, and a later one may come as the system is loaded.
      (note-effects (intersection effects '(:foreign)))
      (flet ((keywords (features others)
               (remove-if (lambda (feature) (or (not (keywordp feature)) (member feature others))) features)))
        (values (make-record :key key
                             :inputs (append declared
                                             (remove-if (lambda (input) (member (second input) outputs :test 'equal))
                                                        inputs))
                             :outputs (mapcar 'file-input outputs)
                             :added (keywords *features* before)
                             :removed (keywords before *features*))
                ;; ASDF knows what a C compiler reads, but not what a macro asks of a program.
                (not (and (member :program effects) (typep operation 'compile-op)
                          (typep component 'cl-source-file))))))))

(defun reuse-files (operation component record)
  (setf *features* (append (remove-if (lambda (feature) (member feature *features*)) (record-added record))
                           (remove-if (lambda (feature) (member feature (record-removed record))) *features*)))
  (mark-operation-done operation component)
  record)

(defun must-perform-p (operation component)
  (or (not (operation-done-p operation component))
      (and *asdf-session* (forcing *asdf-session*) (action-forced-p (forcing *asdf-session*) operation component))
      (and *build* (typep operation 'compile-op)
           (member (component-name (component-system component)) (build-renewed-systems *build*) :test 'string=))))

(defun make-or-reuse-files (operation component outputs)
  "Return the record of an action that makes OUTPUTS, which are then as it says."
  (let* ((file (record-pathname outputs))
         (old (read-record file)))
    (if (replaying-p)
        (reuse-files operation component (or old (make-record)))
        (let* ((declared (declared-inputs operation component))
               (key (action-key operation component declared (compiler-settings))))
          (if (and (record-holds-p old key) (not (must-perform-p operation component)))
              (reuse-files operation component old)
              (multiple-value-bind (record complete-p) (make-files operation component key declared outputs)
                (unless complete-p
                  (note-effects '(:program)))
                (write-record file (and complete-p (every 'third (record-outputs record)) record))
                record))))))

(defun perform-unless-recorded (operation component)
  (let* ((outputs (output-names operation component))
         (features (copy-list *features*))
         (*default-encoding* (cond ((not (and *build* (build-home *build*))) *default-encoding*)
                                   ((equal (native-namestring (system-source-directory (primary-system component)))
                                           (build-home *build*))
                                    :default)
                                   (t :utf-8)))
         (record (if outputs
                     (call-with-output-lock
                      (first outputs)
                      (lambda ()
                        (asdf/session::call-renewing-stamps
                         (remove nil (output-files operation component))
                         (lambda () (make-or-reuse-files operation component outputs)))))
                     (perform-in-image operation component))))
    (setf (getf (gethash component *action-records*) operation) record
          *library-features* (union (set-difference *features* features) *library-features*))
    (when (and *build* (build-log *build*))
      (add-inputs (append (record-inputs record) (record-outputs record)) (build-log *build*))
      (setf (build-history *build*) (data-digest (list (build-history *build*) (record-digest record)))))))

(defun primary-system (component)
  (or (asdf/system-registry:registered-system (primary-system-name component)) (component-system component)))

(defun asdf/lisp-action::read-checked-object (object component)
  "Return the octets and the truename of OBJECT. Compile COMPONENT again if another process has put its own there."
  (let ((compile (make-operation 'compile-op)))
    (call-with-output-lock (native-namestring object)
                           (lambda ()
                             (if-let (record (and (not *build*) (action-record compile component)))
                               (unless (inputs-hold-p (record-outputs record))
                                 (perform-with-restarts compile component)))
                             (values (read-program-file object) (truename object))))))

(defun compiles-generated-source-p (operation component)
  "Such a source may hold the path of the cache, on which the positions of its forms and its hash would depend."
  (and (typep operation 'compile-op)
       (typep component 'source-file)
       (not (member (component-pathname component) (input-files operation component) :test #'equal))))

;; These add to ASDF's own methods, where a DEFMETHOD at the top level would take the place of the first.
(progn
  (defmethod perform-with-restarts (operation component)
    (let ((funcl-internals::*describing-code* (not (compiles-generated-source-p operation component))))
      (asdf/component::call-acting operation component (lambda () (perform-unless-recorded operation component)))))

  (defmethod compute-action-stamp :around (plan operation component &key just-done)
    (declare (ignorable plan))
    (if (or just-done (not (output-names operation component)) (files-current-p operation component))
        (call-next-method)
        (values nil nil))))
