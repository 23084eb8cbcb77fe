;; No amount of output makes Lisp and a program wait for each other, and none of it is lost.
(defun sh (script &rest options)
  (apply #'funcl:run-program "sh" (list "-c" script) options))

(defun count-lines (stream)
  (loop for count from 0
        for line = (read-line stream nil)
        while line
        do (assert (= (parse-integer line) (1+ count)))
        finally (return count)))

(defun show (label &rest values)
  (format t "~A:~{ ~S~}~%" label values))

(let ((process (sh "seq 100000; seq 90000 >&2; cat" :input :stream :output :stream :error :stream)))
  (show "wait t" (listen (funcl:process-output process))
        (count-lines (funcl:process-output process)) (count-lines (funcl:process-error process))))

(let ((process (sh "seq 100000" :output :stream :wait nil)))
  (show "wait later" (funcl:process-exit-code (funcl:process-wait process))
        (with-output-to-string (out) (sh "tail -n1 | tr -d '\\n'" :input (funcl:process-output process) :output out))))

(let ((process (sh "seq 90000 >&2; seq 100000" :output :stream :error :stream :wait nil)))
  (show "other pipe" (count-lines (funcl:process-output process)) (count-lines (funcl:process-error process))))

(let ((process (sh "cat" :input :stream :output :stream :wait nil)))
  (with-open-stream (in (funcl:process-input process))
    (loop for number from 1 to 100000 do (format in "~D~%" number)))
  (show "write first" (count-lines (funcl:process-output process))))

(let* ((process (sh "seq 100000" :output :stream :wait nil))
       (waiters (loop repeat 3 collect (funcl-threads:make-thread #'funcl:process-wait :arguments (list process)))))
  (show "threads" (count-lines (funcl:process-output process))
        (mapcar #'funcl:process-exit-code (mapcar #'funcl-threads:join-thread waiters))))

(let* ((source (sh "seq 100000" :output :stream :wait nil))
       (sink (sh "cat" :input (funcl:process-output source) :output "copy" :wait nil)))
  (mapc #'funcl:process-wait (list source sink))
  (show "pipeline" (with-open-file (in "copy") (count-lines in))))

(let* ((out (make-string-output-stream))
       (process (sh "seq 100000; touch done" :output out :wait nil)))
  (loop until (probe-file "done") do (sleep 0.01))
  (funcl:process-wait process)
  (show "unwatched" (count-lines (make-string-input-stream (get-output-stream-string out)))))

(show "reopened" (with-output-to-string (out) (sh "printf a; printf b > /dev/stderr; printf c" :output out)))

(dotimes (round 2)
  (sh "printf a; printf b >&2; printf c" :output "log" :error "./log")
  (show "one file" (with-open-file (in "log") (read-line in))))

(defclass endless (funcl-gray:fundamental-character-input-stream)
  ((text :initform (coerce (format nil "first~%") 'list))))

(defmethod funcl-gray:stream-read-char ((stream endless))
  (or (pop (slot-value stream 'text)) (loop (sleep 1))))

(show "endless"
      (with-output-to-string (out) (sh "read line; printf $line" :input (make-instance 'endless) :output out)))

(with-open-file (out "tool" :direction :output)
  (write-line "printf \"$1\"" out))
(sh "chmod +x tool")
(setf (funcl:getenv "PATH") (format nil "/nowhere:.:~A" (funcl:getenv "PATH")))
(show "script" (with-output-to-string (out) (funcl:run-program "tool" '("a b") :output out :environment '())))
