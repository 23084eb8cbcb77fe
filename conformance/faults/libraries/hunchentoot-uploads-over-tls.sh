# examples/file-drop, as one executable whose cache is gone, gives back the octets that were uploaded.
# needs: cl-asdf cl-hunchentoot cl-yason curl openssl
set -e
cp -r "$(dirname "$0")/../../../examples/file-drop" source
(cd source; XDG_CACHE_HOME=$PWD/cache funclc --system file-drop -o ../file-drop 2>build.log || cat build.log)
rm -r source
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
  -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
head -c 3000000 /dev/urandom >sent.bin
coproc server { exec ./file-drop stored certificate.pem key.pem 2>server.log; }
trap 'kill $server_PID' EXIT
read -r port <&"${server[0]}"
get() { curl --silent --show-error --noproxy '*' --cacert certificate.pem "${@:2}" "https://127.0.0.1:$port/$1"; }
get upload -F file=@sent.bin; echo
get files/sent.bin | cmp - sent.bin && echo same
get upload -F 'file=@sent.bin;filename=.hidden' --output /dev/null --write-out '%{http_code}\n'
