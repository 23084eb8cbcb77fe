;; needs: cl-fiveam
;; expect: Pass: 11 (100%)
;; expect: Every sample parses: T

(asdf:test-system "xmls/unit-test")

;; XMLS:TEST, which does this, is defined only in the Lisps that the library knows by name.
(format t "~&Every sample parses: ~S~%"
        (loop for file in (or (directory (merge-pathnames "tests/*/*.xml" (asdf:system-source-directory "xmls")))
                              (error "There are no samples."))
              always (and (with-open-file (stream file) (xmls:parse stream))
                          (with-open-file (stream file) (xmls:parse-to-list stream)))))
