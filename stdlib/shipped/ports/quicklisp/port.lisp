;;;; Quicklisp's installer, which is a lone file, and its client.

(:lone-file (defpackage #:qlqs-user))
(:read-as :sbcl)

(:after (definterface init-file-name))

(defimplementation (init-file-name :for sbcl) ()
  (ensure-directories-exist (funcl-internals::init-file)))
