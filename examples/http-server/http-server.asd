(defsystem "http-server"
  :description "A web server with a thread for each connection."
  :components ((:file "http-server"))
  :entry-point "http-server:main")
