# A system that depends only on cffi gives the same bytes in another folder with another cache.
# needs: cl-asdf cl-cffi
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
for f in a b; do
  mkdir $f
  echo '(defsystem "app" :depends-on ("cffi") :components ((:file "app")) :entry-point "cl-user::main")' \
    > $f/app.asd
  echo '(defun main () (print 1))' > $f/app.lisp
  (cd $f; XDG_CACHE_HOME=$PWD/cache timeout 100 funclc --system app -o app 2>/dev/null)
done
cmp -s a/app b/app && echo same || echo differ
