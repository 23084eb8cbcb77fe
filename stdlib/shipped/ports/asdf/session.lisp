;;;; The port of ASDF/SESSION.

(defun compute-file-stamp (namestring)
  "Return when a file was written, or T if it is missing. Seconds would hide an edit made right after a build."
  (with-pathname-defaults ()
    (handler-case (if namestring (funcl-internals::file-write-nanoseconds namestring) t)
      (file-error () t))))
