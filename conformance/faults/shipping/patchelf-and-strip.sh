# A program survives each change that patchelf makes, with strip before or after, and can still save an image.
# needs: patchelf binutils
echo '(write-line "hello")' > app.lisp; funclc --exe app.lisp -o app
cp "$(patchelf --print-interpreter app)" a-loader-with-a-longer-name.so
change() {
  patchelf --set-interpreter "$PWD/a-loader-with-a-longer-name.so" "$1"
  patchelf --set-rpath "\$ORIGIN/$(printf 'lib/%.0s' $(seq 50))" "$1"
  patchelf --add-needed libresolv.so.2 "$1"
}
for steps in change "strip change" "change strip"; do
  cp app changed; for step in $steps; do $step changed 2>&1; done; echo "$steps: $(./changed)"
done
cp app changed; patchelf --set-rpath "$(printf '/lib%.0s' $(seq 5000))" changed; echo "long path: $(./changed)"

cp "$(command -v funcl)" first; change first
./first --eval '(funcl:save-image "second")' </dev/null; change second; strip second
./second --eval '(funcl:save-image "third" :entry (lambda () (write-line "saved")))' </dev/null
./third; patchelf --print-needed third | sort -u | grep resolv
