;;;; What the seeded tests share. Each is run with three arguments: a seed, a number of seconds, and a part of the
;;;; names of the subjects to try. The seed fixes every choice, but not how the system schedules the threads.

(defpackage "SEEDED" (:use "COMMON-LISP" "FUNCL-THREADS"))
(in-package "SEEDED")

(defparameter *seed* (parse-integer (first (funcl:arguments))))

(defvar *choices* *seed* "The state of this thread's choices. Random states are a subject, so this is not one.")

(defun below (limit)
  (setf *choices* (ldb (byte 61 0) (+ (* *choices* 437799614237992725) 1442695040888963407)))
  (mod (ash *choices* -29) limit))

(defun one-of (&rest items) (nth (below (length items)) items))
(defun chance (odds) (zerop (below odds)))

(defun start (function)
  "Call FUNCTION in a new thread, with choices of its own."
  (let ((choices (below 1000000000)))
    (make-thread (lambda () (let ((*choices* choices)) (funcall function))))))

(defvar *subjects* '() "Each is a name and a function that runs one round.")

(defun add-subject (name function)
  (when (search (or (third (funcl:arguments)) "") name)
    (setf *subjects* (append *subjects* (list (cons name function))))))

(defun run-rounds ()
  "Give each subject a round in turn, until the time has passed and all have had one."
  (loop with end = (+ (get-internal-real-time)
                      (* (parse-integer (second (funcl:arguments))) internal-time-units-per-second))
        for pass from 1
        do (loop for (name . function) in *subjects*
                 ;; If the process dies, this file says where.
                 do (with-open-file (out "subject" :direction :output :if-exists :supersede)
                      (format out "~A, in pass ~D" name pass))
                    (funcall function))
        until (> (get-internal-real-time) end)
        finally (funcl:gc :full t)
                (format *error-output* "~D subjects, ~D rounds of each~%" (length *subjects*) pass)
                (write-line "no fault")))

;;; Leaving a computation from outside

(defvar *stoppable* nil "True where an interrupt may unwind.")

(defmacro stoppably (&body body)
  `(catch 'stopped (let ((*stoppable* t)) ,@body)))

(defun stop (thread)
  "Unwind THREAD out of its STOPPABLY, if it is in one."
  (handler-case (interrupt-thread thread (lambda () (when *stoppable* (throw 'stopped nil))))
    (thread-error () nil)))
