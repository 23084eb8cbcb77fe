# (asdf:find-system NAME nil) returns NIL for a library that is not installed.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > a.lisp <<'L'
(require :asdf)
(dolist (name '("cffi" "usocket" "trivial-backtrace"))
  (format t "~A~%" (handler-case (asdf:find-system name nil) (error () :error))))
L
CL_SOURCE_REGISTRY='(:source-registry :ignore-inherited-configuration)' ${LISP:-funcl} --script a.lisp
