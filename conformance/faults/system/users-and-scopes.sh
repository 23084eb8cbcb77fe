# Home folders and authors are the C library's, a static program reads them itself, and an IPv6 address keeps its scope.
# needs: gcc
cat > a.lisp <<'L'
(dolist (user (funcl:arguments))
  (format t "~A~%" (handler-case (funcl:native-namestring (format nil "~~~A/" user)) (file-error () "unknown"))))
(format t "~A ~A~%" (namestring (user-homedir-pathname)) (file-author "a.lisp"))
(dolist (host '("fe80::1%lo" "fe80::1%7" "fe80::1" "fe80::1%nowhere"))
  (format t "~A~%" (handler-case (let ((address (first (funcl-sockets:resolve-host host))))
                                   (funcl-sockets:address-string (first (funcl-sockets:resolve-host address))))
                     (funcl-sockets:host-not-found () "not found"))))
L
# A directory service whose answers need more room than a first try gives.
cat > users.c <<'C'
#include <errno.h>
#include <pwd.h>
#include <string.h>
int getpwuid_r(uid_t user, struct passwd *record, char *text, size_t size, struct passwd **found) {
  if (size < 5000) return ERANGE;
  *record = (struct passwd){.pw_name = "remote", .pw_dir = strcpy(text, "/net/remote")};
  *found = record;
  return 0;
}
int getpwnam_r(const char *name, struct passwd *record, char *text, size_t size, struct passwd **found) {
  *found = 0;
  return strcmp(name, "remote") ? 0 : getpwuid_r(0, record, text, size, found);
}
C
gcc -shared -fPIC users.c -o users.so; funclc --exe a.lisp -o dynamic; funclc --exe --static a.lisp -o static
unset HOME
LD_PRELOAD=$PWD/users.so ./dynamic remote stranger
diff <(./static root stranger) <(./dynamic root stranger) && [ "$(./static root | head -n 1)" = ~root/ ] && echo "the same"
