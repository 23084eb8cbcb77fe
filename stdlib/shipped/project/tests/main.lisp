(defpackage #:PROJECT/tests
  (:use #:common-lisp #:PROJECT)
  (:export #:run-tests))

(in-package #:PROJECT/tests)

(defun run-tests ()
  "Signal an error if a test fails."
  (assert (string= (greeting "Ada") "Hello, Ada!"))
  (write-line "The tests pass."))
