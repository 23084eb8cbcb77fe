# A compressed program runs under QEMU, which misaligns the stack of a signal handler, and under Valgrind, which has its
# own places for shared libraries.
# needs: qemu-user valgrind
echo '(format t "~A~%" (getf (read) :port))' > app.lisp; funclc --exe app.lisp -o app
for emulator in qemu-x86_64 "valgrind --quiet --tool=none"; do
  echo '(:port #.(funcall (lambda (port) (* 2 port)) 40))' | $emulator ./app 2>&1
done
