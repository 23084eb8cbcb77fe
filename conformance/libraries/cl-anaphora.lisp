;; needs: cl-rt
;; expect: Doing 60 pending tests
;; expect: No tests failed

(asdf:test-system "anaphora")
