# Threads, collections, the compiler and callbacks go on where the kernel refuses a call, from the start or later.
# needs: gcc linux-libc-dev:amd64
cat > refuse.c <<'C'
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
/* Makes the call fail in all threads of this process, if its third argument has all of those bits. */
void refuse(int call, int bits, int error) {
  struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
    BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
      || syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program)) abort();
}
int call_back(int (*function)(int), int argument) { return function(argument); }
C
cc -shared -fPIC refuse.c -o refuse.so
cat > a.lisp <<'L'
(use-package '(:funcl-foreign :funcl-threads))
(open-library "./refuse.so")
(defvar *arguments* (mapcar #'read-from-string (funcl:arguments)))
(defun refuse-at (moment)
  (destructuring-bind (when call bits error) *arguments*
    (when (eq when moment)
      (foreign-call "refuse" :void (:int call) (:int bits) (:int error)))))
(refuse-at :start)
(define-callback add-one :int ((number :int)) (length (make-list (1+ number))))
(defun work ()
  (loop for number below 20000
        for list = (make-list 20 :initial-element number)
        always (and (= (foreign-call "call_back" :int (:pointer (callback-pointer 'add-one)) (:int 9)) 10)
                    (= (reduce #'+ list) (* 20 number)))))
(let ((threads (loop repeat 3 collect (make-thread #'work))))
  (funcl:gc)
  (refuse-at :later)
  (push (make-thread #'work) threads)
  (funcl:gc :full t)
  (format t "~A~%" (list (funcall (compile nil '(lambda (x) (* 6 x))) 7)
                         (/= (random (expt 2 60) (make-random-state t)) (random (expt 2 60) (make-random-state t)))
                         (plusp (processor-count))
                         (every #'join-thread threads))))
L
EPERM=1 ENOSYS=38 PROT_EXEC=4
while read -r name arguments; do
    echo -n "$name: "; timeout 60 funcl --script a.lisp $arguments </dev/null
done <<L
membarrier :start 324 0 $ENOSYS
membarrier :start 324 0 $EPERM
membarrier :later 324 0 $EPERM
mremap :start 25 0 $EPERM
mprotect :start 10 $PROT_EXEC $EPERM
madvise :start 28 0 $EPERM
munmap :later 11 0 $EPERM
getrandom :start 318 0 $EPERM
sched_getaffinity :start 204 0 $EPERM
L
