;;;; The file with which SLIME compiles and loads its server.

(:lone-file (defpackage :swank-loader))
(:read-as :funcl)

(defparameter *sysdep-files* '((swank sbcl) (swank gray)))

(defparameter *implementation-features* '(:funcl))

(defun lisp-version-string ()
  (funcl-internals::build-name))

(:after (defun compile-files))

(let ((original #'compile-files))
  (setf (fdefinition 'compile-files)
        (lambda (files &rest arguments)
          (funcl-internals::note-source-files files)
          (funcl-internals::call-with-port "swank" (lambda () (apply original files arguments))))))
