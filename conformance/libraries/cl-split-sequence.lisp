;; needs: cl-fiveam
;; expect: Fail: 0 ( 0%)
;; expect: Running test SPLIT-SEQUENCE.FUZZ .

(asdf:test-system "split-sequence")
