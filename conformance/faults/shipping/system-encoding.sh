# --encoding is for the project's own files, and its dependencies stay in theirs.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache CL_SOURCE_REGISTRY=$d/lib/
mkdir lib src
echo '(defsystem "lib" :components ((:file "lib")))' > lib/lib.asd
printf '(defun theirs () "\303\251")' > lib/lib.lisp
printf '(defsystem "app" :author "Ren\351" :depends-on ("lib") :components ((:file "src/app")))' > app.asd
printf '(defun main () (format t "~S~%%" (map (quote list) (function char-code) (uiop:strcat "\244" (theirs)
          (subseq (asdf:system-author (asdf:find-system "app")) 3)))))' > src/app.lisp
for encoding in latin-1 iso-8859-15; do funclc --system app --encoding $encoding --entry main -o app && ./app; done
