;; needs: cl-fiveam
;; expect: Pass: 6089 (100%)

(asdf:test-system "esrap")
