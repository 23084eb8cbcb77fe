(defpackage #:PROJECT
  (:use #:common-lisp)
  (:export #:greeting #:main))

(in-package #:PROJECT)

(defun greeting (name)
  "Return the words with which to greet NAME."
  (format nil "Hello, ~A!" name))

(defun main ()
  (dolist (name (or (funcl:arguments) '("world")))
    (write-line (greeting name))))
