;;;; The port of UIOP/COMMON-LISP.

(:instead-of (error "ASDF is not supported"))

(:at-end (in-package :uiop/common-lisp))

(eval-when (:compile-toplevel :load-toplevel :execute)
  (pushnew :asdf-unicode *features*))
