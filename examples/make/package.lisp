(defpackage #:shapes
  (:use #:common-lisp)
  (:export #:main))
