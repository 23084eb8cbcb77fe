# As with execvp(3), an executable text file with no #! line is run by the shell.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
echo 'echo ran' > tool; chmod +x tool
echo '(require :asdf) (write-line (uiop:run-program (list "./tool") :output :line))' > a.lisp
funcl --script a.lisp 2>/dev/null
