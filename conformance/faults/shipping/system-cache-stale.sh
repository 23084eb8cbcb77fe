# An earlier build does not decide what this one ships.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache
echo '(defsystem "app" :components ((:file "app")) :entry-point "cl-user::main")' > app.asd
echo '(defun main () (princ #+release :release #-release :debug))' > app.lisp
echo '(push :release *features*)' > release.lisp
funclc --system app -o app; funclc --system app -o app --load release.lisp; echo "with --load: $(./app)"
rm -rf cache/common-lisp
funclc --system app -o app --load release.lisp; funclc --system app -o app; echo "plain: $(./app)"
echo '(defun main () (princ :v1))' > app.lisp; cp -p app.lisp saved
echo '(defun main () (princ :v2))' > app.lisp; funclc --system app -o app
mv saved app.lisp; funclc --system app -o app; echo "restored source: $(./app)"
