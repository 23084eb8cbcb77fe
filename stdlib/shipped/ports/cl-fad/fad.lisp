;;;; The port of cl-fad's functions on files and directories.

(defun list-directory (dirname &key (follow-symlinks t))
  "Return the files and directories in DIRNAME. Unless FOLLOW-SYMLINKS is true, a link stands for itself."
  (when (wild-pathname-p dirname)
    (error "Cannot list ~A, which is wild." dirname))
  (directory (directory-wildcard dirname) :resolve-symlinks follow-symlinks))

(defun file-exists-p (pathspec)
  "Return the truename of the file or directory PATHSPEC, or NIL if there is none."
  (probe-file pathspec))

(defun delete-directory-and-files (dirname &key (if-does-not-exist :error))
  "Delete the directory DIRNAME with all that it holds, but not what its links lead to."
  (cond ((directory-exists-p dirname) (funcl:delete-directory (pathname-as-directory dirname) :recursive t))
        ((eq if-does-not-exist :error) (error "There is no directory ~A to delete." dirname)))
  (values))
