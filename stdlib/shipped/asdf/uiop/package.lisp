;;;; The port of UIOP/PACKAGE. stdlib/asdf/port.lisp says how these files are used.

(defpackage :uiop/package-local-nicknames
  (:use :common-lisp)
  (:import-from :funcl . #1=(#:add-package-local-nickname #:package-local-nicknames #:remove-package-local-nickname))
  (:export . #1#))
