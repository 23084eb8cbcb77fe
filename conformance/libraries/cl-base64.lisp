;; needs: cl-ptester cl-kmrcl
;; expect: Errors detected in this test: 0
;; expect: Successes this test:11603

(asdf:test-system "cl-base64")
