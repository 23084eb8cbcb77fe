;; needs: cl-rt
;; expect: 6 out of 271 total tests failed
;; expect: No unexpected failures

(asdf:test-system "iterate")
