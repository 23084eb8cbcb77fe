;;;; The port of UIOP/OS.

(defun getenv (name)
  "Return the value of the environment variable NAME, or NIL."
  (funcl:getenv name))

(defsetf getenv (name) (value)
  "Set the environment variable NAME, or remove it if the value is NIL."
  `(setf (funcl:getenv ,name) ,value))

(defun implementation-type ()
  "Return the keyword of this implementation."
  :funcl)

(defun lisp-version-string ()
  "Return the version and the build of this implementation, so that no object outlives its compiler."
  (funcl-internals::build-name))

(defun hostname ()
  "Return the name of this host."
  (machine-instance))

(defun getcwd ()
  "Return the pathname of the working directory."
  (funcl:current-directory))

(defun chdir (directory)
  "Make DIRECTORY the working directory."
  (setf (funcl:current-directory) directory))
