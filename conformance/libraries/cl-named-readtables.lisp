;; expect: No tests failed

(asdf:test-system "named-readtables")
