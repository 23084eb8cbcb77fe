;; needs: cl-fiveam
;; expect: Pass: 50 (100%)

(asdf:test-system "ieee-floats")
