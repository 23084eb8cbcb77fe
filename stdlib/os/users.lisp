;;;; The names and home directories of users.

(in-package "FUNCL-INTERNALS")

(defun find-user-in-password-file (user)
  (with-open-file (stream (%parse-native-namestring "/etc/passwd")
                          :if-does-not-exist nil :external-format '(:utf-8 :replacement #\?))
    (loop with key = (if (stringp user) user (%integer-to-string user 10))
          for line = (and stream (read-line stream nil))
          while line
          do (let ((fields (split-at-character line #\:)))
               (when (equal (if (stringp user) (first fields) (third fields)) key)
                 (return (values (first fields) (sixth fields))))))))

(defun ask-c-library-for-user (user size)
  "The strings of the answer get SIZE octets, or more if they need it."
  (let ((record-size 48)
        (home-offset 32)
        (too-small 34))
    (with-foreign-memory (record (+ record-size 8 size))
      (let* ((found (pointer+ record record-size))
             (text (pointer+ found 8))
             (status (if (stringp user)
                         (foreign-call "getpwnam_r" :int (:string user) (:pointer record) (:pointer text) (:long size)
                                       (:pointer found))
                         (foreign-call "getpwuid_r" :int (:uint32 user) (:pointer record) (:pointer text) (:long size)
                                       (:pointer found)))))
        (cond ((= status too-small) (ask-c-library-for-user user (* 2 size)))
              ((and (zerop status) (not (null-pointer-p (foreign-ref found :pointer))))
               (values (foreign-string (foreign-ref record :pointer))
                       (foreign-string (foreign-ref record :pointer home-offset)))))))))

(defun find-user (user)
  "Return the name and the home directory of USER, a name or a number, or NIL if there is no such user. The C library
loads shared libraries for this, so a static executable reads the password file itself."
  (declare (type (or string (unsigned-byte 32)) user))
  (cond ((and (stringp user) (find (code-char 0) user)) nil)
        ((dynamic-linking-p) (ask-c-library-for-user user 1024))
        (t (find-user-in-password-file user))))
