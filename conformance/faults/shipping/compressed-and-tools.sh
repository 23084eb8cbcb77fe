# A compressed program is reproducible, lists its symbols, has backtraces with lines, saves standalone images, and
# survives strip and patchelf. gdb runs it without stopping at the faults that unpack it.
# needs: binutils gdb patchelf
cat > app.lisp <<'END'
(defun step-of (number)
  (1+ (/ 12 number)))
(declaim (notinline step-of))
(defun by-name () (* 5 (step-of 12)))
(defun main () (format t "~A~%" (list (step-of 3) (eval (read-from-string (first (funcl:arguments)))))))
END
funclc app.lisp
link() { funcl-ld app.fco --preload --entry main "$@"; }
link --no-compress -o plain; funcl-ld --dump-static-symbol-pool plain > pool
for options in --compress ""; do
  link $options -o app; taskset -c 0 funcl-ld app.fco --preload --entry main $options -o again
  cmp app again && [ "$(stat -c %s app)" -lt "$(stat -c %s plain)" ] && echo "reproducible and smaller"
  strip again; patchelf --add-needed libresolv.so.2 again
  funcl-ld --dump-static-symbol-pool again | cmp - pool && grep -c '::STEP-OF$' pool
  ./again '(step-of 0)' 2>&1 | grep -o 'app.lisp:2'
  ./again '(and (funcl:save-image "saved") nil)'; rm again; strip saved
  ./saved --eval '(funcl:save-image "second" :entry (lambda () (format t "~A~%" (step-of 4))))' </dev/null
  ./second
done
gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'break app.lisp:2' -ex run -ex continue -ex bt -ex continue \
  --args ./app '(expt 2 (by-name))' 2>&1 |
  grep -o '^Breakpoint 1, COMMON-LISP-USER::STEP-OF\|in COMMON-LISP-USER::BY-NAME\|^(5 1024)\|SIGSEGV\|exited normally'
