;;;; What the fuzzers of this folder share. They are loaded together and saved as a program, whose entry is MAIN.
;;;; With no arguments it lists its subjects. With SEED TRIALS SUBJECT, in an empty folder, it tries that subject and
;;;; prints each thing that is wrong. If the file trace.txt exists, each attempt is described there before it is
;;;; made, so after a fault the last line names the cause.

(defpackage "ROBUSTNESS" (:use "COMMON-LISP"))
(in-package "ROBUSTNESS")

;;; Chance

(defvar *chance* 0 "The state of a linear congruential generator.")

(defun below (limit)
  (setf *chance* (ldb (byte 64 0) (+ (* *chance* 6364136223846793005) 1442695040888963407)))
  (mod (ash *chance* -33) limit))

(defun one-in (count)
  (zerop (below count)))

(defun pick (sequence)
  (elt sequence (below (length sequence))))

;;; Attempts

(defvar *trace-file* nil)

(defmacro with-brief-printing (&body body)
  `(with-standard-io-syntax
     (let ((*print-readably* nil) (*print-circle* t) (*print-length* 12) (*print-level* 6)
           (*package* (find-package "ROBUSTNESS")))
       ,@body)))

(defun complain (description control &rest arguments)
  (with-brief-printing
    (format t "~S: ~?~%" description control arguments)))

(defun library-defect-p (outcome)
  "Whether OUTCOME says that one of the library's own names is undefined, which no input should bring about."
  (and (typep outcome '(or undefined-function unbound-variable))
       (symbolp (cell-error-name outcome))
       (eq (symbol-package (cell-error-name outcome)) (find-package "FUNCL-INTERNALS"))))

(defun call-in-isolation (function)
  "Call FUNCTION with streams of its own. Return its values as a list, or what it signalled."
  (let* ((stream (make-two-way-stream (make-string-input-stream "y (a b) 12") (make-broadcast-stream)))
         (*standard-input* stream) (*standard-output* stream) (*error-output* stream) (*trace-output* stream)
         (*terminal-io* stream) (*query-io* stream) (*debug-io* stream))
    (block call
      (flet ((leave (condition) (return-from call condition)))
        (let ((funcl-internals::*debugger* #'leave))
          (handler-bind ((serious-condition #'leave))
            (restart-case (multiple-value-list (funcall function))
              (abort () '()))))))))

(defun attempt (description function)
  "Call FUNCTION as CALL-IN-ISOLATION does, and print what comes of it, which shows a malformed object."
  (when *trace-file*
    (with-brief-printing (print description *trace-file*))
    (finish-output *trace-file*))
  (let ((outcome (call-in-isolation function)))
    (dolist (outcome (list outcome (call-in-isolation (lambda () (with-brief-printing (princ outcome))))))
      (when (library-defect-p outcome)
        (complain description "~A" outcome)))
    outcome))

;;; Subjects

(defvar *subjects* '() "A (name . function) for each subject. The function takes the number of trials.")

(defun add-subject (kind name function)
  (push (cons (with-brief-printing (format nil "~A ~A" kind name)) function) *subjects*))

(defun main ()
  (destructuring-bind (&optional seed trials subject) (funcl:arguments)
    (cond ((null subject) (format t "~{~A~%~}" (reverse (mapcar #'car *subjects*))))
          (t (setf *chance* (+ (parse-integer seed) (ash (position subject *subjects* :key #'car :test #'string=) 32)))
             (with-open-file (*trace-file* "trace.txt" :direction :output :if-exists :overwrite :if-does-not-exist nil)
               (funcall (cdr (assoc subject *subjects* :test #'string=)) (parse-integer trials)))
             (funcl:gc :full t)))))
