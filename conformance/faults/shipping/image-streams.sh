# What the build left open fails when the program uses it, also through other streams. The build's output is not lost.
seq 1000 > input
cat > app.lisp <<'L'
(defvar *text* (open "text" :direction :output :if-exists :supersede))
(defvar *bytes* (open "bytes" :direction :output :if-exists :supersede :element-type '(unsigned-byte 8)))
(defvar *latin* (open "latin" :direction :output :if-exists :supersede :external-format :latin-1))
(defvar *input* (open "input"))
(defvar *noise* (open "/dev/urandom" :element-type '(unsigned-byte 8)))
(defvar *process* (funcl:run-program "seq" '("100") :output :stream :wait nil))
(defvar *broadcast* (make-broadcast-stream *text*))
(defvar *joined* (make-concatenated-stream *input*))
(write-line "built" *broadcast*) (write-byte 65 *bytes*) (write-line "built" *latin*)
(read-line *joined*) (read-byte *noise*) (read-line (funcl:process-output *process*))
(funcl:process-wait *process*)
(setf *trace-output* *text*)
(defmacro try (&rest forms)
  `(progn ,@(loop for form in forms
                  collect `(write-string (handler-case (progn ,form "SILENT ")
                                           (stream-error (c) (if (search "built" (princ-to-string c)) "loud " "vague ")))))
          (terpri)))
(defun main ()
  (try (write-char #\a *text*) (write-string "a" *broadcast*) (write-byte 1 *bytes*) (write-char #\a *latin*)
       (write-sequence (make-array 3 :element-type '(unsigned-byte 8)) *bytes*) (finish-output *text*))
  (try (read-char *input*) (read-line *joined*) (peek-char nil *input*) (listen *input*) (read-byte *noise*)
       (read-sequence (make-array 3 :element-type '(unsigned-byte 8)) *noise*)
       (read-line (funcl:process-output *process*)))
  (format t "~A ~A ~A ~A~%" (open-stream-p *text*) (close *text*) (funcl:process-pid *process*)
          (eq *trace-output* *text*)))
L
funclc --exe app.lisp --entry cl-user::main --preload -o preloaded
funclc --exe app.lisp --entry cl-user::main --preload -o again 3</dev/null 4</dev/null
cmp preloaded again && ./preloaded && cat text latin bytes && echo
funcl --load app.lisp --eval '(funcl:save-image "saved" :entry (quote main))' \
      --eval '(write-line (read-line *input*) *text*)' </dev/null
./saved && cat text

cat > socket.lisp <<'L'
(defvar *listener* (funcl-sockets:socket-listen "127.0.0.1" 0))
(defvar *client* (funcl-sockets:socket-connect "127.0.0.1" (nth-value 1 (funcl-sockets:socket-local-address *listener*))))
(write-line "built" *client*)
(defun main ()
  (format t "~A~%" (list (ignore-errors (write-line "lost" *client*)) (ignore-errors (funcl-sockets:socket-accept *listener*)))))
L
funclc --exe socket.lisp --entry cl-user::main --preload -o socket && ./socket

# The image has left the WITH-LOCK in which it was saved.
funcl --eval '(defvar *lock* (funcl-threads:make-lock))' --eval '
  (funcl-threads:with-lock (*lock*)
    (funcl:save-image "locked" :entry (lambda () (funcl-threads:with-lock (*lock*) (write-line "lock is free")))))' </dev/null
./locked
