# Children started with :wait nil whose process objects are dropped do not stay as zombies.
# needs: procps
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > z.lisp <<'F'
(dotimes (i 50) (funcl:run-program "true" () :wait nil))
(sleep 1) (funcl:gc :full t)
(funcl:run-program "sh" '("-c" "echo zombies: $(ps -o stat= --ppid $PPID | grep -c Z)") :output t)
F
timeout 20 funcl --script z.lisp
