;; needs: cl-rt
;; expect: pending tests of 461 tests total
;; expect: No tests failed

;; SBCL has 570 tests. The other 109 are of streams, which Ironclad builds only in the Lisps that it knows by name.
(asdf:test-system "ironclad")
