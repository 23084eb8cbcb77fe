# What a program is not expected to need is there for threads that meet it together: the library's error paths and long
# arithmetic in a program without the compiler, and a compiler that only a search by name leads to. The library brings
# that compiler ready compressed, and a link without that gives the same bytes.
# needs: binutils
cat > common.lisp <<'END'
(defclass point () ((x :initarg :x)))
(defun seldom ()
  (list (handler-case (slot-value (make-instance 'point) 'x) (unbound-slot (condition) (cell-error-name condition)))
        (format nil "~R ~,2F ~<~A~;~A~>" 21 (/ (expt 10 401) (* 8 (expt 10 400))) 'a 'b)))
(defun together (function)
  (let* ((gate (funcl-threads:make-semaphore))
         (run (lambda () (funcl-threads:wait-on-semaphore gate) (funcall function)))
         (threads (loop repeat 8 collect (funcl-threads:make-thread run))))
    (funcl-threads:signal-semaphore gate 8)
    (funcl:gc :full t)
    (format t "~A~%" (remove-duplicates (mapcar #'funcl-threads:join-thread threads) :test #'equal))))
END
echo "(together #'seldom)" > slim.lisp
cat > spare.lisp <<'END'
(together (lambda ()
            (let ((*package* (symbol-package 'point)))
              (read-from-string "#.(funcall (compile nil '(lambda () (seldom))))"))))
END
funclc common.lisp; funclc slim.lisp --load common.fco; funclc spare.lisp --load common.fco
for name in slim spare; do
  funcl-ld common.fco $name.fco --no-compress -o plain; strip plain
  for options in --compress --static ""; do
    funcl-ld common.fco $name.fco $options -o $name; strip $name -o stripped; ./stripped
  done
  [ "$(stat -c %s stripped)" -lt $(($(stat -c %s plain) * 3 / 4)) ] && echo "$name is compressed by default"
done
mkdir bin; for tool in funcl funcl-ld funcl-rt; do cp "$(command -v $tool)" bin; done
readelf -SW bin/funcl | grep -o debug_funcl_pack
offset=$(readelf -SW bin/funcl | sed -n 's/.*debug_funcl_pack *PROGBITS *0* \([0-9a-f]*\) .*/\1/p')
printf damage | dd of=bin/funcl bs=1 seek=$((0x$offset + 5000)) conv=notrunc status=none
bin/funcl-ld common.fco spare.fco -o again; cmp spare again && echo same
