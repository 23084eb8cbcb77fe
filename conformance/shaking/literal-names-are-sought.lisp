;;;; Without the compiler: searches for literal names, which find those symbols with their definitions.

(defpackage :plugin (:use :cl) (:export #:start))
(defun plugin:start () "started")
(defun plugin::stop () "stopped")
(defvar plugin::*level* 3)
(defun never-called () 'only-in-dead-code)
(defparameter *early* (find-symbol "STOP" "PLUGIN"))

(defun main ()
  (print (funcall (find-symbol "START" (string-upcase "plugin"))))
  (print (funcall *early*))
  (print (symbol-value (intern (string '#:*level*) :plugin)))
  (print (funcall (find-symbol (symbol-name :lcm) :cl) 4 6))
  (let ((*package* (find-package :cl-user)))
    (print (nth-value 1 (find-symbol "ONLY-IN-DEAD-CODE")))
    (print (multiple-value-list (find-symbol "NEVER-SEEN-BEFORE")))))
