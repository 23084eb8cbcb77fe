;;;; SLIME's server. Our back end takes the place of SBCL's file, and all else is read as for any Lisp.

(:read-as :funcl)
(:include "editor-back-end" "swank-loader")

;; Some versions compile their own files, which their .asd does not list.
(:if-present)

(:instead-of (:file "sbcl"))

#.'(:file "sbcl")

(:instead-of-file "sbcl")

(defpackage #:swank/funcl
  (:use #:common-lisp #:swank/backend)
  (:local-nicknames (#:backend #:swank/backend) (#:editor-mop #:swank-mop) (#:internals #:funcl-internals)
                    (#:sockets #:funcl-sockets) (#:threads #:funcl-threads)))

(in-package #:swank/funcl)

(import-swank-mop-symbols :sb-mop '(#:slot-definition-documentation))

(defun check-interrupts ()
  (check-slime-interrupts))
