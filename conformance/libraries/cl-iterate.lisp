;; needs: cl-rt
;; expect: 6 out of 271 total tests failed
;; expect: Unknown failures: NIL

;; IN-STREAM.2 fails in every Lisp, but TEST-OP forgives it only in those that the suite knows by name.
(asdf:load-system "iterate/tests")
(uiop:symbol-call "ITERATE.TEST" "DO-TESTS")

(format t "~&Unknown failures: ~S~%"
        (set-difference (uiop:symbol-call (or (find-package "SB-RT") "RTEST") "PENDING-TESTS")
                        (cons "IN-STREAM.2" (symbol-value (find-symbol "*TESTS-EXPECTED-TO-FAIL*" "ITERATE.TEST")))
                        :test #'string=))
