# Sessions that share a cache each load the objects of their own features, and an edit reaches a running one.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT
export XDG_CACHE_HOME=$d/cache CL_SOURCE_REGISTRY=$d//
mkdir "$d/odd [name] "$'\377'; cd "$d/odd [name] "$'\377'
echo '(defsystem "app" :serial t :components ((:file "one") (:file "two")) :entry-point "cl-user::main")' > app.asd
echo '(defmacro kind () (if (member :release *features*) :release :debug))' > one.lisp
# Two compilations that overlap meet each other's marker.
cat > two.lisp <<'L'
(eval-when (:compile-toplevel)
  (with-open-file (marker (merge-pathnames "marker" *compile-file-truename*) :direction :output :if-exists :error)
    (sleep 0.1))
  (delete-file (merge-pathnames "marker" *compile-file-truename*)))
(defun main () (format t "~A ~A~%" (kind) #+release :release #-release :debug))
L
session() {
  funcl --eval '(require :asdf)' --eval "(push :$1 *features*)" --eval '(asdf:load-system "app")' --eval "$2"
}
session debug nil < /dev/null
for run in {debug,release}.{1,2,3}; do session ${run%.*} '(main)' < /dev/null > $run & done
wait; cat debug.* release.*
cp -p two.lisp saved; echo '(defun main () (format t "edited~%"))' > two.lisp
session debug '(main) (rename-file "saved" "two.lisp") (asdf:load-system "app") (main)' < /dev/null
CL_SOURCE_REGISTRY= funclc --system app -o app && ./app
