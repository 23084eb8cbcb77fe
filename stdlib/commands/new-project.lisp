;;;; funcl --new: a copy of the files in shipped/project/, with the project's name in place of PROJECT.

(in-package "FUNCL-INTERNALS")

(defun project-name-p (name)
  (and (plusp (length name)) (alpha-char-p (char name 0))
       (every (lambda (char) (or (char<= #\a char #\z) (char<= #\0 char #\9) (find char "-_+."))) name)))

(defun with-project-name (text name)
  (with-output-to-string (stream)
    (loop with marker = "PROJECT"
          for start = 0 then (+ end (length marker))
          for end = (search marker text :start2 start)
          do (write-string text stream :start start :end end)
          while end
          do (write-string name stream))))

(defun make-project (path)
  "Make the folder of that native PATH, with a system that has its name."
  (let* ((path (string-right-trim "/" path))
         (name (subseq path (1+ (or (position #\/ path :from-end t) -1))))
         (prefix "project/"))
    (cond ((not (project-name-p name))
           (command-line-error
            "'~A' cannot name a project; expected a small letter, and then those, digits or any of - _ + ."
                               name))
          ((or (%find-package (string-upcase name)) (member name '("asdf" "uiop") :test #'string=))
           (command-line-error "'~A' cannot name a project, since a package has that name" name))
          ((not (integerp (%os-status (%simple-string path) nil)))
           (format *stderr* "~&funcl: error: ~A exists already~%" path)
           (exit 1)))
    (loop for (file . octets) in *shipped-files*
          when (eql (mismatch prefix file) (length prefix))
            do (let ((pathname (merge-pathnames (%parse-native-namestring
                                                 (format nil "~A/~A" path
                                                         (with-project-name (subseq file (length prefix)) name))))))
                 (with-open-file (stream (ensure-directories-exist pathname) :direction :output :external-format :utf-8)
                   (write-string (with-project-name (octets-to-string octets :external-format :utf-8) name) stream))))
    (format *stdout*
            "Made ~A/. In it, 'funcl --test ~A' runs the tests and 'funclc --system ~:*~A' builds the program.~%"
            path name)))
