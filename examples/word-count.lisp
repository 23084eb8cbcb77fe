;;;; Prints the commonest words of standard input: cargo xtask run examples/word-count.lisp < README.md

(defun words (line)
  (loop for start = (position-if #'alpha-char-p line) then (position-if #'alpha-char-p line :start end)
        for end = (and start (or (position-if-not #'alpha-char-p line :start start) (length line)))
        while start
        collect (string-downcase (subseq line start end))))

(let ((counts (make-hash-table :test #'equal)))
  (loop for line = (read-line *standard-input* nil)
        while line
        do (dolist (word (words line))
             (incf (gethash word counts 0))))
  (format t "~:D different word~:P~%" (hash-table-count counts))
  (loop repeat 10
        for (word . count) in (sort (loop for word being the hash-keys of counts using (hash-value count)
                                          collect (cons word count))
                                    #'> :key #'cdr)
        do (format t "~7:D ~A~%" count word)))
