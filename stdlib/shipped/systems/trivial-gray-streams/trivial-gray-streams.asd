(defsystem "trivial-gray-streams"
  :description "The portable interface to Gray streams."
  :version "2.0"
  :components ((:file "trivial-gray-streams")))
