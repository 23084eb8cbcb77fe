# An executable opens a file in a format that it computes, and does not keep the compiler for that.
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > main.lisp <<'F'
(defun main ()
  (let ((name (find (first (funcl:arguments)) (funcl:external-formats) :test #'string-equal)))
    (with-open-file (in "text" :external-format name)
      (write-line (read-line in)))))
F
printf '\223\372\226\173\n' > text
for options in "" --preload; do
  funclc --exe main.lisp --entry cl-user::main -o main $options --why cl:eval 2>&1 | grep -c 'is kept'
  ./main shift_jis
done
