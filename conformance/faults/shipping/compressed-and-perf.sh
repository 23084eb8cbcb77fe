# perf names the compressed functions of a program that it starts, and those of one that has written its map.
# needs: linux-perf
cat > app.lisp <<'END'
(defun spin () (let ((sum 0)) (dotimes (index 300000000 sum) (setf sum (logxor (ash sum -1) index)))))
(defun divide ()
  (let ((large (expt 7 30000)) (small (expt 3 9000))) (dotimes (index 400) (print (oddp (floor large small))))))
(defun main () (print (funcl-posix:getpid)) (funcall (read-from-string (first (funcl:arguments)))))
END
funclc --exe app.lisp --preload --entry main -o app
export HOME=$PWD
record() { perf record --output perf.data --quiet --event cpu-clock:u "$@"; }
busiest() { perf report --input perf.data --stdio --quiet --sort symbol | grep . | head -n 1; }
record ./app spin > /dev/null; busiest | grep -o SPIN
record ./app divide > /dev/null; busiest | grep -q 'funcl_rt\|dashu' && echo "a function of the runtime"
process=$(FUNCL_PERF_MAP=1 record env -u PERF_BUILDID_DIR ./app spin | tr -dc 0-9); busiest | grep -o SPIN
rm "/tmp/perf-$process.map"
