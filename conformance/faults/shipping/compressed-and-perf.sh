# perf names a compressed function, given the map of the process.
# needs: linux-perf
cat > app.lisp <<'END'
(defun spin () (let ((sum 0)) (dotimes (index 300000000 sum) (setf sum (logxor (ash sum -1) index)))))
(defun main () (print (funcl-posix:getpid)) (funcall (read-from-string "spin")))
END
funclc --exe app.lisp --preload --entry main -o app
export HOME=$PWD
process=$(FUNCL_PERF_MAP=1 perf record --output perf.data --quiet --event cpu-clock:u ./app | tr -dc 0-9)
perf report --input perf.data --stdio --quiet --sort symbol | grep . | head -n 1 | grep -o SPIN
rm "/tmp/perf-$process.map"
