;;;; Without the compiler: packages that find symbols by strings, and a name that comes to mean another symbol.

(defpackage :tools (:use) (:import-from :cl #:tanh #:defun) (:export #:tanh #:greet))
(defun tools:greet () "hello")
(use-package :tools)

(defun main ()
  (print (greet))
  (print (package-name (symbol-package 'tools:tanh))))
