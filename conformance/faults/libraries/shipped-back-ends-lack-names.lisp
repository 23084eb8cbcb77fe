;; Portability layers have all the names that they have in SBCL, which other libraries use.
;; needs: cl-asdf cl-usocket cl-trivial-gray-streams
(require :asdf)
(let ((*standard-output* (make-broadcast-stream)) (*error-output* (make-broadcast-stream)))
  (mapc #'asdf:load-system '("trivial-gray-streams" "usocket")))
(format t "~a~%" (and (find-package "IMPL-SPECIFIC-GRAY") t))
(format t "~a~%" (and (fboundp (find-symbol "GET-HOST-NAME" "USOCKET")) t))
