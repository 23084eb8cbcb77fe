;; needs: cl-flexi-streams
;; expect: All tests passed

(asdf:test-system "cl-ppcre")
