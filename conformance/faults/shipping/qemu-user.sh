# A program runs under qemu-user, which keeps the gaps between an executable's segments reserved.
# needs: qemu-user
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
echo '(write-line "hello")' > a.lisp; funclc --exe a.lisp -o a
timeout 30 qemu-x86_64 ./a 2>&1; echo "status $?"
