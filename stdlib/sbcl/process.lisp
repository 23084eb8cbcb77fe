;;;; SB-EXT, SB-UNIX and SB-DEBUG: this process, its files, its debugger and the programs that it runs.

(in-package "FUNCL-INTERNALS")

(define-process-variable sb-ext:*posix-argv* (cons (program-name) (arguments))
  "The name of the program, and then its arguments.")

(defun own-executable-name ()
  (let ((name (%os-real-path "/proc/self/exe")))
    (and (stringp name) name)))

(define-process-variable sb-ext:*runtime-pathname* (own-executable-name)
  "The system's name for the running executable.")

(define-process-variable sb-ext:*core-pathname* (%parse-native-namestring (or (own-executable-name) ""))
  "The pathname of the file that holds the heap, which is the executable.")

(define-alias sb-ext:posix-getenv (name) (getenv name))

(defun sb-ext:posix-environ ()
  "Return a string NAME=VALUE for each environment variable."
  (environment-strings (environment-variables)))

(define-alias sb-ext:get-time-of-day () (unix-time))

(defun sb-ext:exit (&key code abort timeout)
  "End the process with the status CODE. With ABORT, nothing is unwound or written out."
  (declare (type (or null integer) code) (ignore timeout))
  (let ((code (ldb (byte 8 0) (or code (if abort 1 0)))))
    (if abort (%exit-process code) (exit code))))

(defun sb-ext:quit (&key recklessly-p (unix-status 0))
  "An older way to EXIT. In another thread than the main one, it ends only that."
  (if (and *thread-tag* (not recklessly-p))
      (abort-thread)
      (sb-ext:exit :code unix-status :abort recklessly-p)))

(defun sb-ext:save-lisp-and-die (file &key toplevel executable save-runtime-options purify root-structures
                                        environment-name compression)
  "Write FILE as SAVE-IMAGE does, with TOPLEVEL as its entry, and exit. It is always an executable, which leaves its
whole command line to the program."
  (declare (ignore executable save-runtime-options purify root-structures environment-name compression))
  (save-image file :entry toplevel)
  (exit 0))

;;; Files

(defun sb-ext:native-namestring (pathname &key as-file)
  "Return the system's name for PATHNAME. With AS-FILE, that of a directory has no final slash."
  (let ((name (%native-namestring (translate-logical-pathname pathname))))
    (if (and as-file (string/= name "")) (without-final-slash name) name)))

(defun sb-ext:parse-native-namestring (thing &optional host defaults &key (start 0) end junk-allowed as-directory)
  "Return the pathname of what the system calls THING, and the index of the end of that."
  (declare (ignore host defaults junk-allowed))
  (if (stringp thing)
      (values (%parse-native-namestring (subseq thing start end) as-directory) (or end (length thing)))
      (values (pathname thing) start)))

(define-alias sb-ext:native-pathname (designator) (values (sb-ext:parse-native-namestring designator)))

(defun sb-ext:delete-directory (directory &key recursive)
  "Delete DIRECTORY, which must be empty unless RECURSIVE is true, and return its pathname."
  (delete-directory directory :recursive recursive)
  (%parse-native-namestring (system-file-name directory) t))

(define-alias sb-kernel:charpos (&optional (stream *standard-output*)) (%stream-column (%output-stream stream)))

;;; The debugger

(defun report-and-exit (condition hook)
  (declare (ignore hook))
  (report-error-and-exit condition))

