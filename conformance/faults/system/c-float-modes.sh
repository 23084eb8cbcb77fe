# Lisp and C each keep a float mode of their own, and Lisp's traps work whatever C does to its mode or its signals.
# needs: gcc
cat > c.c <<'C'
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xmmintrin.h>
typedef void (*callback)(void);
volatile double zero, one = 1, three = 3, tiny = 1e-310, sink;
volatile long double long_zero, long_sink;
volatile int no_divisor;
static int flushed_when_loaded;
__attribute__((constructor)) static void load(void) {
  sink = one / zero; _mm_setcsr(_mm_getcsr() | 0x8040); flushed_when_loaded = tiny * one == 0; }
int flushes(void) { return flushed_when_loaded && tiny * one == 0; }
void round_up(void) { fesetround(FE_UPWARD); }
int rounds_up(void) { return one / three > 0x1.5555555555555p-2 && fegetround() == FE_UPWARD; }
int many(int a, int b, int c, int d, int e, int f, int g) { sink = one / zero; round_up(); return g; }
void divide(void) { sink = one / zero; long_sink = 1 / long_zero; }
int divided(void) { return fetestexcept(FE_DIVBYZERO) != 0; }
void reset(void) { fesetenv(FE_DFL_ENV); }
int around(callback back) { round_up(); back(); sink = one / zero; return rounds_up(); }
int integers(void) { return 7 / no_divisor; }
void x87_trap(void) { feenableexcept(FE_DIVBYZERO); long_sink = 1 / long_zero; long_sink += 1; }
void fault(void) { round_up(); *(volatile int *) 8 = 1; }
int blocked_by_system_call(void) { unsigned long all = -1, old;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, 8); sink = one / zero;
  return !syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, 0, 8); }
void block_all(void) { sigset_t all; sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0); }
int blocked_around(callback back) { sigset_t all, old, after; sigfillset(&all); pthread_sigmask(SIG_BLOCK, &all, &old);
  back(); back(); pthread_sigmask(SIG_SETMASK, &old, &after); return sigismember(&after, SIGFPE); }
static void *work(void *back) { sigset_t after; int kept = around(back) && around(back);
  pthread_sigmask(SIG_BLOCK, 0, &after); return kept && sigismember(&after, SIGFPE) ? back : 0; }
int in_blocked_thread(callback back) { sigset_t all, old; pthread_t thread; void *result;
  sigfillset(&all); pthread_sigmask(SIG_BLOCK, &all, &old); pthread_create(&thread, 0, work, back);
  pthread_sigmask(SIG_SETMASK, &old, 0); pthread_join(thread, &result); return result != 0; }
C
cc -shared -fPIC -pthread c.c -o c.so -lm
cat > a.lisp <<'L'
(use-package :funcl-foreign)
(defvar *zero* 0d0) (defvar *three* 3d0) (defvar *tiny* 1d-300)
(defun lisp-mode-p ()
  (and (= (/ 1d0 *three*) 0.3333333333333333d0)
       (plusp (* *tiny* 1d-10))
       (handler-case (not (/ 1d0 *zero*)) (division-by-zero () t))))
(defvar *seen* '())
(define-callback look :void () (push (lisp-mode-p) *seen*))
(define-callback leave :void () (throw 'out :left))
(define-callback wait :void ()
  (push (handler-case (funcl-threads:with-timeout (0.05) (read-line)) (funcl-threads:timeout () t)) *seen*)
  (push (handler-case (foreign-ref (make-pointer 8) :int) (memory-fault () t)) *seen*))
(defmacro try (name &body forms)
  `(let ((result (handler-case (catch 'out ,@forms) (error (condition) (type-of condition)))))
     (format t "~A: ~A ~A ~A~%" ,name result (shiftf *seen* '()) (lisp-mode-p))
     (foreign-call "reset" :void)))
(defmacro with (function callback) `(foreign-call ,function :int (:pointer (callback-pointer ',callback))))
(try "constructor" (open-library "./c.so") (foreign-call "flushes" :int))
(try "rounding" (foreign-call "round_up" :void) (and (lisp-mode-p) (foreign-call "rounds_up" :int)))
(try "new thread" (foreign-call "round_up" :void)
  (funcl-threads:join-thread
   (funcl-threads:make-thread (lambda () (and (lisp-mode-p) (foreign-call "rounds_up" :int))))))
(try "flags" (lisp-mode-p)
  (list (foreign-call "divided" :int) (foreign-call "divide" :void) (foreign-call "divided" :int)))
(try "other trap" (foreign-call "divide" :void) (/ *three* *tiny* *tiny*))
(try "stack arguments" (foreign-call "many" :int (:int 1) (:int 2) (:int 3) (:int 4) (:int 5) (:int 6) (:int 7)))
(try "callback" (with "around" look))
(try "exit" (with "around" leave))
(try "fault" (foreign-call "fault" :void))
(try "integers" (foreign-call "integers" :int))
(try "x87" (foreign-call "x87_trap" :void))
(try "system call" (foreign-call "blocked_by_system_call" :int))
(try "blocked callback" (with "blocked_around" look))
(try "blocked thread" (with "in_blocked_thread" look))
(try "blocked thread waits" (with "in_blocked_thread" wait))
(try "blocked exit" (with "blocked_around" leave))
(try "left blocked" (foreign-call "block_all" :void))
L
mkfifo in; exec 3<>in
timeout -s KILL 60 funcl --script a.lisp <in
