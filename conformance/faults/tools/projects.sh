# A new project passes its tests, runs and builds, and a failing test gives the status 1.
# needs: cl-asdf cl-fiveam cl-rt
export HOME=$PWD
funcl --new demo >/dev/null && cd demo || exit
funcl --test demo 2>/dev/null | tail -1
funcl --system demo --eval '(write-line (demo:greeting "Ada"))' --quit 2>/dev/null | tail -1
funclc --system demo >/dev/null 2>&1 && ./demo

status() {
  echo "(defsystem \"$1\" :depends-on (\"$2\") :components ((:file \"$1\"))
          :perform (test-op (operation system) (eval (read-from-string \"$4\"))))" >"$1.asd"
  echo "$3" >"$1.lisp"
  funcl --test "$1" >/dev/null 2>&1; echo "$1 $?"
}
status fiveam-passes fiveam '(5am:test sum (5am:is (= 2 (+ 1 1))))' "(5am:run! 'cl-user::sum)"
status fiveam-fails fiveam '(5am:test sum (5am:is (= 3 (+ 1 1))))' "(5am:run! 'cl-user::sum)"
status rt-passes rt '(rtest:deftest sum (+ 1 1) 2)' '(rtest:do-tests)'
status rt-fails rt '(rtest:deftest sum (+ 1 1) 3)' '(rtest:do-tests)'
