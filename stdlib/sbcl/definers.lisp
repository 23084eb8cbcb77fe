;;;; SBCL's packages: the ways in which their names stand for ours. Where name and meaning are the same, packages.txt
;;;; gives them our symbol instead.

(in-package "FUNCL-INTERNALS")

(defmacro define-type-alias (alias name)
  "Make ALIAS another name of the class NAME, for types and for methods."
  `(progn (deftype ,alias () ,(format nil "Another name for ~A." name) ',name)
          (setf (%info ',alias :class) (find-class ',name))))

(defmacro define-alias (alias (&rest lambda-list) form &key settable)
  "Define the function ALIAS, whose calls are FORM. With SETTABLE, that is a place."
  (let ((documentation (format nil "The same as ~A." form)))
    `(progn (define-inline ,alias ,lambda-list ,documentation ,form)
            ,@(and settable `((define-inline (setf ,alias) (new-value ,@lambda-list) (setf ,form new-value)))))))

(defmacro define-hints (&body names-and-values)
  "Define variables that tune SBCL's compiler or the length of its messages. A program does the same without them."
  `(progn ,@(loop for (name value) on names-and-values by #'cddr
                  collect `(defvar ,name ,value "A hint to SBCL, of which funcl needs none."))))

(defun sbcl-modules ()
  '("SB-BSD-SOCKETS" "SB-CLTL2" "SB-CONCURRENCY" "SB-INTROSPECT" "SB-POSIX" "SB-ROTATE-BYTE" "SB-RT"))

(defun provide-sbcl-module (name)
  "The packages are always there, so only the name is missing."
  (let ((module (find name (sbcl-modules) :test #'string-equal)))
    (and module (provide module))))

(pushnew 'provide-sbcl-module *module-provider-functions*)
