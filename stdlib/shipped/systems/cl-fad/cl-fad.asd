(defsystem "cl-fad"
  :description "The portable interface to files and directories."
  :version "0.7.6"
  :serial t
  :components ((:file "packages") (:file "pathnames") (:file "files") (:file "temporary-files") (:file "short-names")))
