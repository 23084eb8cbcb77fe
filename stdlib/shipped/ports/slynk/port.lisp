;;;; SLY's server. Our back end takes the place of SBCL's file, and all else is read as for any Lisp.

(:read-as :funcl)
(:include "editor-back-end")

;; Some versions compile their own files, which their .asd does not list.
(:if-present)

(:instead-of (:module "backend"))

#.'(:module "backend" :components ((:file "sbcl")))

(:instead-of-file "sbcl")

(defpackage #:slynk/funcl
  (:use #:common-lisp #:slynk-backend)
  (:local-nicknames (#:backend #:slynk-backend) (#:editor-mop #:slynk-mop) (#:internals #:funcl-internals)
                    (#:sockets #:funcl-sockets) (#:threads #:funcl-threads)))

(in-package #:slynk/funcl)

(import-slynk-mop-symbols :sb-mop '(#:slot-definition-documentation))

(defun check-interrupts ()
  (check-sly-interrupts))
