;;;; The installed trivial-backtrace, with funcl's back end in place of the one that prints no frames.

(defsystem "trivial-backtrace"
  :description "The portable interface to backtraces."
  :version "1.1.0"
  :serial t
  :components ((:module "installed"
                :pathname #.(uiop:subpathname (funcl-asdf:installed-system-directory "trivial-backtrace") "dev/")
                :serial t
                :components ((:file "packages") (:file "utilities") (:file "backtrace") (:file "map-backtrace")))
               (:file "trivial-backtrace-funcl")))
