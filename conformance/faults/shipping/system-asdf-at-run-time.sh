# A program that has forgotten its paths still loads systems, and looks for its own definition when it is asked to.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
export XDG_CACHE_HOME=$d/cache CL_SOURCE_REGISTRY=$d/plugin/
mkdir app plugin
echo '(defsystem "plugin" :depends-on ("app") :components ((:file "plugin")))' > plugin/plugin.asd
echo '(format t "plugin ~A~%" (app/main::version))' > plugin/plugin.lisp
echo '(defsystem "app" :class :package-inferred-system :version "3" :depends-on ("app/main"))' > app/app.asd
cat > app/main.lisp <<'END'
(defpackage :app/main (:use :cl))
(in-package :app/main)
(defun version () (asdf:component-version (asdf:find-system "app")))
(defun main ()
  (asdf:load-system "app")
  (asdf:load-system "plugin")
  (handler-case (format t "~A~%" (enough-namestring (funcall (find-symbol "SYSTEM-RELATIVE-PATHNAME" "ASDF") "app" "x")
                                                    (uiop:getcwd)))
    (error (condition) (format t "~:[~A~;unknown~]~%" (search "CL_SOURCE_REGISTRY" (princ-to-string condition))
                               condition))))
END
(cd app; funclc --system app --entry app/main::main -o ../program && ../program)
./program
