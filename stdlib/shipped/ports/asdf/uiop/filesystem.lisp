;;;; The port of UIOP/FILESYSTEM.

(defun native-namestring (pathname)
  "Return the system's name for PATHNAME, or NIL for NIL."
  (and pathname (funcl:native-namestring pathname)))

(defun parse-native-namestring (string &rest constraints &key ensure-directory &allow-other-keys)
  "Return the pathname that the system calls STRING, after ENSURE-PATHNAME has applied CONSTRAINTS."
  (apply 'ensure-pathname (and string (funcl:parse-native-namestring string :as-directory ensure-directory))
         constraints))

(defun directory* (pathname &rest options &key &allow-other-keys)
  "Call DIRECTORY, and by default let links stand for themselves."
  (apply #'directory pathname (append options '(:resolve-symlinks nil))))

(defun delete-empty-directory (directory)
  "Delete DIRECTORY, which is empty."
  (funcl:delete-directory directory))
