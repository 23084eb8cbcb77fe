;;;; POSIX: the constants, as Linux has them on x86-64.

(in-package "FUNCL-INTERNALS")

(defmacro define-posix-constants (documentation &rest names-and-values)
  `(progn ,@(loop for (name value) on names-and-values by #'cddr
                  collect `(defconstant ,(posix-symbol name) ,value ,documentation))))

(define-posix-constants "An error number."
  eperm 1 enoent 2 esrch 3 eintr 4 eio 5 enxio 6 e2big 7 enoexec 8 ebadf 9 echild 10 eagain 11 ewouldblock 11
  enomem 12 eacces 13 efault 14 enotblk 15 ebusy 16 eexist 17 exdev 18 enodev 19 enotdir 20 eisdir 21 einval 22
  enfile 23 emfile 24 enotty 25 etxtbsy 26 efbig 27 enospc 28 espipe 29 erofs 30 emlink 31 epipe 32 edom 33 erange 34
  edeadlk 35 edeadlock 35 enametoolong 36 enolck 37 enosys 38 enotempty 39 eloop 40 enomsg 42 eidrm 43 echrng 44
  el2nsync 45 el3hlt 46 el3rst 47 elnrng 48 eunatch 49 enocsi 50 el2hlt 51 ebade 52 ebadr 53 exfull 54 enoano 55
  ebadrqc 56 ebadslt 57 ebfont 59 enostr 60 enodata 61 etime 62 enosr 63 enonet 64 enopkg 65 eremote 66 enolink 67
  eadv 68 esrmnt 69 ecomm 70 eproto 71 emultihop 72 edotdot 73 ebadmsg 74 eoverflow 75 enotuniq 76 ebadfd 77
  eremchg 78 elibacc 79 elibbad 80 elibscn 81 elibmax 82 elibexec 83 eilseq 84 erestart 85 estrpipe 86 eusers 87
  enotsock 88 edestaddrreq 89 emsgsize 90 eprototype 91 enoprotoopt 92 eprotonosupport 93 esocktnosupport 94
  eopnotsupp 95 epfnosupport 96 eafnosupport 97 eaddrinuse 98 eaddrnotavail 99 enetdown 100 enetunreach 101
  enetreset 102 econnaborted 103 econnreset 104 enobufs 105 eisconn 106 enotconn 107 eshutdown 108 etoomanyrefs 109
  etimedout 110 econnrefused 111 ehostdown 112 ehostunreach 113 ealready 114 einprogress 115 estale 116 euclean 117
  enotnam 118 enavail 119 eremoteio 121 edquot 122 enomedium 123 emediumtype 124)

(define-posix-constants "A signal."
  sighup 1 sigint 2 sigquit 3 sigill 4 sigtrap 5 sigabrt 6 sigbus 7 sigfpe 8 sigkill 9 sigusr1 10 sigsegv 11
  sigusr2 12 sigpipe 13 sigalrm 14 sigterm 15 sigchld 17 sigcont 18 sigstop 19 sigtstp 20 sigttin 21 sigttou 22
  sigurg 23 sigxcpu 24 sigxfsz 25 sigvtalrm 26 sigprof 27 sigwinch 28 sigio 29 sigpwr 30 sigsys 31 sigrtmin 34
  sigrtmax 64)

(define-posix-constants "A flag of OPEN or ACCESS, or an origin of LSEEK."
  f-ok 0 o-largefile 0 o-rdonly 0 o-wronly 1 o-rdwr 2 o-creat 64 o-excl 128 o-noctty 256 o-trunc 512 o-append 1024
  o-ndelay 2048 o-nonblock 2048 o-dsync 4096 o-async 8192 o-direct 16384 o-directory 65536 o-nofollow 131072
  o-rsync 1052672 o-sync 1052672 r-ok 4 seek-set 0 seek-cur 1 seek-end 2 w-ok 2 x-ok 1)

