;;;; A program may load a copy of asdf.lisp itself, as Quicklisp and ocicl do where none is installed.

(:lone-file (defpackage :uiop/package))
(:read-as :funcl)
