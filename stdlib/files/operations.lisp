;;;; Files (chapter 20): finding, listing, renaming and deleting files.

(in-package "FUNCL-INTERNALS")

(defconstant +unix-epoch+ 2208988800
  "The universal time of the start of 1970.")

(defun native-pathname-by-kind (name)
  (%parse-native-namestring name (eq (file-status-kind (%os-status name t)) :directory)))

(defun native-truename (name)
  "Return the truename of the file NAME, or a negated error number. That of a directory is in directory
form. A link that leads nowhere is its own truename."
  (let* ((name (without-final-slash name))
         (status (%os-status name nil))
         ;; Resolving a name takes a system call for each of its parts, which a missing file is spared.
         (resolved (if (file-status-kind status) (%os-real-path name) status)))
    (cond ((stringp resolved) (native-pathname-by-kind resolved))
          ((eq (file-status-kind status) :link)
           (let* ((folder (native-folder name))
                  (parent (%os-real-path (concatenate 'string folder "."))))
             (if (stringp parent)
                 (native-pathname-by-kind (concatenate 'string parent "/" (subseq name (length folder))))
                 parent)))
          (t resolved))))

(defun native-pathname-through-links (name)
  "Return the absolute pathname of the file NAME, with no . or .. in it, or NIL if there is no such file. Only the
links that come before a .. are resolved."
  (let* ((words (split-at-character name #\/))
         (start (1+ (or (position ".." words :test #'string= :from-end t) -1))))
    (flet ((join (prefix words)
             (dolist (word words prefix)
               (unless (member word '("" ".") :test #'string=)
                 (setf prefix (concatenate 'string prefix "/" word))))))
      (let* ((root (if (eql (position #\/ name) 0) "/" "."))
             (base (if (and (zerop start) (string= root "/")) "" (%os-real-path (join root (subseq words 0 start))))))
        (and (stringp base)
             (file-status-kind (%os-status (without-final-slash name) nil))
             (native-pathname-by-kind (join (if (string= base "") "/" base) (nthcdr start words))))))))

(defun designated-truename (pathspec)
  (let ((name (system-file-name pathspec)))
    (note-input :truename name)
    (native-truename name)))

(defun truename (filespec)
  "Return the canonical pathname of the existing file FILESPEC."
  (check-file-result (pathname filespec) "find" (designated-truename filespec)))

(defun probe-file (pathspec)
  "Return the truename of the file PATHSPEC, or NIL if there is no such file."
  (let ((result (designated-truename pathspec)))
    (unless (missing-file-result-p result)
      (check-file-result (pathname pathspec) "look for" result))))

(defun existing-file-status (pathspec)
  (let ((name (system-file-name pathspec)))
    (note-input :truename name)
    (check-file-result (pathname pathspec) "find" (%os-status name t))))

(defun file-write-date (pathspec)
  "Return the universal time at which the file PATHSPEC was last written."
  (+ (file-status-write-time (existing-file-status pathspec)) +unix-epoch+))

(defun file-author (pathspec)
  "Return the name of the owner of the file PATHSPEC, or NIL if it is unknown."
  (values (find-user (file-status-owner (existing-file-status pathspec)))))

(defun publish-before-moving (filespec name action)
  "What is renamed or deleted while it is being replaced is the new file. Return the replacements of the file NAME."
  (let ((replacements (if (designated-replacement filespec)
                          (list (designated-replacement filespec))
                          (remove name (own-replacements name) :key #'replacement-spare :test #'equal))))
    (dolist (replacement (reverse replacements) replacements)
      (check-file-result (pathname filespec) action (publish-replacement replacement :share)))))

(defun delete-file (filespec)
  "Delete the file FILESPEC. If it is a link, delete the link."
  (let ((name (system-file-name filespec)))
    (publish-before-moving filespec name "delete")
    (check-file-result (pathname filespec) "delete" (%os-remove-file name))
    t))

(defun rename-file (filespec new-name)
  "Give the file FILESPEC the name NEW-NAME, merged with its old one. Return that pathname, and the old and
new truenames."
  (when (designated-replacement filespec)
    (flush-descriptor-stream filespec))
  (let* ((old-pathname (merge-pathnames filespec))
         (new-pathname (merge-pathnames new-name old-pathname))
         (old-truename (truename filespec))
         (old-name (system-file-name old-pathname))
         (name (system-file-name new-pathname))
         (replacements (publish-before-moving filespec old-name "rename")))
    (check-file-result old-pathname "rename"
                       (without-interrupts
                         (let ((result (%os-rename old-name name)))
                           (when (zerop result)
                             (dolist (replacement replacements)
                               (follow-renaming replacement name))
                             (when (typep filespec 'file-stream)
                               (setf (%file-stream-pathname filespec) new-pathname
                                     (descriptor-name filespec) name)))
                           result)))
    (values new-pathname old-truename (truename new-pathname))))

(defun ensure-directories-exist (pathspec &key verbose (mode #o777))
  "Create the missing directories that lead to the file PATHSPEC, with the permissions MODE less the umask.
Return PATHSPEC, and true if any was missing."
  (declare (type (integer 0 #o7777) mode))
  (let* ((pathname (translate-logical-pathname (merge-pathnames pathspec)))
         (name (%native-namestring (assemble-pathname :unspecific (%pathname-folders pathname) nil nil nil)))
         (created-p nil))
    (flet ((directory-p (name)
             (eq (file-status-kind (%os-status name t)) :directory)))
      (loop for slash = (position #\/ name) then (position #\/ name :start (1+ slash))
            while slash
            do (let ((prefix (subseq name 0 (1+ slash))))
                 (unless (directory-p prefix)
                   (when verbose
                     (format t "~&; Creating directory ~A~%" prefix))
                   (let ((result (%os-make-directory prefix mode)))
                     ;; Another process may have made it since the test above.
                     (unless (directory-p prefix)
                       (system-file-error (%parse-native-namestring prefix) "create the directory" result)))
                   (setf created-p t)))))
    (values pathspec created-p)))

;;; Listing

(defun directory-entries (prefix)
  "Return the names in the directory PREFIX, which is empty or ends in a slash."
  (let ((entries (retrying-open (%os-list-directory (concatenate 'string prefix ".")))))
    (when (out-of-descriptors-p entries)
      (system-file-error (%parse-native-namestring prefix) "list" entries))
    (and (listp entries) entries)))

(defun map-matching-directories (function prefix words pathname)
  "Call FUNCTION on the name of each directory that WORDS lead to from PREFIX. :WILD-INFERIORS does not
follow links, so it cannot go round in a circle."
  (flet ((descend (entry words)
           (map-matching-directories function (concatenate 'string prefix entry "/") words pathname))
         (directory-p (entry follow-p)
           (eq (file-status-kind (%os-status (concatenate 'string prefix entry) follow-p)) :directory)))
    (let ((word (first words)))
      (cond ((null words) (funcall function prefix))
            ((eq word :wild-inferiors)
             (map-matching-directories function prefix (rest words) pathname)
             (dolist (entry (directory-entries prefix))
               (when (directory-p entry nil)
                 (descend entry words))))
            ((wild-word-p word)
             (dolist (entry (directory-entries prefix))
               (when (and (word-matches-p entry word) (directory-p entry t))
                 (descend entry (rest words)))))
            (t (descend (native-directory-word word pathname) (rest words)))))))

(defun matching-entries (prefix name type)
  "Return the names in the directory PREFIX that match NAME and TYPE. With neither, it is the directory itself."
  (cond ((and (null name) (null type)) (list (if (string= prefix "") "." "")))
        ((or (null name) (wild-word-p name) (wild-word-p type))
         (remove-if-not (lambda (entry)
                          (let ((dot (type-dot-position entry t)))
                            (and (word-matches-p (subseq entry 0 dot) (or name :wild))
                                 (word-matches-p (and dot (subseq entry (1+ dot))) type))))
                        (directory-entries prefix)))
        (type (list (concatenate 'string name "." type)))
        (t (list name))))

(defun directory (pathspec &key (resolve-symlinks t))
  "Return the truenames of the files and directories that match PATHSPEC, sorted by name. If RESOLVE-SYMLINKS
is false, the names keep the links by which they were found."
  (let* ((pathname (translate-logical-pathname (merge-pathnames pathspec)))
         (directory (%pathname-folders pathname))
         (found '()))
    (check-directory-ascent pathname)
    (reveal-files nil nil)
    (note-input :listing (list pathname resolve-symlinks))
    (map-matching-directories
     (lambda (prefix)
       (dolist (entry (matching-entries prefix (present-component (%pathname-name pathname))
                                        (present-component (%pathname-type pathname))))
         (let ((truename (funcall (if resolve-symlinks #'native-truename #'native-pathname-through-links)
                                  (concatenate 'string prefix entry))))
           (when (pathnamep truename)
             (push (cons (%native-namestring truename) truename) found)))))
     (if (and (eq (first directory) :absolute) (not (home-directory-word-p (second directory)))) "/" "")
     (rest directory)
     pathname)
    (loop for ((name . truename) next) on (sort found #'string< :key #'car)
          unless (equal name (car next))
            collect truename)))
