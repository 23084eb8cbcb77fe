;;;; The user's cache, and the files that ship inside the toolchain: those of the folder shipped/.

(in-package "FUNCL-INTERNALS")

(declaim (type list *shipped-files*) (type fixnum *build-identity*))

(defvar *shipped-files* '() "An association list from names within shipped/ to octets. The bootstrap sets it.")

(defvar *build-identity* 0 "A hash of the compiler and the library. The bootstrap sets it.")

(defun build-name ()
  "Return a name that differs between any two toolchains whose objects may differ."
  (format nil "~A-~(~12,'0X~)" (lisp-implementation-version) *build-identity*))

(defun shipped-file (name)
  (cdr (assoc name *shipped-files* :test #'string=)))

(defun user-folder-file (variable default name)
  "Return the pathname of NAME in the folder that the environment's VARIABLE names, or else in DEFAULT in the home."
  (let ((chosen (or (%getenv variable) "")))
    (%parse-native-namestring
     (concatenate 'string
                  (if (eql (position #\/ chosen) 0)
                      chosen
                      (concatenate 'string (%native-namestring (user-homedir-pathname)) default))
                  "/" name))))

(defun cache-pathname (name)
  "Return the pathname of the file NAME in this toolchain's folder of the user's cache."
  (user-folder-file "XDG_CACHE_HOME" ".cache" (format nil "funcl/lisp-~A/~A" (build-name) name)))

(defun read-cache-file (name)
  (handler-case (unobserved (%read-file-octets (cache-pathname name)))
    (file-error () nil)))

(defun write-private-file (pathname octets)
  "Other processes may read or write the same file meanwhile. Other users can do neither."
  (unobserved (%write-file-atomically (ensure-directories-exist pathname :mode #o700) octets)))

(defun write-cache-file (name octets)
  (write-private-file (cache-pathname name) octets))
