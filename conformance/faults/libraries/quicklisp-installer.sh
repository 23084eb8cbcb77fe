# Quicklisp's installer fetches a client from a server on the loopback address, unpacks it and loads it.
# needs: cl-quicklisp python3
mkdir -p served/quicklisp
cd served
echo '(format t "~&client: unpacked~%")' >quicklisp/client.lisp
echo '(load (merge-pathnames "quicklisp/client.lisp" *load-truename*))' >setup.lisp
echo >asdf.lisp
tar --format=ustar -cf quicklisp.tar quicklisp
coproc server { exec python3 -u -m http.server 0 --bind 127.0.0.1 2>/dev/null; }
trap 'kill $server_PID' EXIT
read -r _ _ _ _ _ port _ <&"${server[0]}"
url=http://127.0.0.1:$port
echo "(:version \"1\" :client-tar (:url \"$url/quicklisp.tar\") :setup (:url \"$url/setup.lisp\")
       :asdf (:url \"$url/asdf.lisp\"))" >client.sexp
cd ..
HOME=$PWD funcl --load /usr/share/common-lisp/source/quicklisp/quicklisp.lisp \
  --eval "(quicklisp-quickstart:install :client-url \"$url/client.sexp\" :dist-url \"$url/none\")" </dev/null |
  grep -e client: -e installed
