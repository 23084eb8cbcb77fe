# A dropped file stream is written out and closed after a collection, with no thread, and descriptors never run out.
cat > a.lisp <<'L'
(defun descriptors () (length (directory "/proc/self/fd/*" :resolve-symlinks nil)))
(defun drop (name mode text)
  (write-line text (open name :direction :output :if-exists mode :if-does-not-exist :create))
  nil)
(defun contents (name) (with-open-file (in name) (loop for line = (read-line in nil) while line collect line)))
(let ((before (descriptors))
      (kept (open "kept" :direction :output)))
  (drop "log" :append "logged")
  (drop "state" :supersede "saved")
  (funcl:gc :full t)
  (write-line "kept" kept)
  (close kept)
  (format t "~S ~S ~S ~D~%" (contents "log") (contents "state") (contents "kept") (- (descriptors) before)))
(dotimes (count 1000)
  (drop "many" :append "line")
  (drop "last" :supersede (princ-to-string count))
  (read-line (open "log")))
(drop "state" :supersede "dropped")
(with-open-file (out "state" :direction :output :if-exists :supersede) (write-line "later" out))
(format t "threads: ~D~%" (length (directory "/proc/self/task/*/")))
L
funclc --exe a.lisp -o a
(ulimit -n 40; ./a); wc -l < many; cat last state

# A reader that is slow holds up no collection, and gets everything in the end.
mkfifo pipe
cat > b.lisp <<'L'
(defun drop ()
  (let ((out (open "pipe" :direction :output :if-exists :append :element-type '(unsigned-byte 8))))
    (write-sequence (make-array 65536 :element-type '(unsigned-byte 8)) out)
    (write-byte 1 out)
    nil))
(drop)
(funcl:gc :full t)
(close (open "collected" :direction :output))
L
(until [ -e collected ]; do sleep 0.05; done; wc -c) < pipe &
timeout 60 funcl --script b.lisp; touch collected; wait
