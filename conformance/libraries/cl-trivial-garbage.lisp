;; needs: cl-rt
;; expect: No tests failed

(asdf:test-system "trivial-garbage")
