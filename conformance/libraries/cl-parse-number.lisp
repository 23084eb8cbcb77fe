;; expect: "#x10/-5"
;; never: Unexpected

(asdf:test-system "parse-number")
