;;;; The FUNCL package: environment variables, the working directory, and the system's names for files.

(in-package "FUNCL-INTERNALS")

(defun getenv (name)
  "Return the value of the environment variable NAME, or NIL if it is not set."
  (declare (type string name))
  (note-input :variable name)
  (%getenv (%simple-string name)))

(defun (setf getenv) (value name)
  "Set the environment variable NAME to the string VALUE, or remove it if VALUE is NIL."
  (declare (type (or null string) value) (type string name))
  (let ((result (%setenv (%simple-string name) (and value (%simple-string value)))))
    (when (minusp result)
      (error "Cannot set the environment variable ~S: ~A." name (%os-error-message (- result))))
    value))

(defun environment-variables ()
  "Return an association list from the names of the environment variables to their values."
  (note-input :environment nil)
  (loop for (name value) on (%environment) by #'cddr
        collect (cons name value)))

(defun program-name ()
  "Return the name by which this program was started."
  (%program-name))

(defun native-namestring (pathname)
  "Return the name that the system has for PATHNAME, in which no character is wild or an escape."
  (%native-namestring pathname))

(defun parse-native-namestring (string &key as-directory)
  "Return the pathname of the file, or with AS-DIRECTORY the directory, that the system calls STRING."
  (declare (type string string))
  (%parse-native-namestring string as-directory))

(defun current-directory ()
  "Return the pathname of the working directory."
  (%parse-native-namestring
   (check-file-result (%parse-native-namestring "./") "find the directory" (%os-current-directory))
   t))

(defun (setf current-directory) (directory)
  "Make DIRECTORY the working directory. *DEFAULT-PATHNAME-DEFAULTS* stays as it is."
  (let ((pathname (pathname directory)))
    (check-file-result pathname "change to" (%os-change-directory (%native-namestring pathname)))
    directory))

(defun delete-directory (directory &key recursive)
  "Delete DIRECTORY, which must be empty unless RECURSIVE is true. No link in it is followed."
  (labels ((check (name result)
             (check-file-result (%parse-native-namestring name) "delete" result))
           (directory-p (name)
             (eq (file-status-kind (%os-status name nil)) :directory))
           (delete-folder (name)
             (dolist (entry (and recursive (directory-p name) (check name (retrying-open (%os-list-directory name)))))
               (let ((inner (concatenate 'string name "/" entry)))
                 (if (directory-p inner)
                     (delete-folder inner)
                     (check inner (%os-remove-file inner)))))
             (check name (%os-remove-directory name))))
    (reveal-files nil nil)
    (delete-folder (without-final-slash (system-file-name directory)))
    t))
