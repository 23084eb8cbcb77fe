;;;; Dialects: how a source is read. One is some features, which hold only meanwhile and in one thread, and a port.

(in-package "FUNCL-INTERNALS")

(defstruct (dialect (:constructor make-dialect (features port &optional preparer)) (:copier nil) (:predicate nil))
  (features '() :type list :read-only t)
  (port nil :type (or null port) :read-only t)
  ;; A function that may give a source text more editors.
  (preparer nil :type (or null function) :read-only t))

(declaim (type (or null dialect) *dialect* *lone-file-dialect*))

(defvar *dialect* nil "The dialect in force, or NIL for plain funcl.")

(defvar *lone-file-dialect* nil "The dialect of the files that belong to no system. The option --as-sbcl sets it.")

(defvar *file-dialect-finder* nil
  "Once ASDF is loaded, a function of a pathname. It returns the dialect of the file's system, and whether it has one.")

(defun sbcl-features ()
  '(:sbcl :sb-thread :sb-unicode))

(defun sbcl-user-packages ()
  "Return the names of the package of users, and of those that it uses in SBCL."
  '("COMMON-LISP-USER" "SB-ALIEN" "SB-DEBUG" "SB-EXT" "SB-GRAY"))

(defun choose-dialect (sbcl-p port)
  (and (or sbcl-p port) (make-dialect (append (and sbcl-p (sbcl-features)) (and port (port-features port))) port)))

(defun added-features (dialect)
  (and dialect (dialect-features dialect)))

(defun dialect-key (dialect)
  "Return data that is EQUAL for dialects that read alike."
  (and dialect (list (dialect-features dialect) (and (dialect-port dialect) (port-digest (dialect-port dialect))))))

(defun call-with-features (added hidden function)
  "Call FUNCTION with the features ADDED and without the features HIDDEN. What it does to the others outlives it."
  (declare (type list added hidden) (type function function))
  (flet ((without (features others)
           (remove-if (lambda (feature) (member feature others)) features)))
    (let* ((before (append added (without *features* (append added hidden))))
           (after before))
      (unwind-protect (let ((*features* (copy-list before)))
                        (unwind-protect (funcall function)
                          (setf after *features*)))
        (let ((gained (without after (append before *features*)))
              (lost (without before (append after added))))
          (when (or gained lost)
            (setf *features* (append gained (without *features* lost)))))))))

(defun call-in-dialect (dialect function)
  (declare (type (or null dialect) dialect) (type function function))
  (let ((outer (added-features *dialect*))
        (*borrowed-packages* (and (member :sbcl (added-features dialect))
                                  (mapcar #'%find-package (sbcl-user-packages))))
        (*dialect* dialect))
    (if (equal outer (added-features dialect))
        (funcall function)
        (call-with-features (added-features dialect) outer function))))

(defmacro in-dialect ((dialect) &body body)
  `(call-in-dialect ,dialect (lambda () ,@body)))

(defun call-with-port (name function)
  "Call FUNCTION, in which the files that belong to no system are read through the port NAME."
  (let ((port (or (find-port name) (error "There is no port named ~A." name))))
    (call-in-dialect (choose-dialect (eq (port-reading port) :sbcl) port) function)))

(defun load-with-features (pathname features)
  "Load the object PATHNAME as ASDF would, for a system whose dialect has FEATURES."
  (in-dialect ((make-dialect features nil))
    (load pathname)))

(defun %read-as-sbcl ()
  "Do what the option --as-sbcl asks for."
  (setf *lone-file-dialect* (choose-dialect t nil))
  (use-package (rest (sbcl-user-packages)) (first (sbcl-user-packages))))

;;; The dialect of a file

(defun lone-file-port (pathname octets)
  "Return the port that is named for the file PATHNAME and recognises its OCTETS, or NIL."
  (let* ((name (pathname-name pathname))
         (port (and (stringp name) (not (object-file-p pathname octets)) (unobserved (find-port name))))
         (signature (and port (port-signature port))))
    (when signature
      (let ((items (octets-outline octets)))
        (map-lists (lambda (item)
                     (when (starts-like-p item signature)
                       (note-missing-lone-targets port (file-namestring pathname) items)
                       (return-from lone-file-port port)))
                   items)))))

(defun note-missing-lone-targets (port file items)
  "Only the port's file that is named as the lone one is for that. The others are for what it loads."
  (let ((found (subjects :edit (outline-findings items port))))
    (note-missing-targets port (remove-if (lambda (edit) (or (member edit found) (string/= (edit-file edit) file)))
                                          (port-edits port)))))

(defun file-dialect (pathname octets)
  "Return the dialect in which to load or compile the file PATHNAME, which holds OCTETS."
  (multiple-value-bind (dialect found-p) (and *file-dialect-finder* (funcall *file-dialect-finder* pathname))
    (if found-p
        dialect
        (let ((port (lone-file-port pathname octets)))
          (if port
              (choose-dialect (not (eq (port-reading port) :funcl)) port)
              (or *dialect* *lone-file-dialect*))))))

(defun dialect-source-text (octets name external-format)
  "Like OCTETS-SOURCE-TEXT, with the port of the dialect applied."
  (let ((source (octets-source-text octets name external-format))
        (port (and *dialect* (dialect-port *dialect*))))
    (when (and *dialect* (dialect-preparer *dialect*))
      (funcall (dialect-preparer *dialect*) source))
    (if port (apply-port port source) source)))
