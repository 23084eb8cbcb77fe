# A command line that a Makefile has for SBCL gives the same output and status.
lisp="${LISP:-funcl} --noinform --dynamic-space-size 512 --control-stack-size 40 --no-sysinit --no-userinit"
$lisp --non-interactive --eval '(defun depth (n) (if (zerop n) 0 (1+ (depth (1- n)))))' \
  --eval '(format t "~D~%" (depth 800000))'; echo "status $?"
$lisp --non-interactive --eval '(error "Stop.")' 2>/dev/null; echo "status $?"
$lisp --disable-debugger --eval '(error "Stop.")' 2>/dev/null; echo "status $?"
echo '(write-line "not read")' | $lisp --quit --eval '(write-line "done")'; echo "status $?"
