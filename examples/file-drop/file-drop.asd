(defsystem "file-drop"
  :description "Stores uploaded files and serves them again, over TLS, with Hunchentoot."
  :depends-on ("hunchentoot" "yason")
  :components ((:file "file-drop"))
  :entry-point "file-drop:main")
