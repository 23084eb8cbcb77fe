;;;; The installed usocket, on funcl's back end.

(defsystem "usocket"
  :description "The portable interface to TCP and UDP sockets."
  :version #.(uiop:read-file-form (uiop:subpathname (funcl-asdf:installed-system-directory "usocket") "version.sexp"))
  :depends-on ("split-sequence")
  :serial t
  :components ((:module "installed"
                :pathname #.(funcl-asdf:installed-system-directory "usocket")
                :serial t
                :components ((:file "package") (:file "usocket") (:file "condition") (:file "option")))
               (:file "usocket-funcl")))
