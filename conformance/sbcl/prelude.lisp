;; Loaded before each program.
(mapc #'require '(:sb-bsd-sockets :sb-cltl2 :sb-concurrency :sb-introspect :sb-posix :sb-rotate-byte :sb-rt))

(defmacro show (&rest forms)
  "Print the values of each of FORMS on a line, or that it has signalled an error."
  `(let ((*print-pretty* nil))
     ,@(loop for form in forms
             collect `(format t "~{~S~^ ~}~%" (handler-case (multiple-value-list ,form) (error () '(:error)))))))
