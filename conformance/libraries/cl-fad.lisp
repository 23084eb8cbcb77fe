;; expect: Listed: ("inner" "note") Kept: "text" Gone: NIL

(asdf:load-system "cl-fad")

(ensure-directories-exist "tree/inner/")
(let ((file (fad:with-output-to-temporary-file (stream :template "kept-%") (write-string "text" stream))))
  (fad:copy-file file "tree/note")
  (uiop:run-program (list "ln" "-s" (uiop:native-namestring (uiop:getcwd)) "tree/inner/link"))
  (let ((names (mapcar (lambda (entry) (pathname-name (fad:pathname-as-file entry))) (fad:list-directory "tree"))))
    (fad:delete-directory-and-files "tree")
    (format t "~&Listed: ~S Kept: ~S Gone: ~S~%" names (uiop:read-file-string file) (fad:file-exists-p "tree"))))
