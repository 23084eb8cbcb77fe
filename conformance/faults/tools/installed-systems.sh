# The project commands find what ocicl, qlot and Quicklisp have installed, by the records that those keep.
# needs: cl-asdf
export HOME=$PWD
install() {
  mkdir -p "$2"; echo "(defsystem \"$1\" :components ((:file \"$1\")))" >"$2/$1.asd"
  echo "(defun cl-user::$1 () '$1)" >"$2/$1.lisp"
}
install_in_dist() {
  install "$1" "$2/dists/quicklisp/software/$1-1.0"; mkdir -p "$2/dists/quicklisp/installed/systems"
  echo "dists/quicklisp/software/$1-1.0/$1.asd" >"$2/dists/quicklisp/installed/systems/$1.txt"
}
install by-ocicl app/ocicl/by-ocicl-1.0
echo 'by-ocicl, registry.example/by-ocicl@sha256:00, by-ocicl-1.0/by-ocicl.asd' >app/ocicl.csv
install_in_dist by-qlot app/.qlot
install_in_dist by-quicklisp quicklisp
install by-hand quicklisp/local-projects/by-hand
cd app
echo '(defsystem "app" :depends-on ("by-ocicl" "by-qlot" "by-quicklisp" "by-hand") :components ((:file "app"))
        :entry-point "cl-user::main")' >app.asd
echo '(defun main () (format t "~A~%" (list (by-ocicl) (by-qlot) (by-quicklisp) (by-hand))))' >app.lisp
funcl --system app --eval '(main)' --quit 2>/dev/null | tail -1
funclc --system app >/dev/null 2>&1 && ./app
