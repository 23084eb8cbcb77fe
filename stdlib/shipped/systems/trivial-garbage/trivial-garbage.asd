(defsystem "trivial-garbage"
  :description "Finalizers, weak hash tables and weak pointers."
  :components ((:file "trivial-garbage"))
  :in-order-to ((test-op (test-op "trivial-garbage/tests"))))

(defsystem "trivial-garbage/tests"
  :description "The tests of the installed trivial-garbage."
  :depends-on ("trivial-garbage" "rt")
  :pathname #.(funcl-asdf:installed-system-directory "trivial-garbage" nil)
  :components ((:file "tests"))
  :perform (test-op (operation system) (symbol-call "RTEST" "DO-TESTS")))
