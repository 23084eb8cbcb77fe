;; needs: cl-fiveam
;; expect: Pass: 11 (100%)
;; never: FAILED

(asdf:test-system "xmls")
