# What the tools, COMPILE-FILE and SAVE-IMAGE write goes through a symbolic link, and a private file stays private.
echo '(princ 1)' > one.lisp; mkdir real; umask 022
name='(make-pathname :name "out" :type :unspecific)'
try() {
  echo earlier-contents > real/out; chmod 600 real/out; ln -sf real/out out
  "$@" </dev/null >/dev/null 2>&1
  echo "$(readlink out) $(stat -c %a real/out) $(grep -cx earlier-contents real/out) $(ls -A real)"
}
try funclc one.lisp -o out
try funclc one.lisp --dep-file out
try funcl --eval "(compile-file \"one.lisp\" :output-file $name)"
try funclc --exe --preload one.lisp -o out
try funcl --eval '(funcl:save-image "out")'
