;; needs: cl-rt
;; expect: Doing 570 pending tests of 570 tests total
;; expect: No tests failed

;; This file defines the tests of the streams only if *FEATURES* names one of the Lisps that Ironclad knows, and tests
;; no feature for anything else.
(defmethod asdf:perform :around ((operation asdf:compile-op)
                                 (file (eql (asdf:find-component "ironclad/tests" '("testing" "testfuns")))))
  (let ((*features* (cons :allegro *features*)))
    (call-next-method)))

(asdf:test-system "ironclad")
