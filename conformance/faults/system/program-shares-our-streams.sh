# A program gets our descriptors: after what we have written, from where we have read, and before our input ends.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > main.lisp <<'F'
(require :asdf)
(defun shell-reads-a-line ()
  (uiop:run-program "read line; echo \"shell: $line\"" :input t :output t))
(format t "lisp: ~A~%" (read-line))
(uiop:run-program "true" :input t)
(shell-reads-a-line)
(format t "lisp: ~A~%" (read-line))
(format t "head: ~A" (uiop:run-program '("head" "-n1") :input *terminal-io* :output :string))
(write-string "lisp, ")
(uiop:run-program "printf 'caf\\351\\n'" :output *standard-output* :force-shell t)
F
printf 'one\ntwo\nthree\nfour\n' > lines
funcl --script main.lisp < lines | cat -v
# The writer stays, so this input does not end.
mkfifo fifo; exec 3<> fifo; cat lines >&3
timeout 100 funcl --script main.lisp < fifo | cat -v
exec 3>&-
echo '(read-line) (funcl:run-program "cksum" () :input t :output t)' > rest.lisp
seq 100000 | funcl --script rest.lisp > ours
seq 2 100000 | cksum | cmp - ours && echo "the rest arrives"
