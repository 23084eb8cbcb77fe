;; needs: cl-ptester
;; expect: Errors detected in this test: 0
;; expect: Successes this test:128

(asdf:test-system "puri")
