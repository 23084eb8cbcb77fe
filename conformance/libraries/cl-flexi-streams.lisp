;; expect: All tests passed

(asdf:test-system "flexi-streams")
