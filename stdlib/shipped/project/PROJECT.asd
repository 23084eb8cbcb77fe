(defsystem "PROJECT"
  :version "0.1.0"
  :depends-on ()
  :components ((:module "src" :components ((:file "main"))))
  :entry-point "PROJECT:main"
  :in-order-to ((test-op (test-op "PROJECT/tests"))))

(defsystem "PROJECT/tests"
  :depends-on ("PROJECT")
  :components ((:module "tests" :components ((:file "main"))))
  :perform (test-op (operation system) (symbol-call '#:PROJECT/tests '#:run-tests)))