(define-posix-constants "A command of FCNTL or LOCKF, or a kind of lock."
  f-dupfd 0 f-rdlck 0 f-ulock 0 f-getfd 1 f-lock 1 f-wrlck 1 f-setfd 2 f-tlock 2 f-unlck 2 f-getfl 3 f-test 3
  f-setfl 4 f-getlk 5 f-setlk 6 f-setlkw 7 f-setown 8 f-getown 9)

(define-posix-constants "Bits in the mode of a file."
  s-ixoth 1 s-iwoth 2 s-iroth 4 s-ixgrp 8 s-iwgrp 16 s-irgrp 32 s-iexec 64 s-ixusr 64 s-iwrite 128 s-iwusr 128
  s-iread 256 s-irusr 256 s-isvtx 512 s-isgid 1024 s-isuid 2048 s-ififo 4096 s-ifchr 8192 s-ifdir 16384 s-ifblk 24576
  s-ifreg 32768 s-iflnk 40960 s-ifsock 49152 s-ifmt 61440)

(define-posix-constants "A flag of MMAP, MSYNC or MLOCKALL."
  map-shared 1 map-private 2 map-fixed 16 map-anon 32 mcl-current 1 mcl-future 2 ms-async 1 ms-invalidate 2 ms-sync 4
  prot-none 0 prot-read 1 prot-write 2 prot-exec 4)

(define-posix-constants "A priority, a facility or an option of SYSLOG."
  log-emerg 0 log-kern 0 log-alert 1 log-pid 1 log-cons 2 log-crit 2 log-err 3 log-odelay 4 log-warning 4 log-notice 5
  log-info 6 log-debug 7 log-ndelay 8 log-user 8 log-mail 16 log-nowait 16 log-daemon 24 log-perror 32 log-syslog 40
  log-lpr 48 log-news 56 log-uucp 64 log-cron 72 log-authpriv 80 log-ftp 88 log-local0 128 log-local1 136
  log-local2 144 log-local3 152 log-local4 160 log-local5 168 log-local6 176 log-local7 184)

(define-posix-constants "An option of WAITPID."
  wnohang 1 wuntraced 2)

(define-posix-constants "An address family."
  af-inet 2)

(define-posix-constants "A setting of a terminal."
  b0 0 bs0 0 b50 1 b75 2 brkint 2 b110 3 b134 4 b150 5 b200 6 b300 7 b600 8 b1200 9 b1800 10 b2400 11 b4800 12
  b9600 13 b19200 14 b38400 15 b57600 4097 b115200 4098 b230400 4099 bs1 8192 bsdly 8192 cr0 0 cs5 0 cs6 16 cs7 32
  cs8 48 csize 48 cstopb 64 cread 128 cr1 512 cr2 1024 cr3 1536 crdly 1536 clocal 2048 echo 8 echoe 16 echok 32
  echonl 64 ff0 0 ff1 32768 ffdly 32768 hupcl 1024 ignbrk 1 isig 1 icanon 2 ignpar 4 inpck 16 istrip 32 inlcr 64
  igncr 128 icrnl 256 ixon 1024 ixoff 4096 iexten 32768 nl0 0 nccs 32 noflsh 128 nl1 256 nldly 256 opost 1 ocrnl 8
  onocr 16 onlret 32 ofill 64 ofdel 128 parmrk 8 parenb 256 parodd 512 tab0 0 tciflush 0 tcooff 0 tcsanow 0 tcoflush 1
  tcoon 1 tcsadrain 1 tcioff 2 tcioflush 2 tcsaflush 2 tcion 3 tostop 256 tab1 2048 tab2 4096 tab3 6144 tabdly 6144
  vdisable 0 vintr 0 vt0 0 vquit 1 verase 2 vkill 3 veof 4 vtime 5 vmin 6 vstart 8 vstop 9 vsusp 10 veol 11 vt1 16384
  vtdly 16384)
