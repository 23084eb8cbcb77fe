;; expect: No tests failed

;; This version of the library does not load in current SBCL, so the expectation is the suite's own.
(asdf:test-system "named-readtables")
