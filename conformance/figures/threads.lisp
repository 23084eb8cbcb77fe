;;;; The workloads behind the figures for threads. SBCL runs them too.

(defmacro definitions-of (name)
  "Stand for a benchmark program without its last form, which runs it."
  (with-open-file (stream (merge-pathnames (format nil "../bench/~A.lisp" name) *compile-file-truename*))
    `(progn ,@(butlast (loop for form = (read stream nil) while form collect form)))))

(definitions-of "trees")

(defun start-thread (function)
  (#+funcl funcl-threads:make-thread #+sbcl sb-thread:make-thread function))

(defun finish-thread (thread)
  (#+funcl funcl-threads:join-thread #+sbcl sb-thread:join-thread thread))

(defun make-lock ()
  (#+funcl funcl-threads:make-lock #+sbcl sb-thread:make-mutex))

(defmacro with-lock ((lock) &body body)
  `(#+funcl funcl-threads:with-lock #+sbcl sb-thread:with-mutex (,lock) ,@body))

(defun trees-output ()
  (with-output-to-string (*standard-output*)
    (main)))

(defun trees-twice ()
  (write-string (trees-output))
  (write-string (trees-output)))

(defun trees-in-two-threads ()
  (dolist (thread (list (start-thread #'trees-output) (start-thread #'trees-output)))
    (write-string (finish-thread thread))))

(defun count-under-lock (threads rounds)
  "Have each of THREADS add one to a count ROUNDS times, under one lock. Return the count."
  (let ((lock (make-lock))
        (count 0))
    (declare (type fixnum rounds count))
    (flet ((work ()
             (dotimes (round rounds)
               (with-lock (lock)
                 (incf count)))))
      (mapc #'finish-thread (loop repeat threads collect (start-thread #'work))))
    count))

(defun start-and-join (count)
  "Start COUNT threads, one after another. Return how many gave back their number."
  (loop for number below count
        count (eql (finish-thread (start-thread (constantly number))) number)))

(defun sum-of-fresh-lists (rounds)
  (declare (type fixnum rounds))
  (loop repeat rounds
        sum (length (the list (mapcar #'list (make-list 100)))) of-type fixnum))

(defun call-in-threads (count function)
  "Return the sum of the values of FUNCTION in COUNT threads, none of which calls it before all have started."
  (let* ((gate (make-lock))
         (threads (with-lock (gate)
                    (loop repeat count collect (start-thread (lambda () (with-lock (gate)) (funcall function)))))))
    (reduce #'+ threads :key #'finish-thread)))

(defun time-shared-allocation (threads rounds)
  "Return the microseconds of CPU that THREADS take to share ROUNDS of allocation, with their starting and ending."
  (let ((start (get-internal-run-time)))
    (assert (= (call-in-threads threads (lambda () (sum-of-fresh-lists (floor rounds threads)))) (* 100 rounds)))
    (round (* (- (get-internal-run-time) start) 1000000) internal-time-units-per-second)))

(defun look-up-symbols (threads rounds)
  "Have each of THREADS find a symbol and intern one that exists, ROUNDS times. Return how often both were found."
  (call-in-threads threads (lambda ()
                             (loop repeat rounds
                                   count (and (find-symbol "MAPCAR" "COMMON-LISP") (intern "TEST" "KEYWORD"))))))
