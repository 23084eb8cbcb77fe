;;;; The port of UIOP/COMMON-LISP.

(eval-when (:compile-toplevel :load-toplevel :execute)
  (pushnew :asdf-unicode *features*))
