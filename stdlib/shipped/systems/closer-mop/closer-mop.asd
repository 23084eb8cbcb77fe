(defsystem "closer-mop"
  :description "The portable interface to the metaobject protocol."
  :version "1.0.0"
  :components ((:file "closer-mop")))
