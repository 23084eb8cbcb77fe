# The linker's warnings obey --deny-warnings and --message-format, and a denied link leaves the old output.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache
echo '(defun main () 1)' > app.lisp
echo '(defsystem "app" :components ((:file "app")))' > app.asd
funclc app.lisp
for command in 'funcl-ld app.fco' 'funclc --exe app.lisp' 'funclc --system app'; do
  echo old > app
  $command --entry main --keep absent -o app --deny-warnings 2> log
  echo "$command: $? $(head -c 3 app) $(grep -c ABSENT log)"
  for again in 1 2; do
    $command --entry main --keep absent -o app --message-format json > out 2> log
    echo "  $? $(grep -c '^{.*"level":"warning".*ABSENT.*}$' out) $(wc -l < out) $(wc -c < log)"
  done
done
echo '(defun main () (absent))' > app.lisp; funclc app.lisp
funcl-ld app.fco --entry main -o app --deny-warnings --message-format json | grep -o '"level":"[a-z]*"'
