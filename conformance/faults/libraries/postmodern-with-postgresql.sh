# A program on Postmodern, as one executable whose cache is gone, works with a real server, over TCP with a password.
# needs: cl-asdf cl-postmodern postgresql
set -e
mkdir source
cat >source/app.asd <<'L'
(defsystem "app" :depends-on ("postmodern") :components ((:file "app")) :entry-point "cl-user::main")
L
cat >source/app.lisp <<'L'
(defclass city ()
  ((name :col-type string :initarg :name :reader city-name)
   (people :col-type integer :initarg :people :accessor city-people))
  (:metaclass pomo:dao-class) (:keys name))
(defun main ()
  (pomo:with-connection `("postgres" "tester" "secret" "127.0.0.1" :port ,(parse-integer (uiop:getenv "PORT")))
    (pomo:execute (pomo:dao-table-definition 'city))
    (pomo:make-dao 'city :name "Zürich" :people 400000)
    (ignore-errors (pomo:with-transaction () (pomo:make-dao 'city :name "Bern" :people 1) (error "undo")))
    (format t "~S~%" (pomo:query (:select 'name 'people :from 'city)))
    (format t "~S~%" (pomo:query "select $1::bytea, 1.5::float8" (coerce '(0 255) '(vector (unsigned-byte 8))) :row))
    (format t "~S~%" (handler-case (pomo:make-dao 'city :name "Zürich" :people 2)
                       (cl-postgres-error:unique-violation () :duplicate)))))
L
(cd source; XDG_CACHE_HOME=$PWD/cache funclc --system app -o ../app 2>build.log || cat build.log)
rm -r source

# The server refuses to run as root.
folder=$(mktemp -d)
server() { "${owner[@]}" /usr/lib/postgresql/*/bin/"$1" --pgdata "$folder/data" "${@:2}" >/dev/null 2>&1; }
echo secret >"$folder/password"
if [ "$(id -u)" = 0 ]; then owner=(runuser -u nobody --); chown -R nobody "$folder"; else owner=(); fi
trap 'server pg_ctl stop --mode immediate; rm -rf "$folder"' EXIT
server initdb --username tester --pwfile "$folder/password" --auth scram-sha-256 --encoding UTF8 --no-locale --no-sync
export PORT=$(funcl --no-userinit --eval '(princ (nth-value 1 (funcl-sockets:socket-local-address
                                              (funcl-sockets:socket-listen "127.0.0.1" 0))))' </dev/null)
server pg_ctl start --wait --log "$folder/log" --options "-h 127.0.0.1 -p $PORT -k $folder"
./app
