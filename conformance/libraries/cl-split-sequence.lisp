;; needs: cl-fiveam
;; expect: Pass: 141 (100%)

(asdf:test-system "split-sequence")
