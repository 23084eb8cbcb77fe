;;;; The port of UIOP/PACKAGE.

(defpackage :uiop/package-local-nicknames
  (:use :common-lisp)
  (:import-from :funcl . #1=(#:add-package-local-nickname #:package-local-nicknames #:remove-package-local-nickname))
  (:export . #1#))
