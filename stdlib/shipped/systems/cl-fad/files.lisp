;;;; The functions of cl-fad that list, copy and delete files.

(in-package "CL-FAD")

(defun file-exists-p (designator)
  "Return the true name of the file or directory, or NIL if there is none."
  (probe-file designator))

(defun directory-exists-p (designator)
  "Return the true name of the directory, or NIL if there is none."
  (let ((truename (probe-file designator)))
    (and truename (directory-pathname-p truename))))

(defun existing-directory (designator if-does-not-exist)
  (check-type if-does-not-exist (member :error :ignore))
  (let ((pathname (pathname-as-directory designator)))
    (cond ((directory-exists-p pathname) pathname)
          ((eq if-does-not-exist :error) (error "~S is not a directory." pathname)))))

(defun list-directory (designator &key (follow-symlinks t))
  "Return the files and directories in a directory. With FOLLOW-SYMLINKS they are true names."
  (directory (make-pathname :name :wild :type :wild :defaults (pathname-as-directory designator))
             :resolve-symlinks follow-symlinks))

(defun walk-directory (designator function &key directories (if-does-not-exist :error) (test (constantly t))
                                             (follow-symlinks t))
  "Call FUNCTION on each file under a directory that passes TEST. With DIRECTORIES it gets those too: after their
contents, or for :BREADTH-FIRST before them, and then one that fails TEST is not entered."
  (labels ((offer (pathname)
             (when (funcall test pathname)
               (funcall function pathname)
               t))
           (enter (directory)
             (mapc #'visit (list-directory directory :follow-symlinks follow-symlinks)))
           (visit (pathname)
             (cond ((not (directory-pathname-p pathname)) (offer pathname))
                   ((eq directories :breadth-first) (and (offer pathname) (enter pathname)))
                   (t (enter pathname)
                      (and directories (offer pathname))))))
    (let ((root (existing-directory designator if-does-not-exist)))
      (when root
        (visit root))
      (values))))

(defun copy-stream (from to &optional (check-p t))
  "Write the rest of the stream FROM to the stream TO. With CHECK-P, first make sure that TO takes such elements."
  (let ((type (stream-element-type from)))
    (when (and check-p (not (subtypep type (stream-element-type to))))
      (error "~S has elements of type ~S, which ~S does not take." from type to))
    (loop with buffer = (make-array 16384 :element-type type)
          for end = (read-sequence buffer from)
          while (plusp end)
          do (write-sequence buffer to :end end))
    (values)))

(defun copy-file (from to &key overwrite)
  "Copy the octets of the file FROM to the file TO, which may exist only with OVERWRITE."
  (with-open-file (input from :element-type '(unsigned-byte 8))
    (with-open-file (output to :element-type '(unsigned-byte 8) :direction :output
                               :if-exists (if overwrite :supersede :error))
      (copy-stream input output))))

(defun delete-directory-and-files (designator &key (if-does-not-exist :error))
  "Delete a directory and all that it holds, following no link."
  (let ((directory (existing-directory designator if-does-not-exist)))
    (when directory
      (funcl:delete-directory directory :recursive t))
    (values)))
