;;;; The file with which SLY compiles and loads its server.

(:lone-file (defpackage :slynk-loader))
(:read-as :funcl)

(defparameter *sysdep-files* '((backend sbcl)))

(defparameter *implementation-features* '(:funcl))

(defun lisp-version-string ()
  (funcl-internals::build-name))

(:after (defun compile-files))

(let ((original #'compile-files))
  (setf (fdefinition 'compile-files)
        (lambda (files &rest arguments)
          (funcl-internals::note-source-files files)
          (funcl-internals::call-with-port "slynk" (lambda () (apply original files arguments))))))
