(defun shell (command &rest options)
  (apply #'funcl:run-program "sh" (list "-c" command) options))

(defun output-of (command &rest options)
  (with-output-to-string (stream)
    (apply #'shell command :output stream options)))

(defun show (&rest values)
  (format t "~{~S~^ ~}~%" values))

(multiple-value-call #'show (funcl:process-status (shell "exit 3")))
(show (output-of "tr -d '\\n' | tr a-z A-Z" :input (make-string-input-stream "café")))
(show (output-of "printf out; printf err >&2") (output-of "printf out; printf err >&2" :error nil))
(show (length (output-of "head -c 300000 /dev/zero; head -c 300000 /dev/zero >&2")))
(show (with-output-to-string (stream) (funcl:run-program "printf" '("%s|" "two words" "$HOME" "") :output stream)))

(setf (funcl:getenv "GREETING") "héllo")
(show (output-of "printf \"$GREETING\"") (output-of "printf \"$GREETING$OWN\"" :environment '(("OWN" . "own"))))
(setf (funcl:getenv "GREETING") nil)
(show (funcl:getenv "GREETING") (assoc "GREETING" (funcl:environment-variables) :test #'string=))

(let ((process (funcl:run-program "cat" '() :wait nil :input :stream :output :stream)))
  (write-line "there and back" (funcl:process-input process))
  (finish-output (funcl:process-input process))
  (show (read-line (funcl:process-output process)) (funcl:process-status process) (funcl:process-kill process))
  (funcl:process-close (funcl:process-wait process))
  (multiple-value-call #'show (funcl:process-status process) (funcl:process-exit-code process)))

(let ((folder (ensure-directories-exist (merge-pathnames (funcl:parse-native-namestring "a*b" :as-directory t)))))
  (shell "printf made >file" :directory folder)
  (setf (funcl:current-directory) folder)
  (show (output-of "cat file; rm file") (last (pathname-directory (funcl:current-directory))))
  (setf (funcl:current-directory) "..")
  (show (funcl:delete-directory folder) (probe-file folder)))

(show (handler-case (funcl:run-program "no-such-program" '())
        (error (condition) (and (search "no-such-program" (princ-to-string condition)) :refused))))
(format t "ours, ")
(shell "echo then theirs" :output t)
