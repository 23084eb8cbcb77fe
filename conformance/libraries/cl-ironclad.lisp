;; needs: cl-rt
;; expect: pending tests of 570 tests total
;; expect: No tests failed

(asdf:test-system "ironclad")
