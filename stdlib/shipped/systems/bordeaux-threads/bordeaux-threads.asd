(pushnew :thread-support *features*)

(defsystem "bordeaux-threads"
  :description "Portable threads: the packages BT and BT2."
  :version "0.9.4"
  :serial t
  :components ((:file "version-1") (:file "version-2"))
  :in-order-to ((test-op (test-op "bordeaux-threads/test"))))

(defsystem "bordeaux-threads/test"
  :description "The tests of the installed bordeaux-threads, for its first interface."
  :depends-on ("bordeaux-threads" "fiveam")
  :pathname #.(funcl-asdf:installed-system-directory "bordeaux-threads" nil)
  :components ((:file "test/bordeaux-threads-test"))
  :perform (test-op (operation system) (symbol-call "FIVEAM" "RUN!" :bordeaux-threads)))
