# Processes that save one name at once, and flush and abort as they go, leave the whole contents of one of them.
cat > save.lisp <<'L'
(destructuring-bind (name letter) (funcl:arguments)
  (dotimes (round 60)
    (catch 'abort
      (with-open-file (out name :direction :output :if-exists :supersede)
        (dotimes (part 4)
          (write-line (make-string 9999 :initial-element (char letter 0)) out)
          (when (and (= part 1) (plusp (mod round 3)))
            (finish-output out)
            (when (= (mod round 3) 2)
              (throw 'abort nil))))))))
L
funclc --exe save.lisp -o save; mkdir files; cd files; touch linked; ln linked other
for name in plain linked; do
  for letter in a b c d; do ../save $name $letter 2>&1 & done; wait
  echo "$(wc -c < $name) $(uniq $name | wc -l)"
done
cmp linked other; ls -A
