# System calls can use the vectors of a compressed heap, and C can block SIGSEGV or take it over.
# needs: gcc libc6-dev
cat > signals.c <<'END'
#include <signal.h>
#include <unistd.h>
static void leave(int number) { _exit(number); }
void by_sigaction(void) { struct sigaction action = { .sa_handler = leave }; sigaction(SIGSEGV, &action, 0); }
void by_signal(void) { signal(SIGSEGV, SIG_DFL); }
void by_sigset(void) { sigset(SIGSEGV, leave); }
void by_sighold(void) { sighold(SIGSEGV); }
long while_blocked(long (*callback)(void)) {
  sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0);
  return callback();
}
END
cc -w -D_XOPEN_SOURCE=600 -shared -fPIC signals.c -o signals.so
cat > app.lisp <<'END'
(defpackage :app (:use :cl :funcl-foreign))
(in-package :app)
(defun octets (element) (make-array 300000 :element-type '(unsigned-byte 8) :initial-element element))
(defparameter *vectors* (list (octets 1) (octets 2) (octets 3) (make-static-vector 300000 :initial-element 4)))
(defun total () (eval '(loop for vector in *vectors* sum (reduce #'+ vector))))
(define-callback total :long () (total))
(defun written (pointer)
  (foreign-call "write" :long (:int (funcl-posix:open "out" (logior funcl-posix:o-creat funcl-posix:o-wronly) #o600))
                (:pointer pointer) (:long 300000)))
(defun pinned () (with-pinned-vector (pointer (first *vectors*)) (written pointer)))
(defun unpinned () (written (sb-sys:vector-sap (second *vectors*))))
(defun static () (written (static-vector-pointer (fourth *vectors*))))
(defun filled ()
  (with-open-file (in "out" :element-type '(unsigned-byte 8))
    (list (read-sequence (third *vectors*) in) (total))))
(defun after (name) (foreign-call (foreign-symbol-pointer name) :void) (total))
(defun blocked () (foreign-call "while_blocked" :long (:pointer (callback-pointer 'total))))
(defun raw ()
  (let ((default (make-static-vector 32)) (rt-sigaction 13))
    (foreign-call "syscall" :long (:long rt-sigaction) (:long 11) (:pointer (static-vector-pointer default))
                  (:long 0) (:long 8))
    (total)))
(defun fault () (handler-case (foreign-ref (make-pointer 8) :int) (memory-fault () (total))))
(defun main ()
  (open-library "./signals.so")
  (let* ((*package* (find-package :app)) (call (read-from-string (first (funcl:arguments)))))
    (format t "~A ~A~%" call (apply (first call) (rest call)))))
END
funclc --exe app.lisp --preload --entry app::main -o app
for call in pinned unpinned static filled 'after "by_'{sigaction,signal,sigset,sighold}'"' blocked raw fault; do
  ./app "($call)" 2>&1
done
