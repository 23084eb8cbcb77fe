# A FIFO or a name for a descriptor is written through: never renamed, restored or deleted, also by the tools.
save() { funcl --eval "(catch 'abort (with-open-file (s \"$1\" :direction :output :if-exists ${3:-:supersede})
  (write-line \"NEW\" s) (finish-output s) $2))" </dev/null; }
abort="(throw 'abort nil)"
mkfifo pipe
for mode in :supersede :rename; do cat pipe & save pipe "$abort" $mode; wait; done
test -p pipe && echo "still a FIFO"
# This stands in for /dev/stdout, which a fault must not replace.
ln -s /proc/self/fd/1 stdout
(echo before; save stdout "$abort"; echo after) > out; cat out
echo OLDER > f; inode=$(stat -c %i f)
save /dev/fd/3 "$abort" 3<> f; cat f
echo OLDER > f; exec 4<> f; save /proc/$$/fd/4 '' :rename; cat f
test "$inode" = "$(stat -c %i f)" && echo "the same file"

echo '(princ 1)' > one.lisp
for command in 'funclc one.lisp -o stdout' 'funclc --exe one.lisp -o stdout' 'funclc one.lisp --dep-file stdout'; do
  $command > out; test -L stdout -a -s out && echo "written through"
done
ls -A
