# An edited system gives the bytes of a cold build elsewhere, and a macro that runs a program does so in each build.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache
mkdir a; cd a
echo '(defsystem "app" :version "1.2" :description "Counts" :serial t :components ((:file "one") (:file "two"))
        :entry-point "cl-user::main" :perform (test-op (o c) (print c)))
      (defsystem "app/test" :depends-on ("app"))' > app.asd
echo '(eval-when (:compile-toplevel :load-toplevel) (defvar *count* 0)) (defmacro next () (incf *count*))
      (defun one () (next))' > one.lisp
echo '(defparameter *data* (uiop:read-file-form (asdf:system-relative-pathname "app" "data")))
      (defun main ()
        (let ((system (asdf:find-system "app")))
          (format t "~A ~A ~A ~A ~A~%" (one) (next) *data* (asdf:component-version system)
                  (asdf:system-description system))))' > two.lisp
echo kept > data
funclc --system app -o app; echo ';; edited' >> two.lisp; funclc --system app -o app
cp -r ../a ../somewhere-else; (cd ../somewhere-else; funclc --system app -o app)
cmp app ../somewhere-else/app && (cd /; "$d/a/app")
echo '(defun main () (format t "~A~%" (uiop:read-file-form (asdf:system-relative-pathname "app" "data"))))' > two.lisp
funclc --system app -o app; echo asked > data; (cd /; "$d/a/app")
echo '(defun main () (princ #.(uiop:run-program "cat data" :output :string)))' > two.lisp
for word in first second; do echo $word > data; funclc --system app -o app; ./app; done
