# Builds that share a cold cache (make -j) all succeed.
# needs: cl-asdf cl-ppcre
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache
echo '(defsystem "app" :depends-on ("cl-ppcre") :components ((:file "app")) :entry-point "cl-user::main")' > app.asd
echo '(defun main () (print 1))' > app.lisp; : > failed
for round in 1 2 3 4 5 6 7 8; do
  rm -rf cache/common-lisp
  for i in 1 2 3; do
    (timeout 100 funclc --system app -o app$i >log$i 2>&1 || { echo >> failed; head -1 log$i >&2; }) &
  done
  wait
done
echo "failed builds: $(wc -l < failed)"
