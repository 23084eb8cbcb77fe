# A pointer to the build's memory signals STALE-POINTER. One that means the same in any process goes on working.
cat > app.lisp <<'L'
(eval-when (:compile-toplevel :load-toplevel :execute) (use-package :funcl-foreign))
(defvar *small* (make-foreign-string "text"))
(defvar *same* (pointer+ *small* 0))
(defvar *large* (foreign-allocate 10000000))
(defvar *function* (foreign-symbol-pointer "strlen"))
(define-callback twice :int ((x :int)) (* 2 x))
(defvar *callback* (callback-pointer 'twice))
(defvar *constants* (mapcar #'make-pointer '(0 1 #xDEADBEEF #x123456789ABC #xFFFFFFFFFFFFFFFF)))
(defmacro try (&rest forms)
  `(format t "~{~A~^ ~}~%" (list ,@(loop for form in forms collect `(handler-case ,form (error (c) (type-of c)))))))
(defun main ()
  (try (foreign-ref *small* :char) (setf (foreign-ref *large* :int 9000000) 1) (foreign-string *small*))
  (try (foreign-call *function* :size (:string "a")) (foreign-call "strlen" :size (:pointer *small*))
       (foreign-free *small*))
  (try (pointer= *small* *same*) (pointer= *small* *large*) (null-pointer-p *small*)
       (foreign-call *callback* :int (:int 21)))
  (format t "~{~X~^ ~}~%" (mapcar #'pointer-address *constants*)))
L
for name in preloaded again; do funclc --exe app.lisp --entry cl-user::main --preload -o $name; done
cmp preloaded again && ./preloaded
funcl --load app.lisp --eval '(funcl:save-image "saved")' --eval '(write-line (foreign-string *small*))' </dev/null
./saved --eval '(funcl:save-image "resaved" :entry (quote main))' </dev/null
./resaved
