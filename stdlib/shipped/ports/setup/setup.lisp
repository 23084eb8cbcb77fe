;;;; Quicklisp's setup.lisp. The ASDF that it would fall back on is older than the port of ASDF allows.

(:lone-file (defpackage #:ql-setup))
(:read-as :funcl)

(defun ensure-asdf-loaded ()
  (unless (member :asdf3.3 *features*)
    (require :asdf)))
