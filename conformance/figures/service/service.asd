(defsystem "service"
  :description "A web service that answers in JSON, for measuring the size and the start of a real program."
  :depends-on ("hunchentoot" "yason")
  :components ((:file "service"))
  :entry-point "service:main")
