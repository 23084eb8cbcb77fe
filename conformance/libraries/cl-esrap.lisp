;; needs: cl-fiveam
;; expect: Did 608
;; expect: Fail: 0 ( 0%)

(asdf:test-system "esrap")
