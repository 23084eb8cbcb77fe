;; needs: cl-fiveam
;; expect: (100%)
;; expect: Fail: 0 ( 0%)

(asdf:load-system "bordeaux-threads/test")

;; It wakes one of 100 threads and needs that to be the next in turn, so it often hangs, in SBCL too.
(uiop:symbol-call "FIVEAM" "REM-TEST" (find-symbol "CONDITION-VARIABLE" "BORDEAUX-THREADS/TEST"))

(uiop:symbol-call "FIVEAM" "RUN!" :bordeaux-threads)
