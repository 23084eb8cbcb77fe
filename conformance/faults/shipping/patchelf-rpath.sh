# A program still runs after Debian 12's patchelf (0.14.3) has given it a run path.
# needs: patchelf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
echo '(write-line "hello")' > a.lisp; funclc --exe a.lisp -o a
patchelf --set-rpath '$ORIGIN/../lib' a; ./a; echo "status $?"
