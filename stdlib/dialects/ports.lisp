;;;; Ports: folders that say how to read a library, and which of its forms or files ours take the place of.
;;;; docs/ports.md describes what their files hold.

(in-package "FUNCL-INTERNALS")

(defstruct (edit (:copier nil) (:predicate nil))
  "Forms of a port, and where they go."
  (kind :instead-of :type (member :instead-of :after :at-end :portably :instead-of-file) :read-only t)
  ;; Patterns for STARTS-LIKE-P, of which any will do, or the names of files without their types.
  (targets '() :type list :read-only t)
  (optional-p nil :type boolean :read-only t)
  ;; The name of the port's file, and the text of the forms.
  (file "" :type string :read-only t)
  (text "" :type string :read-only t)
  ;; A (package-name symbol-name...) for what is imported while they are read.
  (imports '() :type list :read-only t))

(defstruct (port (:copier nil) (:predicate nil))
  (name "" :type string :read-only t)
  (digest "" :type string :read-only t)
  ;; NIL leaves it to the rule.
  (reading nil :type (member nil :sbcl :funcl))
  (features '() :type list)
  ;; A pattern that a lone file of the port's name has to hold, or NIL if it is not for such a file.
  (signature nil :type (or null group))
  (edits '() :type list))

;;; Parsing

(defun parse-port-file (port file text)
  "Add to PORT what the TEXT of its FILE says."
  (let ((items (outline text))
        (imports '())
        (optional-p nil))
    (labels ((directive-p (item)
               (keyword-word-p (first (list-items item))))
             (fail (item expected)
               (error "The file ~A of the port ~A has ~A; expected ~A." file (port-name port) (item-text item)
                      expected))
             (add-edit (kind targets start end)
               (push (make-edit :kind kind :targets targets :optional-p optional-p :file file :imports imports
                                :text (subseq text start end))
                     (port-edits port)))
             (add-namesake (item)
               (unless (rest (list-items item))
                 (fail item "a definition, or a list that starts with a keyword"))
               (add-edit :instead-of (list (make-group :list 0 0 (subseq (list-items item) 0 2)))
                         (group-start item) (group-end item)))
             (add-section (item kind targets)
               (let ((rest (member-if #'directive-p items)))
                 (unless (and targets (every (if (eq kind :instead-of-file) #'stringp #'list-items) targets))
                   (fail item (if (eq kind :instead-of-file) "names of files" "the starts of lists")))
                 (add-edit kind targets (group-end item) (and rest (group-start (first rest))))
                 (setf items rest))))
      (loop for item = (pop items)
            while item
            do (if (directive-p item)
                   (destructuring-bind (head &rest arguments) (list-items item)
                     (let ((kind (find-symbol (word-name head) "KEYWORD"))
                           (names (mapcar #'item-name arguments)))
                       (case kind
                         (:read-as (setf (port-reading port) (or (find (first names) '(:sbcl :funcl) :test #'string=)
                                                                 (fail item ":SBCL or :FUNCL"))))
                         (:features (dolist (name names)
                                      (push (intern name "KEYWORD") (port-features port))))
                         (:lone-file (setf (port-signature port) (first arguments)))
                         (:import-from (push names imports))
                         (:if-present (setf optional-p t))
                         ((:namesakes :include))
                         ((:instead-of :after :at-end :instead-of-file) (add-section item kind arguments))
                         (:portably (dolist (pattern arguments)
                                      (add-edit kind (list pattern) 0 0)))
                         (t (fail item "one of the directives of a port")))))
                   (add-namesake item))))))

(defvar *parsed-ports* '() "The ports that this process has parsed.")

(defun parse-port (name files)
  "Return the port NAME, whose FILES are each a (name . octets)."
  (let ((digest (data-digest (cons name (loop for (file . octets) in files collect file collect (%digest octets))))))
    (or (find digest *parsed-ports* :key #'port-digest :test #'string=)
        (let ((port (make-port :name name :digest digest)))
          (loop for (file . octets) in files
                do (parse-port-file port file (source-text-string (octets-source-text octets file :utf-8))))
          (setf (port-edits port) (reverse (port-edits port)))
          (atomic-push port *parsed-ports*)
          port))))

(hide-from-images '*parsed-ports*)

;;; Finding

(defun own-port-folders ()
  "Return the system's names for the folders that hold the user's ports."
  (let ((configuration (or (getenv "XDG_CONFIG_HOME") "")))
    (append (remove "" (split-at-character (or (getenv "FUNCL_PORTS") "") #\:) :test #'string=)
            (list (if (eql (position #\/ configuration) 0)
                      (concatenate 'string configuration "/funcl/ports")
                      (concatenate 'string (%native-namestring (user-homedir-pathname)) ".config/funcl/ports"))))))

(defun folder-port-files (folder)
  (loop for pathname in (directory (make-pathname :name :wild :type "lisp"
                                                  :defaults (%parse-native-namestring folder t))
                                   :resolve-symlinks nil)
        collect (cons (file-namestring pathname) (%read-file-octets pathname))))

(defun shipped-port-files (name)
  (loop with folder = (concatenate 'string "ports/" name "/")
        for (file . octets) in *shipped-files*
        when (eql (mismatch folder file) (length folder))
          collect (cons (subseq file (length folder)) octets)))

(defun included-port-names (octets)
  (and (mentions-p octets '("(:include"))
       (loop for item in (octets-outline octets)
             when (and (keyword-word-p (first (list-items item))) (headed-by-p item "INCLUDE"))
               append (remove-if-not #'stringp (list-items item)))))

(defun port-files (name including)
  "Return the files of the port NAME, and then those that they include. INCLUDING are the ports that led to it."
  (let ((files (or (some (lambda (folder) (folder-port-files (concatenate 'string folder "/" name))) (own-port-folders))
                   (shipped-port-files name))))
    (when (and including (or (null files) (member name including :test #'string=)))
      (error "The port ~A includes ~A, which ~:[does not exist~;includes it~]." (first including) name files))
    (append files (loop for (nil . octets) in files
                        append (loop for other in (included-port-names octets)
                                     append (port-files other (cons name including)))))))

(defun find-port (name)
  "Return the user's port of that NAME, or else funcl's, or NIL."
  (declare (type string name))
  (let ((files (port-files name '())))
    (and files (parse-port name files))))

(defun find-system-port (name)
  "Like FIND-PORT, but not one that is only for a lone file, which is all in the file of that name."
  (let ((port (find-port name)))
    (and port
         (not (and (port-signature port) (port-edits port)
                   (every (lambda (edit) (equal (pathname-name (edit-file edit)) name)) (port-edits port))))
         port)))

;;; Applying

(defun edit-applies-p (edit item)
  (and (not (eq (edit-kind edit) :instead-of-file))
       (member item (edit-targets edit) :test #'starts-like-p)))

(defun file-replacements (port file)
  "Return the edits of PORT that together take the place of the file whose name is FILE."
  (let ((name (pathname-name (%parse-native-namestring file))))
    (remove-if-not (lambda (edit)
                     (and (eq (edit-kind edit) :instead-of-file) (member name (edit-targets edit) :test #'equal)))
                   (port-edits port))))

(defun edits-source-text (edits port)
  (make-source-text (concatenate 'string (port-name port) "/" (edit-file (first edits)))
                    (%simple-string (format nil "~{~A~%~}" (mapcar #'edit-text edits)))))

(defun read-edit (edit port)
  "Return the forms of EDIT, as they read in the current package."
  (let ((imported (loop for (package . names) in (edit-imports edit)
                        append (loop for name in names
                                     for symbol = (intern name package)
                                     unless (eq symbol (find-symbol name))
                                       collect symbol)))
        (*readtable* (copy-readtable nil))
        (*backquote-depth* 0)
        (*read-base* 10))
    (unwind-protect (loop initially (import imported)
                          with source = (edits-source-text (list edit) port)
                          for (form form-p) = (multiple-value-list (read-top-level-form source))
                          while form-p
                          collect form)
      (mapc #'unintern imported))))

(defun list-editor (edits port)
  "Return a function for SOURCE-TEXT-EDITORS that applies EDITS."
  (lambda (read-original)
    (flet ((forms (kind)
             (loop for edit in edits
                   when (eq (edit-kind edit) kind)
                     append (read-edit edit port))))
      (let ((forms (append (forms :at-end)
                           (cond ((find :instead-of edits :key #'edit-kind)
                                  (let ((*read-suppress* t)) (funcall read-original))
                                  (forms :instead-of))
                                 ((find :portably edits :key #'edit-kind)
                                  (multiple-value-list (call-with-features '() (sbcl-features) read-original)))
                                 (t (multiple-value-list (funcall read-original))))
                           (forms :after))))
        (if (rest forms) (cons 'progn forms) (values-list forms))))))

(defun apply-port (port source)
  "Return the source text to read in place of SOURCE."
  (declare (type port port) (type source-text source))
  (let ((replacements (file-replacements port (source-text-name source)))
        (places '()))
    (when replacements
      (return-from apply-port (edits-source-text replacements port)))
    (loop for (top . later) on (and (port-edits port) (outline (source-text-string source)))
          do (map-lists (lambda (item)
                          (dolist (edit (port-edits port))
                            (when (edit-applies-p edit item)
                              (let ((anchor (if (eq (edit-kind edit) :at-end)
                                                (find-if (lambda (form) (headed-by-p form "IN-PACKAGE")) later)
                                                item)))
                                (pushnew edit (getf places (if anchor (group-start anchor) :end)))))))
                        (list top)))
    (loop for (position edits) on places by #'cddr
          do (add-source-editor source position (list-editor (sort (copy-list edits) #'<
                                                                   :key (lambda (edit)
                                                                          (position edit (port-edits port))))
                                                             port)))
    source))

(defun note-missing-targets (port edits)
  "Say that the targets of those EDITS of PORT are not in the library."
  (dolist (edit edits)
    (unless (edit-optional-p edit)
      (print-note "the port ~A does not fit this version of the library: its file ~A is for ~{~A~^ or ~}, which is gone"
                  (port-name port) (edit-file edit) (mapcar #'item-text (edit-targets edit))))))