(defun sb-ext:disable-debugger ()
  "Have whatever would enter the debugger print a report and exit with the status 1."
  (setf *invoke-debugger-hook* 'report-and-exit))

(defun sb-ext:enable-debugger ()
  "Undo DISABLE-DEBUGGER."
  (when (eq *invoke-debugger-hook* 'report-and-exit)
    (setf *invoke-debugger-hook* nil)))

(defvar sb-ext:*debug-print-variable-alist* '() "The variables that PRINT-BACKTRACE binds, with their values.")
(defvar sb-debug:*backtrace-frame-count* 1000 "How many frames a backtrace has, unless it is told.")
(define-hints sb-debug:*stack-top-hint* nil)

(defun sb-di:top-frame ()
  "Return the frame of the caller."
  (find-if-not (lambda (name)
                 (and (symbolp name) (member (symbol-package name) (mapcar #'%find-package '("SB-DEBUG" "SB-DI")))))
               (stack-frames) :key #'frame-name))

(define-alias sb-di:frame-down (frame) (frame-caller frame))

(defun sb-debug:frame-call (frame &key &allow-other-keys)
  "Return the name of the function of FRAME, and the list of those of its arguments that are known."
  (values (frame-name frame) (frame-arguments frame)))

(defun sb-debug:map-backtrace (function &key (start 0) from (count sb-debug:*backtrace-frame-count*))
  "Call FUNCTION on COUNT frames after the first START, from the frame FROM or else from the caller's."
  (loop for frame = (if (typep from 'frame) from (sb-di:top-frame)) then (frame-caller frame)
        for number below (+ start count)
        while frame
        when (>= number start)
          do (funcall function frame)))

(define-alias sb-debug:arg (number) (traced-argument number))

(defun selected-frames (options)
  (let ((frames '()))
    (apply #'sb-debug:map-backtrace (lambda (frame) (push frame frames)) :allow-other-keys t options)
    (nreverse frames)))

(defun sb-debug:list-backtrace (&rest options &key count start from &allow-other-keys)
  "Return a list of the name and the known arguments for each frame that MAP-BACKTRACE visits."
  (declare (ignore count start from))
  (mapcar (lambda (frame) (multiple-value-call #'cons (sb-debug:frame-call frame))) (selected-frames options)))

(defun sb-debug:print-backtrace (&rest options &key (stream *debug-io*) count start from &allow-other-keys)
  "Print the frames that MAP-BACKTRACE visits."
  (declare (ignore count start from))
  (progv (mapcar #'car sb-ext:*debug-print-variable-alist*) (mapcar #'cdr sb-ext:*debug-print-variable-alist*)
    (print-backtrace-of (loop for frame in (selected-frames options)
                              collect (list (frame-name frame) (frame-file frame) (frame-line frame)))
                        (%output-stream stream) nil)))

(defun sb-debug:backtrace (&optional (count sb-debug:*backtrace-frame-count*) (stream *debug-io*))
  "An older way to PRINT-BACKTRACE."
  (sb-debug:print-backtrace :count count :stream stream))

(defun sb-debug:backtrace-as-list (&optional (count sb-debug:*backtrace-frame-count*))
  "An older way to LIST-BACKTRACE."
  (sb-debug:list-backtrace :count count))

;;; What SB-UNIX has of POSIX

(define-alias sb-unix:unix-getpid () (process-id))
(define-alias sb-unix:unix-getuid () (funcl-posix:getuid))
(define-alias sb-unix:unix-gethostname () (machine-instance))
(define-alias sb-unix:posix-getcwd () (funcl-posix:getcwd))
(define-alias sb-unix:posix-getcwd/ () (%native-namestring (current-directory)))
(define-alias sb-unix:unix-exit (&optional (code 0)) (%exit-process (ldb (byte 8 0) code)))
(define-alias sb-unix:unix-isatty (descriptor) (if (%terminal-p (the fixnum descriptor)) 1 0))
(define-alias sb-int:strerror (&optional (number (errno))) (errno-message number))

(defun sb-unix:unix-gettimeofday ()
  "Return true, and the seconds and microseconds since 1970."
  (multiple-value-call #'values t (unix-time)))

;;; Each of these returns NIL and an error number if it fails.

(defmacro with-unix-result (&body body)
  `(handler-case (progn ,@body)
     (funcl-posix:syscall-error (condition) (values nil (funcl-posix:syscall-errno condition)))))

(macrolet ((define (&rest rows)
             `(progn ,@(loop for (name call . parameters) in rows
                             collect `(defun ,name ,parameters
                                        ,(format nil "Like ~A, but return true and 0." call)
                                        (with-unix-result (,call ,@parameters) (values t 0)))))))
  (define (sb-unix:unix-access funcl-posix:access name mode)
          (sb-unix:unix-close funcl-posix:close descriptor)
          (sb-unix:unix-mkdir funcl-posix:mkdir name mode)
          (sb-unix:unix-rename funcl-posix:rename name new-name)
          (sb-unix:unix-unlink funcl-posix:unlink name)))

(defun sb-unix:unix-read (descriptor pointer count)
  "Return how many octets have been read."
  (with-unix-result (values (funcl-posix:read descriptor pointer count) 0)))

(defun sb-unix:unix-stat (name)
  "Return true, and then the device, inode, mode, links, owner, group, special device, size and three times of a file."
  (with-unix-result
    (let ((stat (funcl-posix:stat name)))
      (values t (funcl-posix:stat-dev stat) (funcl-posix:stat-ino stat) (funcl-posix:stat-mode stat)
              (funcl-posix:stat-nlink stat) (funcl-posix:stat-uid stat) (funcl-posix:stat-gid stat)
              (funcl-posix:stat-rdev stat) (funcl-posix:stat-size stat) (funcl-posix:stat-atime stat)
              (funcl-posix:stat-mtime stat) (funcl-posix:stat-ctime stat)))))
