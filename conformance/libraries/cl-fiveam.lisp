;; expect: Pass: 55 (100%)

(asdf:test-system "fiveam")
