;;;; The sampling profiler, for processor time and for allocation. It samples all threads.

(in-package "FUNCL-INTERNALS")

(defun profiled-name (name)
  "Return NAME without the prefix of the standard's package, the user's or the current one."
  (dolist (package (list "COMMON-LISP" "COMMON-LISP-USER" (package-name *package*)) name)
    (loop with prefix = (concatenate 'string package "::")
          for start = (search prefix name)
          while (and start (or (zerop start) (find (char name (1- start)) "( ")))
          do (setf name (concatenate 'string (subseq name 0 start) (subseq name (+ start (length prefix))))))))

(defun profile-rows (stacks)
  "Return (name own-weight total-weight) for each function in STACKS, the greatest own weight first."
  (let ((rows (make-hash-table :test 'equal)))
    (loop for (weight . names) in stacks
          do (dolist (name (remove-duplicates names :test #'string=))
               (incf (third (or (gethash name rows) (setf (gethash name rows) (list name 0 0)))) weight))
             (incf (second (gethash (first (last names)) rows)) weight))
    (stable-sort (sort (loop for row being the hash-values of rows collect row) #'> :key #'third) #'> :key #'second)))

(defun print-profile (stacks kind seconds count stream)
  (let ((total (reduce #'+ stacks :key #'first)))
    (ecase kind
      (:time (format stream "~&~D sample~:P in ~,2F seconds of processor time~%" total seconds))
      (:allocation (format stream "~&About ~:D bytes allocated~%" total)))
    (format stream "   Self   Total  Function~%")
    (loop for (name own all) in (profile-rows stacks)
          repeat count
          do (format stream "~6,1F% ~6,1F%  ~A~%" (/ (* 100 own) total) (/ (* 100 all) total) name))))

(defun call-with-profiling (function &key (kind :time) flame-graph (stream *trace-output*) (count 20))
  (declare (type (member :time :allocation) kind) (type index count))
  (let ((start (get-internal-run-time)))
    (unless (%start-profile (eq kind :allocation))
      (error "A profile is being taken already."))
    (unwind-protect (funcall function)
      (let ((stacks (loop for (weight . names) in (%stop-profile)
                          when (plusp weight)
                            collect (cons weight (mapcar #'profiled-name names))))
            (seconds (/ (- (get-internal-run-time) start) internal-time-units-per-second)))
        ;; The graph comes first, since a reader that closes the table's pipe ends the process.
        (unwind-protect (when flame-graph
                          (write-flame-graph stacks (if (eq kind :time) "samples" "bytes") flame-graph))
          (when stream
            (print-profile stacks kind seconds count (%output-stream stream))))))))

(defmacro with-profiling ((&rest options &key kind flame-graph stream count) &body body)
  "Run BODY while sampling KIND, which is :TIME or :ALLOCATION. However it ends, print the COUNT costliest functions to
STREAM, and write a flame graph if FLAME-GRAPH names a file."
  (declare (ignore kind flame-graph stream count))
  `(call-with-profiling (lambda () ,@body) ,@options))
