;;;; The foreign interface: shared libraries and their symbols.
;;;; An image keeps the names of its libraries and no address, and opens them again when it starts.

(in-package "FUNCL-INTERNALS")

(define-condition foreign-library-error (simple-error)
  ((name :initarg :name :reader foreign-library-error-name))
  (:documentation "A shared library cannot be opened."))

(define-condition undefined-foreign-symbol (cell-error) ()
  (:report (lambda (condition stream)
             (format stream "The C symbol ~S is undefined: ~:[no library that is open has it~;this executable is ~
                             static, so it has no shared libraries~]."
                     (cell-error-name condition) (not (dynamic-linking-p)))))
  (:documentation "A C function or variable is used, and no library that is open defines it."))

(define-condition memory-fault (error)
  ((address :initarg :address :reader memory-fault-address))
  (:report (lambda (condition stream)
             (format stream "There is no memory to use at the address #x~X." (memory-fault-address condition))))
  (:documentation "Lisp or C has used a bad pointer. The calls of C that were under way are abandoned."))

(define-condition stale-pointer (memory-fault) ()
  (:report "This foreign pointer is stale: the process that built the program made it. Make it when the program runs.")
  (:documentation "Lisp or C has used a pointer that was made before the image was saved."))

(defun signal-memory-fault (address)
  (error (if (stale-address-p address) 'stale-pointer 'memory-fault) :address (logand address #xFFFFFFFFFFFFFFFF)))

(defun report-memory-faults ()
  (%report-memory-faults 'signal-memory-fault))

(defvar *open-libraries* '() "The names of the shared libraries that are open, oldest first.")
(defvar *library-handles* '() "A (name . pointer) for each library that this process has opened.")
(defvar *carried-libraries* '()
  "A (name . contents) for each library that images carry: the octets of those that it needs, and then its own.")
(defvar *library-sources* '() "A (native name . name) for each of those that this process has opened from a file.")
(defvar *resolved-c-symbols* '() "The symbols of FUNCL-C-SYMBOLS that have been given an address.")

(defun dynamic-linking-p ()
  (and (%linked-c-address "dlsym") t))

;;; Symbols

(defun find-c-symbol (name)
  "Return the address of the C symbol NAME, or NIL. It leaves errno alone, which the caller may be about to read."
  (or (%linked-c-address (coerce name 'simple-string))
      (when (dynamic-linking-p)
        (let* ((errno (errno))
               (address (foreign-call "dlsym" :long (:long 0) (:string name))))
          (setf (errno) errno)
          (and (/= address 0) address)))))

(defun foreign-symbol-pointer (name)
  "Return a pointer to the C function or variable NAME, or NIL if no library that is open has it."
  (declare (type string name))
  (let ((address (find-c-symbol name)))
    (and address (word-pointer address))))

(defun-exclusive resolve-c-symbol (symbol)
  (note-input :foreign nil)
  (let ((address (loop thereis (find-c-symbol (symbol-name symbol))
                       do (cerror "Look for it again." 'undefined-foreign-symbol :name (symbol-name symbol)))))
    (report-memory-faults)
    (unless (member symbol *resolved-c-symbols*)
      (atomic-push symbol *resolved-c-symbols*)
      (atomic-push symbol *image-hidden-variables*))
    (setf (%symbol-global-value symbol) address)))

;;; Libraries

(declaim (ftype function library-copy adopt-library rebuilt-library-source))

(defun hide-from-images (symbol)
  (unless (member symbol *image-hidden-variables*)
    (atomic-push symbol *image-hidden-variables*)))

(defun native-file-part (name)
  (subseq name (length (native-folder name))))

(defun library-name (designator)
  "A library that an image has carried goes by the name of its file, also where its old path is given."
  (let ((name (etypecase designator
                (string (copy-seq designator))
                (pathname (%native-namestring (translate-logical-pathname designator))))))
    (or (cdr (assoc name *library-sources* :test #'string=))
        (and (not (file-status-kind (%os-status name t)))
             (car (assoc (native-file-part name) *carried-libraries* :test #'string=)))
        name)))

(defun connect-library (name contents control)
  "Have the system open the library NAME, or CONTENTS if there are any, and return its handle. CONTROL formats a
failure, from the name and the cause."
  (labels ((fail (cause)
             (error 'foreign-library-error :name name :format-control control :format-arguments (list name cause)))
           (connect (file)
             (when (integerp file)
               (fail (%os-error-message (- file))))
             ;; Looking a symbol up clears the message, so the function that gives it is found first.
             (foreign-call "dlerror" :void)
             (let* ((bind-lazily-and-globally #x101)
                    (handle (foreign-call "dlopen" :pointer (:string file) (:int bind-lazily-and-globally))))
               (when (null-pointer-p handle)
                 (fail (foreign-call "dlerror" :string)))
               handle)))
    (unless (dynamic-linking-p)
      (fail "this executable is static; link it without --static"))
    (unobserved (first (last (mapcar #'connect (if contents (mapcar #'library-copy contents) (list name))))))))

(defun reopen-libraries ()
  (dolist (name *open-libraries*)
    (with-simple-restart (continue "Go on without ~A." name)
      (push (cons name (connect-library name (cdr (assoc name *carried-libraries* :test #'string=))
                                        "This program needs the shared library ~A, which cannot be opened: ~A."))
            *library-handles*))))

(defun-exclusive open-library (library)
  "Make the symbols of a shared library available, also to the images that are saved from now on, and return its
name. LIBRARY is a pathname or a native name. The system searches for one that has no slash."
  (let* ((name (library-name library))
         (source (rebuilt-library-source name)))
    (when source
      (close-library name)
      (setf name source))
    (unless (assoc name *library-handles* :test #'string=)
      ;; A build may have made the library anew, so it takes the file.
      (let* ((contents (and (not *input-observer*) (cdr (assoc name *carried-libraries* :test #'string=))))
             (handle (connect-library name contents "Cannot open the shared library ~A: ~A.")))
        (unless contents
          (setf name (adopt-library name handle)))
        (push (cons name handle) *library-handles*))
      (unless (member name *open-libraries* :test #'string=)
        (setf *open-libraries* (append *open-libraries* (list name))))
      (hide-from-images '*library-handles*)
      (pushnew #'reopen-libraries *startup-hooks*))
    name))

(defun-exclusive close-library (library)
  "Undo OPEN-LIBRARY. Return true if LIBRARY was open."
  (let* ((name (library-name library))
         (entry (assoc name *library-handles* :test #'string=)))
    (setf *open-libraries* (remove name *open-libraries* :test #'string=)
          *library-sources* (remove name *library-sources* :key #'cdr :test #'string=))
    (when entry
      (setf *library-handles* (remove entry *library-handles*))
      (foreign-call "dlclose" :int (:pointer (cdr entry)))
      (dolist (symbol *resolved-c-symbols* t)
        (setf (%symbol-global-value symbol) nil)))))
