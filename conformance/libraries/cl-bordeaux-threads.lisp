;; needs: cl-fiveam
;; expect: (100%)
;; never: Failure Details

(asdf:test-system "bordeaux-threads")
