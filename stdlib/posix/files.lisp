;;;; POSIX: files, directories, descriptors and mappings.

(in-package "FUNCL-INTERNALS")

(define-system-calls
  (read 0 (:descriptor descriptor) (:address buffer) count)
  (write 1 (:descriptor descriptor) (:address buffer) count)
  (close 3 (:descriptor descriptor))
  (lseek 8 (:descriptor descriptor) offset whence)
  (munmap 11 (:address start) length)
  (access 21 (:file file) mode)
  (msync 26 (:address start) length flags)
  (dup 32 (:descriptor descriptor))
  (dup2 33 (:descriptor old) (:descriptor new))
  (fsync 74 (:descriptor descriptor))
  (fdatasync 75 (:descriptor descriptor))
  (truncate 76 (:file file) length)
  (ftruncate 77 (:descriptor descriptor) length)
  (chdir 80 (:file directory))
  (fchdir 81 (:descriptor descriptor))
  (rename 82 (:file old) (:file new))
  (mkdir 83 (:file directory) mode)
  (rmdir 84 (:file directory))
  (creat 85 (:file file) mode)
  (link 86 (:file old) (:file new))
  (unlink 87 (:file file))
  (symlink 88 (:file target) (:file link))
  (chmod 90 (:file file) mode)
  (fchmod 91 (:descriptor descriptor) mode)
  (chown 92 (:file file) owner group)
  (fchown 93 (:descriptor descriptor) owner group)
  (lchown 94 (:file file) owner group)
  (umask 95 mode)
  (mlockall 151 flags)
  (munlockall 152)
  (chroot 161 (:file directory))
  (sync 162))

(define-c-calls (lockf (:descriptor descriptor) command length) (getpagesize))

(defconstant +longest-path+ 4096)

