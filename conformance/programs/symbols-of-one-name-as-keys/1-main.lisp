;;; Uninterned symbols of one name are different keys, although SXHASH cannot tell them apart.

(let ((symbols (loop repeat 1000 collect (make-symbol "KEY"))))
  (dolist (test '(eq eql equal equalp))
    (let ((table (make-hash-table :test test)))
      (loop for symbol in symbols
            for index from 0
            do (setf (gethash symbol table) index))
      (format t "~A ~D ~D~%" test (hash-table-count table) (gethash (nth 700 symbols) table))))
  (format t "~D~%" (length (remove-duplicates (mapcar #'sxhash symbols)))))
