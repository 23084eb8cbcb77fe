# Whatever a build reads decides what it ships, and no date does. The REPL sees the same program.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache CL_SOURCE_REGISTRY=$d/first/:$d/second/:$d/
mkdir first second assets
echo '(defsystem "lib" :components ((:file "lib")))' | tee first/lib.absent > second/lib.asd
echo '(defmacro from-lib () :one)' > second/lib.lisp
echo '(defmacro from-lib () :shadow)' > first/lib.lisp
echo '(defsystem "app" :version "1" :depends-on ("lib") :serial t :components ((:file "early") (:file "app"))
        :entry-point "cl-user::main")' > app.asd
echo '(eval-when (:compile-toplevel) (pushnew :early *features*))
      (defparameter *loaded* (uiop:read-file-form "loaded"))' > early.lisp
cat > app.lisp <<'END'
#.(format t "compiled~%")
(defun main ()
  (format t "~{~A~^ ~}~%"
          (list (from-lib) '#.(uiop:read-file-form "included") *loaded* #.(uiop:getenv "FLAVOUR")
                #.(length (directory "assets/*.*")) #.(asdf:component-version (asdf:find-system "app"))
                #+early :early #+extra :extra)))
END
echo a > included; echo a > loaded
edit() { touch -r "$2" stamp; sed -i "$1" "$2"; touch -r stamp "$2"; }
step() {
  funclc --system app -o app 2> log
  funcl --eval "(progn $2)" --eval '(require :asdf)' --eval '(asdf:load-system "app")' --eval '(main)' \
    < /dev/null > repl
  [ -n "$2" ] || ./app | cmp -s - <(tail -1 repl) || echo "the program printed $(./app)"
  echo "$1: $(tail -1 repl), compiled $(grep -c compiled log) $(grep -c compiled repl)"
}
step cold
touch app.asd ./*.lisp included second/*; step touched
edit s/a/b/ included; step included
edit s/a/b/ loaded; step loaded
edit s/one/two/ second/lib.lisp; step dependency
edit 's/"1"/"2"/' app.asd; step definition
export FLAVOUR=mint; step variable
touch assets/logo.png; step listing
mv first/lib.absent first/lib.asd; step shadowed
find cache/common-lisp -name 'app.fco' -o -name program | while read -r file; do echo damage > "$file"; done
step damaged
step feature '(push :extra *features*)'
step policy '(push :extra *features*) (proclaim (quote (optimize (safety 3))))'
