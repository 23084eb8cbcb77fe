# The tools and programs work with every signal blocked or ignored, and pass on to children only what nohup would.
cat > a.lisp <<'L'
(defvar *zero* 0d0)
(defun in-thread (function) (funcl-threads:join-thread (funcl-threads:make-thread function)))
(defun trouble ()
  (list (handler-case (/ 1d0 *zero*) (division-by-zero () :trap))
        (handler-case (funcl-foreign:foreign-call "strlen" :long (:long 8)) (funcl-foreign:memory-fault () :fault))
        (handler-case (funcl-threads:with-timeout (0.05) (read-line)) (funcl-threads:timeout () :timeout))
        (funcl:process-exit-code (funcl:run-program "sh" '("-c" "exit 3")))))
(defun main () (format t "~A ~A~%" (trouble) (in-thread #'trouble)))
L
cat > stop.lisp <<'L'
(unwind-protect (progn (funcl-foreign:foreign-call "kill" :int
                                                   (:int (funcl-foreign:foreign-call "getpid" :int)) (:int 15))
                       (sleep 30))
  (write-line "unwound"))
L
cat > children.lisp <<'L'
(defvar *command* "grep -E '^Sig(Blk|Ign)' /proc/self/status")
(funcl:run-program "grep" '("-E" "^Sig(Blk|Ign)" "/proc/self/status") :output t)
(funcl-foreign:foreign-call "system" :int (:string *command*))
L
mkfifo in; exec 3<>in
for state in --block-signal --ignore-signal; do
    env $state funclc --exe --preload a.lisp --entry CL-USER::MAIN -o app; echo "built $?"
    timeout -s KILL 60 env $state ./app <in
done
(env --default-signal --block-signal funcl --script stop.lisp; echo "status $?") 2>/dev/null
# Signals 32 and 33 are the C library's own.
env --default-signal --ignore-signal=HUP,CHLD --block-signal=TERM,FPE funcl --script children.lisp |
    while read -r name bits; do echo "$name $((0x$bits & 0x7fffffff))"; done
