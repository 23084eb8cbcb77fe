# Listing a folder by way of a link, without resolving links, gives names under the link.
# needs: cl-asdf
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
mkdir -p real/inner; touch real/file; ln -s real link
cat > a.lisp <<'L'
(require :asdf)
(let ((link (uiop:subpathname (uiop:getcwd) "link/")))
  (dolist (entry (append (uiop:directory-files link) (uiop:subdirectories link)))
    (format t "~A~%" (uiop:subpathp entry link))))
L
funcl --script a.lisp
