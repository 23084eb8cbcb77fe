;;;; The environment (chapter 25): the names of the implementation, the machine and the site.

(in-package "FUNCL-INTERNALS")

(defun lisp-implementation-type ()
  "Return the name of this implementation."
  "funcl")

(defun lisp-implementation-version ()
  "Return the version of this implementation."
  #.(%version))

(defun system-identity (field)
  (%os-uname (position field '(:system :host :release :version :machine))))

(defun software-type ()
  "Return the name of the operating system."
  (system-identity :system))

(defun software-version ()
  "Return the release of the operating system."
  (system-identity :release))

(defun machine-instance ()
  "Return the host name of this machine."
  (system-identity :host))

(defun machine-type ()
  "Return the name of the processor's architecture."
  "X86-64")

(defun machine-version ()
  "Return the model name of the processor, or NIL if the system does not tell it."
  (with-open-file (stream (%parse-native-namestring "/proc/cpuinfo") :if-does-not-exist nil :external-format :utf-8)
    (loop for line = (and stream (read-line stream nil))
          while line
          when (eql (mismatch "model name" line) (length "model name"))
            return (string-trim " " (subseq line (1+ (position #\: line)))))))

(defun short-site-name ()
  "Return NIL: the system keeps no name for the place where it runs."
  nil)

(defun long-site-name ()
  "Return NIL: the system keeps no name for the place where it runs."
  nil)
