;;;; Generic functions need no preparing before an image is saved. Shrinkwrapping is for SBCL's sources.

(:instead-of (define-hook (:build finalize-clos)))

(:instead-of-file "shrinkwrap")
