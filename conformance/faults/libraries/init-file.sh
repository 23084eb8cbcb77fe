# funcl starts by loading its init file, unless it runs a script or has --no-userinit. funclc never does.
export XDG_CONFIG_HOME=$PWD
mkdir funcl; echo '(write-line "init")' >funcl/init.lisp
echo '(write-line "program")' >program.lisp
funcl --load program.lisp </dev/null
funcl --no-userinit --load program.lisp </dev/null
funcl --script program.lisp
funclc program.lisp
