# A program without the compiler can use a shared library that takes SIGSEGV by a system call of its own.
# needs: gcc libc6-dev
cat > raw.c <<'END'
#define _GNU_SOURCE
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
void take_faults(void) { static const long by_default[4]; syscall(SYS_rt_sigaction, SIGSEGV, by_default, 0, 8); }
END
cc -shared -fPIC raw.c -o raw.so
cat > app.lisp <<'END'
(funcl-foreign:open-library "./raw.so")
(funcl-foreign:foreign-call "take_faults" :void)
(format t "~R ~A~%" 21 (handler-case (parse-integer "x") (parse-error () "refused")))
END
funclc --exe app.lisp -o app; ./app
