;; A file of any name is found by its namestring, escapes hold inside [...], and DIRECTORY can keep links.
(let ((characters "a.*?[]\\~- ")
      (count 0))
  (ensure-directories-exist "names/")
  (loop for first across characters
        do (loop for second across characters
                 do (loop for third across characters
                          for name = (coerce (list first second third) 'string)
                          do (dolist (native (list name (concatenate 'string name "/" name)))
                               (let ((pathname (funcl:parse-native-namestring native)))
                                 (incf count)
                                 (unless (string= native (funcl:native-namestring (pathname (namestring pathname))))
                                   (print native))))
                             (let* ((file (merge-pathnames (funcl:parse-native-namestring name) (truename "names/")))
                                    (pattern (format nil "names/~{[\\~C]~}" (coerce name 'list))))
                               (close (open file :direction :output))
                               (unless (and (equal (directory (namestring file)) (list file))
                                            (equal (pathname (namestring (pathname pattern))) (pathname pattern))
                                            (or (find #\. name) (equal (directory pattern) (list file))))
                                 (print name))
                               (delete-file file)))))
  (format t "~D names~%" count))

(loop for (name pattern) in '(("b" "[a-c]") ("b" "[a\\-c]") ("-" "[a\\-c]") ("\\\\" "[a\\]]")
                              ("^" "[\\]-a]") (".x" "[a.b]x"))
      do (format t "~A ~A ~A~%" name pattern (pathname-match-p name pattern)))

(ensure-directories-exist "real/inner/")
(close (open "real/file" :direction :output))
(funcl:run-program "sh" '("-c" "ln -s real link; ln -s file real/alias"))
(dolist (pattern '("link/*.*" "link/" "link/file" "./link/./*/" "link/../real/a*" "l*/**/"))
  (format t "~A: ~{~A~^ ~}~%" pattern (mapcar #'enough-namestring (directory pattern :resolve-symlinks nil))))
