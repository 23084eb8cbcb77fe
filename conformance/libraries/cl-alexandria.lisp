;; needs: cl-rt
;; expect: No tests failed
;; never: total tests failed

(asdf:test-system "alexandria")
