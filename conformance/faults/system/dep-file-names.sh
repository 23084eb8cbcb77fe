# make follows the rule of --dep-file, whatever characters the names of the target and the prerequisites hold.
# needs: make
names=('a=b' 'a|b' 'a;b' 'a b' 'a#b' 'a$b' 'a:b' 'a%b' 'a*b' 'a?b' 'a[x]b' 'a\b' 'a\ b' 'a\*' 'a\=b' '=a' '+=a' 'a\;b'
       'a&' "a$(printf '\t')b" $'a\nb' '~' '~root' 'define' 'export' 'a ' 'a\' 'a(b).c' "a'\"b")
# The target is up to date, until the prerequisite changes. A name with a wildcard must not match axb.
follow() {
  touch -d '-2 hours' -- *; touch -d '-1 hour' -- "$1"; touch axb
  { echo 'all: $(GOAL)'; cat main.d; printf '\t@echo rebuilt\n'; } > Makefile
  local before=$(make -rs GOAL="$3" 2>&1); touch -- "$2"
  [ "$before/$(make -rs GOAL="$3" 2>&1)" = /rebuilt ] || echo "wrong: $(cat main.d)"
}
echo '(print 1)' > main.lisp
for name in "${names[@]}"; do
  echo '(defvar *a*)' > "$name"
  if [[ $name == *=* ]]; then
    funclc main.lisp -o main.fco --load "$name" --dep-file main.d; follow main.fco "$name" main.fco
  fi
  funclc -o main.fco --dep-file main.d -- "$name"; follow main.fco "$name" main.fco
  rm -- "$name"
  mkdir out; funclc main.lisp -o "out/$name" --dep-file main.d; follow "out/$name" main.lisp 'out/*'; rm -r out
done
echo "${#names[@]} names"
