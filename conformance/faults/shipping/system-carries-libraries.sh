# A library that the build has compiled travels in the program and in an image, and its path does not.
# The session edits it before it saves, and has the new one.
# needs: cl-asdf cl-cffi gcc
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
mkdir a; cd a
echo '(defsystem "app" :defsystem-depends-on ("cffi-grovel") :depends-on ("cffi") :serial t
        :components ((:cffi-wrapper-file "wrap" :soname "libwrap") (:file "app"))
        :entry-point "cl-user::main")' > app.asd
echo '(in-package :cl-user) (c "#define TWICE(n) (2 * (n))") (defwrapper ("TWICE" twice) :int (n :int))' > wrap.lisp
echo '(defun main () (princ (twice 21)) (cffi:reload-foreign-libraries) (format t " ~A~%" (twice 4)))' > app.lisp
cp -r ../a ../another
for folder in a another; do
  (cd "$d/$folder"; XDG_CACHE_HOME=$PWD/cache funclc --system app -o "../$folder.exe" > log 2>&1 || cat log)
done
XDG_CACHE_HOME=$PWD/cache CL_SOURCE_REGISTRY=$PWD/: funcl --eval '(require :asdf)' --eval '(asdf:load-system "app")' \
  --eval '(uiop:run-program "sed -i s/2/3/ wrap.lisp") (asdf:load-system "app")' \
  --eval '(funcl:save-image "../image" :entry (quote main))' < /dev/null > log 2>&1 || cat log
cd ..; rm -r a another
./a.exe; ./image; cmp a.exe another.exe && echo same
