# The tools and programs run under qemu-user on the first x86-64 processor, which has nothing newer than SSE2.
# needs: qemu-user
emulate() { timeout 170 qemu-x86_64 -cpu Opteron_G1,-pni "$@"; }
cat > app.lisp <<'L'
(funcl-foreign:define-callback twice :int ((x :int)) (* 2 x))
(defun work (count)
  (let ((kept (loop for i below count collect (make-list 20 :initial-element i))))
    (funcl:gc :full t)
    (reduce #'+ kept :key #'first)))
(defun numbers (n x)
  (list (logcount n) (integer-length n) (gcd n 96) (floor x) (round x) (ffloor x) (logcount (1- (expt 2 200)))
        (mod (expt 7 300) 1000) (abs #c(3d0 4d0)) (count 1 (make-array 99 :element-type 'bit :initial-element 1))))
(let ((threads (loop repeat 3 collect (funcl-threads:make-thread #'work :arguments '(5000)))))
  (print (mapcar #'funcl-threads:join-thread threads)))
(print (numbers (+ 4080 (length (funcl:arguments))) (+ 2.5d0 (length (funcl:arguments)))))
(print (funcl-foreign:foreign-call (funcl-foreign:callback-pointer 'twice) :int (:int 21)))
(print (handler-case (funcl-foreign:foreign-ref (funcl-foreign:make-pointer (funcl-foreign:foreign-call "strlen" :size (:string "a"))) :int)
         (funcl-foreign:memory-fault () :fault)))
(print (handler-case (funcl-threads:with-timeout (0.01) (loop)) (funcl-threads:timeout () :timeout)))
(terpri)
L
emulate "$(command -v funclc)" app.lisp -o emulated.fco && funclc app.lisp -o app.fco && cmp emulated.fco app.fco
emulate "$(command -v funcl-ld)" app.fco -o emulated && funcl-ld app.fco -o app && cmp emulated app
funcl-ld --static app.fco -o static
emulate ./app | tee expected
emulate ./static | cmp - expected
emulate "$(command -v funcl)" --script app.lisp | cmp - expected
emulate "$(command -v funcl)" --eval '(funcl:save-image "saved" :entry (lambda () (print (eval (quote (+ 1 2))))))' </dev/null
emulate ./saved; echo