(defun funcl-posix:open (file flags &optional (mode #o666))
  "Open FILE, and return its descriptor."
  (posix-call open 2 (:file file) flags mode))

(defun funcl-posix:mkfifo (file mode)
  "Make a named pipe."
  (posix-call mkfifo 133 (:file file) (logior mode funcl-posix:s-ififo) 0))

(defun funcl-posix:pipe (&optional descriptors)
  "Return the descriptors of the reading and the writing end of a new pipe, and put them in the vector DESCRIPTORS."
  (with-foreign-memory (ends 8)
    (posix-call pipe 22 ends)
    (let ((both (list (foreign-ref ends :int) (foreign-ref ends :int 4))))
      (replace descriptors both)
      (values-list both))))

(defun funcl-posix:mmap (address length protection flags descriptor offset)
  "Map a file or fresh memory, and return a pointer to it."
  (make-pointer (posix-call mmap 9 (:address address) length protection flags (:descriptor descriptor) offset)))

(defun funcl-posix:getcwd ()
  "Return the system's name for the working directory."
  (with-foreign-memory (name +longest-path+)
    (posix-call getcwd 79 name +longest-path+)
    (foreign-string name)))

(defun funcl-posix:readlink (link)
  "Return the name that the symbolic LINK holds."
  (with-foreign-memory (name +longest-path+)
    (foreign-string name (posix-call readlink 89 (:file link) name +longest-path+))))

(defun set-file-times (name file access-time modification-time)
  (with-foreign-memory (times 32)
    (loop for time in (list access-time modification-time)
          for offset from 0 by 16
          do (setf (values (foreign-ref times :long offset) (foreign-ref times :long (+ offset 8)))
                   (floor (if time (round (* (rational time) 1000000)) (%os-clock 0)) 1000000)))
    (with-foreign-string (file (funcl-posix:filename file))
      (posix-result name (system-call 235 file (if (or access-time modification-time) times 0))))))

(defun funcl-posix:utime (file &optional access-time modification-time)
  "Set the times of FILE, in seconds since 1970. Each defaults to now."
  (set-file-times 'funcl-posix:utime file access-time modification-time))

(defun funcl-posix:utimes (file &optional access-time modification-time)
  "Like UTIME. The times may have fractions."
  (set-file-times 'funcl-posix:utimes file access-time modification-time))

;;; Status

(define-posix-record stat "What the system knows of a file. Its times are in seconds since 1970."
  (dev :uint64 0) (ino :uint64 8) (nlink :uint64 16) (mode :uint32 24) (uid :uint32 28) (gid :uint32 32)
  (rdev :uint64 40) (size :int64 48) (atime :int64 72) (mtime :int64 88) (ctime :int64 104))

(macrolet ((define (name number kind documentation)
             `(defun ,(posix-symbol name) (file &optional stat)
                ,documentation
                (with-foreign-memory (record 144)
                  (posix-call ,name ,number (,kind file) record)
                  (read-posix-stat stat record)))))
  (define stat 4 :file "Return the status of FILE, in STAT if that is given.")
  (define fstat 5 :descriptor "Like STAT, for a descriptor.")
  (define lstat 6 :file "Like STAT, but a symbolic link is not followed."))

(macrolet ((define (&rest names-and-kinds)
             `(progn ,@(loop for (name kind) on names-and-kinds by #'cddr
                             collect `(defun ,(posix-symbol name) (mode)
                                        ,(format nil "Return true if MODE is of the kind ~A." kind)
                                        (= (logand mode funcl-posix:s-ifmt) ,(posix-symbol kind)))))))
  (define s-isreg s-ifreg s-isdir s-ifdir s-ischr s-ifchr s-isblk s-ifblk s-isfifo s-ififo s-islnk s-iflnk
          s-issock s-ifsock))

;;; Control

(define-posix-record flock "A lock on part of a file, for FCNTL."
  (type :short 0) (whence :short 2) (start :int64 8) (len :int64 16) (pid :int 24))

(defun funcl-posix:fcntl (descriptor command &optional argument)
  "Make the system call fcntl(2). ARGUMENT is an integer, a pointer or a FLOCK."
  (if (typep argument 'funcl-posix:flock)
      (with-foreign-memory (record 32)
        (prog1 (funcl-posix:fcntl descriptor command (write-posix-flock argument record))
          (read-posix-flock argument record)))
      (posix-call fcntl 72 (:descriptor descriptor) command (:address argument))))

(defun funcl-posix:ioctl (descriptor command &optional argument)
  "Make the system call ioctl(2). ARGUMENT is an integer or a pointer."
  (posix-call ioctl 16 (:descriptor descriptor) command (:address argument)))

;;; Temporary files

(defun funcl-posix:mkstemp (template)
  "Make and open a file whose name is TEMPLATE with its final XXXXXX replaced. Return its descriptor and its name."
  (with-foreign-string (name (funcl-posix:filename template))
    (values (c-result 'funcl-posix:mkstemp (foreign-call "mkstemp" :int (:pointer name))) (foreign-string name))))

(defun funcl-posix:mkdtemp (template)
  "Make a directory as MKSTEMP makes a file, and return its name."
  (with-foreign-string (name (funcl-posix:filename template))
    (foreign-string (c-result 'funcl-posix:mkdtemp (foreign-call "mkdtemp" :pointer (:pointer name))))))

(defun funcl-posix:mktemp (template)
  "Return a name that MKSTEMP could have chosen."
  (with-foreign-string (name (funcl-posix:filename template))
    (let ((result (foreign-call "mktemp" :string (:pointer name))))
      (if (string= result "") (funcl-posix:syscall-error 'funcl-posix:mktemp) result))))

;;; Directories

(defun funcl-posix:opendir (directory)
  "Return a pointer from which READDIR reads the entries of DIRECTORY."
  (c-result 'funcl-posix:opendir (foreign-call "opendir" :pointer (:string (funcl-posix:filename directory)))))

(defun funcl-posix:readdir (directory)
  "Return a pointer to the next entry of DIRECTORY, or the null pointer."
  (foreign-call "readdir" :pointer (:pointer directory)))

(defun funcl-posix:closedir (directory)
  "Close what OPENDIR has returned."
  (c-result 'funcl-posix:closedir (foreign-call "closedir" :int (:pointer directory))))

(defun funcl-posix:dirent-name (entry)
  "Return the name in an ENTRY from READDIR."
  (foreign-string (pointer+ entry 19)))

(defun funcl-posix:dirent-ino (entry)
  "Return the number of the inode in an ENTRY from READDIR."
  (foreign-ref entry :uint64))
