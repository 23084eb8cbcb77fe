;;;; POSIX: processes, their environment, their users and groups, and the system's log.

(in-package "FUNCL-INTERNALS")

(define-system-calls
  (pause 34) (alarm 37 seconds) (getpid 39) (kill 62 pid signal)
  (getuid 102) (getgid 104) (geteuid 107) (getegid 108)
  (setpgid 109 pid group) (getppid 110) (getpgrp 111) (setsid 112) (getpgid 121 pid) (getsid 124 pid)
  (setfsuid 122 user) (setfsgid 123 group) (_exit 231 status))

;; The C library has every thread make these calls.
(define-c-calls
  (setuid user) (seteuid user) (setreuid real effective) (setresuid real effective saved)
  (setgid group) (setegid group) (setregid real effective) (setresgid real effective saved)
  (setpgrp) (killpg group signal) (exit status) (abort))

(macrolet ((define (name number documentation)
             `(defun ,(posix-symbol name) ()
                ,documentation
                (with-foreign-memory (ids 12)
                  (posix-call ,name ,number ids (pointer+ ids 4) (pointer+ ids 8))
                  (values-list (loop for offset below 12 by 4 collect (foreign-ref ids :uint32 offset)))))))
  (define getresuid 118 "Return the real, the effective and the saved user.")
  (define getresgid 120 "Return the real, the effective and the saved group."))

(defun funcl-posix:time ()
  "Return the seconds since 1970."
  (values (unix-time)))

(defun funcl-posix:fork ()
  "Copy this process, which must have one thread. Return the id of the copy, and in the copy 0."
  (finish-finalizers)
  (when *later-threads*
    (signal-thread-error (first *later-threads*) "Cannot fork while other threads are running: ~{~A~^, ~}."
                         (mapcar #'thread-label *later-threads*)))
  (%flush-standard-streams)
  (let ((pid (c-result 'funcl-posix:fork (foreign-call "fork" :int))))
    ;; What the parent has left open or half saved is for it alone to finish.
    (when (zerop pid)
      (setf *unclosed* nil
            *unclosed-closer* nil))
    pid))

(defun funcl-posix:waitpid (pid options &optional status-vector)
  "Wait for a child. Return its id and its status, which also goes in STATUS-VECTOR."
  (with-foreign-memory (status 4)
    (setf (foreign-ref status :int) 0)
    (let ((pid (posix-call waitpid 61 pid status options 0)))
      (replace status-vector (list (foreign-ref status :int)))
      (values pid (foreign-ref status :int)))))

(defun funcl-posix:wait (&optional status-vector)
  "Like WAITPID, for any child."
  (funcl-posix:waitpid -1 0 status-vector))

(macrolet ((define (&rest rows)
             `(progn ,@(loop for (name form documentation) in rows
                             collect `(defun ,(posix-symbol name) (status)
                                        ,documentation
                                        (declare (type integer status))
                                        ,form)))))
  (define (wifexited (zerop (ldb (byte 7 0) status)) "Return true if the child has exited.")
          (wexitstatus (ldb (byte 8 8) status) "Return the code with which the child has exited.")
          (wifsignaled (< 0 (ldb (byte 7 0) status) #x7F) "Return true if a signal has ended the child.")
          (wtermsig (ldb (byte 7 0) status) "Return the signal that has ended the child.")
          (wifstopped (= (ldb (byte 8 0) status) #x7F) "Return true if the child has stopped.")
          (wstopsig (ldb (byte 8 8) status) "Return the signal that has stopped the child.")
          (wifcontinued (= status #xFFFF) "Return true if the child has gone on again.")))

;;; The environment

(defun funcl-posix:getenv (name)
  "Return the value of the environment variable NAME, or NIL."
  (getenv name))

(defun change-environment (function name value)
  (posix-result function (min 0 (%setenv (%simple-string name) (and value (%simple-string value))))))

(defun funcl-posix:setenv (name value overwrite)
  "Set the environment variable NAME, unless it is set and OVERWRITE is 0."
  (declare (type string name value) (type integer overwrite))
  (if (and (zerop overwrite) (getenv name)) 0 (change-environment 'funcl-posix:setenv name value)))

(defun funcl-posix:unsetenv (name)
  "Remove the environment variable NAME."
  (change-environment 'funcl-posix:unsetenv name nil))

(defun funcl-posix:putenv (string)
  "Set an environment variable from a STRING of the form NAME=VALUE, or remove the one that it only names."
  (let ((end (position #\= string)))
    (change-environment 'funcl-posix:putenv (subseq string 0 end) (and end (subseq string (1+ end))))))

;;; Users and groups

(define-posix-record passwd "An entry in the list of users."
  (name :string 0) (passwd :string 8) (uid :uint32 16) (gid :uint32 20) (gecos :string 24) (dir :string 32)
  (shell :string 40))

(define-posix-record group "An entry in the list of groups."
  (name :string 0) (passwd :string 8) (gid :uint32 16) (mem))

(defvar *account-lock* (make-lock :name "accounts") "Held while the C library's one entry is in use.")

(defun read-account (kind pointer)
  (cond ((null-pointer-p pointer) nil)
        ((eq kind :user) (read-posix-passwd nil pointer))
        (t (let ((group (read-posix-group nil pointer)))
             (setf (funcl-posix:group-mem group)
                   (loop for offset from 0 by 8
                         for name = (foreign-string (foreign-ref (foreign-ref pointer :pointer 24) :pointer offset))
                         while name
                         collect name))
             group))))

(macrolet ((define (name kind type documentation)
             `(defun ,(posix-symbol name) (key)
                ,documentation
                (with-lock (*account-lock*)
                  (read-account ,kind (foreign-call ,(string-downcase name) :pointer (,type key)))))))
  (define getpwnam :user :string "Return the PASSWD of the user of that name, or NIL.")
  (define getpwuid :user :uint32 "Return the PASSWD of the user of that number, or NIL.")
  (define getgrnam :group :string "Return the GROUP of that name, or NIL.")
  (define getgrgid :group :uint32 "Return the GROUP of that number, or NIL."))

;;; The log

(defun funcl-posix:openlog (name options &optional (facility funcl-posix:log-user))
  "Have SYSLOG put NAME before each message."
  ;; The C library goes on using the string.
  (foreign-call "openlog" :void (:pointer (make-foreign-string name)) (:int options) (:int facility)))

(defun funcl-posix:syslog (priority control &rest arguments)
  "Send the system's log the message that FORMAT makes."
  (foreign-call "syslog" :void (:int priority) (:string "%s") &rest (:string (apply #'format nil control arguments))))

(defun funcl-posix:closelog ()
  "Close the connection to the system's log."
  (foreign-call "closelog" :void))
