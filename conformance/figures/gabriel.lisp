;;;; Times one Gabriel benchmark in any Lisp.

(defpackage "GABRIEL" (:use "COMMON-LISP") (:shadow "TIME"))

(defmacro gabriel::time (form)
  "The benchmarks' own timing would cost more than some of them."
  form)

(defun time-benchmark (source)
  "Return the microseconds of one run in decimal, as the mean over a tenth of a second."
  (let* ((name (pathname-name source))
         (*package* (find-package "GABRIEL"))
         (*standard-output* (make-broadcast-stream))
         (*print-pretty* nil))
    (load (compile-file source :output-file (compile-file-pathname (merge-pathnames name))))
    ;; The test of NAME.cl, and of its variant NAME-mod.cl, is the function TESTNAME.
    (let ((test (find-symbol (format nil "TEST~:@(~A~)" (subseq name 0 (position #\- name))))))
      (funcall test)
      (loop with start = (get-internal-run-time)
            for runs from 1
            for seconds = (progn (funcall test)
                                 (/ (- (get-internal-run-time) start) internal-time-units-per-second))
            when (>= seconds 1/10)
              return (format nil "~,3F" (/ (* seconds 1000000) runs))))))
