# Float operations in C never trap, whatever signals C blocks; C's float mode survives a callback; Lisp's survives C.
# needs: gcc
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > c.c <<'L'
#include <fenv.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>
#include <xmmintrin.h>
volatile double zero, sink; static volatile int done;
int blocked(void) { sigset_t all, old; sigfillset(&all); pthread_sigmask(SIG_BLOCK, &all, &old);
  sink = 1 / zero; pthread_sigmask(SIG_SETMASK, &old, 0); return 1; }
static void tick(union sigval v) { sink = 1 / zero; done = 1; }
int timer(void) { timer_t t; struct sigevent e = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = tick};
  struct itimerspec s = {{0, 0}, {0, 1000000}}; timer_create(CLOCK_MONOTONIC, &e, &t); timer_settime(t, 0, &s, 0);
  while (!done) usleep(1000); return 1; }
int rounding(void (*back)(void)) { fesetround(FE_UPWARD); sink = 1 / zero; back();
  int kept = (_mm_getcsr() >> 13 & 3) == 2; fesetround(FE_TONEAREST); return kept; }
void reset(void) { fesetenv(FE_DFL_ENV); }
L
cc -shared -fPIC c.c -o c.so -lm
cat > a.lisp <<'L'
(use-package :funcl-foreign) (open-library "./c.so") (defvar *zero* 0d0)
(define-callback nothing :void () nil)
(princ (ecase (parse-integer (first (funcl:arguments)))
         (1 (foreign-call "blocked" :int))
         (2 (foreign-call "timer" :int))
         (3 (foreign-call "rounding" :int (:pointer (callback-pointer 'nothing))))
         (4 (foreign-call "reset" :void)
            (handler-case (progn (setf *zero* (/ 1d0 *zero*)) 0) (division-by-zero () 1)))))
L
for n in 1 2 3 4; do timeout 10 funcl --script a.lisp $n; echo " status $?"; done 2>/dev/null
