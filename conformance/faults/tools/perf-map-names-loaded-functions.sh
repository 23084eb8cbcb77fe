# The map for perf names the functions of an object that is loaded, also those that have parameters.
echo '(defun scale (x factor) "Multiply." (* x factor))' > scale.lisp
funclc scale.lisp -o scale.fco
FUNCL_PERF_MAP=1 funcl --load scale.fco < /dev/null &
wait
cut -d ' ' -f 3- "/tmp/perf-$!.map" | grep -x SCALE
rm "/tmp/perf-$!.map"
