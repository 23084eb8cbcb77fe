;; expect: <list><item n="1">fish &amp; chips</item></list>

(asdf:load-system "cxml")

(dom:map-document (cxml:make-character-stream-sink *standard-output*)
                  (cxml:parse "<list><item n='1'>fish &#38; chips</item></list>" (cxml-dom:make-dom-builder)))
