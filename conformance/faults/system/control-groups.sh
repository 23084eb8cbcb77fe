# The default heap limit and the processor count follow nested control groups, here in a mock of the system's files.
# needs: gcc
cat > mock.c <<'C'
#include <string.h>
enum { AT_FDCWD = -100 };
int openat(int, const char *, int, ...);
int open64(const char *name, int flags, int mode) {
  int is_mocked = !strcmp(name, "/proc/self/cgroup") || !strcmp(name, "/proc/self/mountinfo");
  return openat(AT_FDCWD, is_mocked ? strrchr(name, '/') + 1 : name, flags, mode);
}
C
cc -shared -fPIC mock.c -o mock.so
cat > a.lisp <<'L'
(defun fits-p (mebibytes)
  (handler-case (arrayp (make-array (* mebibytes 1024 1024) :element-type '(unsigned-byte 8)))
    (storage-condition () nil)))
(format t "~A ~A ~A~%" (funcl-threads:processor-count) (fits-p 60) (fits-p 110))
L
run() { env -u FUNCL_HEAP_LIMIT LD_PRELOAD="$PWD/mock.so" funcl --script a.lisp; }
mkdir -p unified/outer/inner memory/inner cpu/inner
echo '0::/outer/inner' > cgroup
echo "1 0 0:1 / $PWD/unified rw - cgroup2 cgroup2 rw" > mountinfo
echo $((200 << 20)) > unified/outer/memory.max; echo max > unified/outer/inner/memory.max
echo '50000 100000' > unified/outer/cpu.max; echo 'max 100000' > unified/outer/inner/cpu.max
run
printf '2:memory:/outer/inner\n1:cpu,cpuacct:/outer/inner\n' > cgroup
echo "1 0 0:1 /outer $PWD/memory rw - cgroup cgroup rw,memory" > mountinfo
echo "2 0 0:2 /outer $PWD/cpu rw - cgroup cgroup rw,cpu,cpuacct" >> mountinfo
echo $((100 << 20)) > memory/memory.limit_in_bytes; echo $((900 << 20)) > memory/inner/memory.limit_in_bytes
echo 100000 | tee cpu/inner/cpu.cfs_{quota,period}_us > cpu/cpu.cfs_period_us; echo -1 > cpu/cpu.cfs_quota_us
run
