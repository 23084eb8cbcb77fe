(defsystem "sqlite-words"
  :description "Counts the words of its input in the system's SQLite, through CFFI."
  :depends-on ("cffi")
  :components ((:file "sqlite-words"))
  :entry-point "sqlite-words:main")
