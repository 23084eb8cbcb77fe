# funcl starts by loading ~/.funclrc, unless it runs a script or has --no-init.
export HOME=$PWD
echo '(write-line "init")' >.funclrc
echo '(write-line "program")' >program.lisp
funcl --load program.lisp </dev/null
funcl --no-init --load program.lisp </dev/null
funcl --script program.lisp
