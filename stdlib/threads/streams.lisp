;;;; Threads: sharing standard output and standard error. From when a second thread starts, each operation on
;;;; them takes a lock, and none goes through the output window unseen.

(in-package "FUNCL-INTERNALS")

(defun guard-descriptor-stream (stream lock)
  "Make the output operations of STREAM hold LOCK."
  (let ((write-char (%stream-write-char-function stream))
        (write-string (%stream-write-string-function stream))
        (control (%stream-control-function stream)))
    (setf (descriptor-lock stream) lock
          (%stream-write-char-function stream)
          (lambda (stream char) (with-recursive-lock (lock) (funcall write-char stream char)))
          (%stream-write-string-function stream)
          (lambda (stream string start end) (with-recursive-lock (lock) (funcall write-string stream string start end)))
          (%stream-control-function stream)
          (lambda (stream operation argument) (with-recursive-lock (lock) (funcall control stream operation argument)))
          (%stream-output-limit stream) 0)))

(defun share-standard-streams ()
  "The two streams have one lock, because writing to either can flush the other."
  (unless (descriptor-lock *stderr*)
    (let ((lock (make-lock :name "standard output")))
      (guard-descriptor-stream *stdout* lock)
      (guard-descriptor-stream *stderr* lock))))
