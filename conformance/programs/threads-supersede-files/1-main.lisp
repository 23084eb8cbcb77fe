;;;; Threads abort the superseding of their own files, in one folder. Each file comes back (the entry for CLOSE).

(defun keeps-its-text-p (name)
  (with-open-file (stream name :direction :output :if-exists :supersede)
    (write-line name stream))
  (prog1 (loop repeat 2000
               do (close (open name :direction :output :if-exists :supersede) :abort t)
               always (equal (ignore-errors (with-open-file (stream name) (read-line stream))) name))
    (ignore-errors (delete-file name))))

(prin1 (mapcar #'funcl-threads:join-thread
               (mapcar (lambda (name) (funcl-threads:make-thread #'keeps-its-text-p :arguments (list name)))
                       '("first" "second" "third"))))
