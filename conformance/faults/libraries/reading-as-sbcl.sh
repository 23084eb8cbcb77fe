# A system is read as SBCL if it has code for that, has none for funcl and names nothing that funcl lacks. The features
# hold for it alone, those that it adds outlive them, and a note says what stood in the way.
# needs: cl-asdf
system() {
  mkdir "$1"
  echo "(defsystem \"$1\" :depends-on ($3) :components ((:file \"main\") (:file \"more\" :if-feature :sbcl)))" >"$1/$1.asd"
  echo "(format t \"$1: ~A~%\" $2)" >"$1/main.lisp"
  echo "(format t \"$1: more~%\")" >"$1/more.lisp"
}
system public '#+sbcl (and (sb-ext:posix-getenv "PATH") (pushnew :pushed *features*) :sbcl) #-sbcl :other'
system own '#+funcl :funcl #+sbcl :sbcl'
system internal '#+sbcl sb-vm:n-word-bits #-sbcl :other' '"public"'
system imported '(progn (defpackage :p (:import-from #+sbcl #:sb-loop #-sbcl #:cl #:loop)) #+sbcl :sbcl #-sbcl :other)'
system guarded '#+sbcl (if (find-symbol "NO-SUCH-NAME" "SB-EXT") :wrong :sbcl) #-sbcl :other'
system user '#+sbcl (and (cl-user::get-bytes-consed) (lisp-implementation-type)) #-sbcl :other'
export CL_SOURCE_REGISTRY=$PWD//
funcl --no-userinit --eval '(require :asdf)' --eval "(mapc 'asdf:load-system '(:own :internal :imported :guarded :user))" \
  --eval "(format t \"~S~%\" (mapcar (lambda (f) (and (member f *features*) t)) '(:sbcl :sb-thread :pushed)))" \
  --load public/main.lisp </dev/null 2>notes
grep note: notes
echo '(format t "lone: ~A~%" #+sbcl :sbcl #-sbcl :other)' >lone.lisp
funcl --script lone.lisp
funcl --as-sbcl --script lone.lisp
funclc --as-sbcl --exe lone.lisp -o lone && ./lone
