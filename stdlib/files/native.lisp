;;;; Files (chapter 20): between pathnames and the operating system's names, errors and records.

(in-package "FUNCL-INTERNALS")

(defun signal-file-error (pathname control &rest arguments)
  (error 'simple-file-error :pathname pathname :format-control control :format-arguments arguments))

(defun system-file-error (pathname action result)
  "Signal that ACTION on PATHNAME failed with RESULT, a negated error number."
  (signal-file-error pathname "Cannot ~A ~A: ~A." action (namestring pathname) (%os-error-message (- result))))

(defun check-file-result (pathname action result)
  (if (typep result '(integer * -1))
      (system-file-error pathname action result)
      result))

(defun missing-file-result-p (result)
  (or (eql result (- +no-such-file+)) (eql result (- +not-a-directory+))))

;;; What %OS-STATUS returns, unless it fails

(defstruct (file-status (:type list) (:constructor nil) (:copier nil))
  mode
  size
  write-time
  owner
  write-nanoseconds)

(defun file-status-kind (status)
  "Return :REGULAR, :DIRECTORY, :LINK or :SPECIAL, or NIL if STATUS is an error number."
  (and (listp status)
       (case (logand (file-status-mode status) #o170000)
         (#o100000 :regular)
         (#o040000 :directory)
         (#o120000 :link)
         (t :special))))

;;; Users

(defun find-user-record (field value)
  "Return the fields of the entry of the password file whose field number FIELD is VALUE, or NIL."
  (with-open-file (stream (%parse-native-namestring "/etc/passwd")
                          :if-does-not-exist nil :external-format '(:utf-8 :replacement #\?))
    (loop for line = (and stream (read-line stream nil))
          while line
          do (let ((fields (split-at-character line #\:)))
               (when (equal (nth field fields) value)
                 (return fields))))))

(defun native-home-directory (user)
  "Return the home directory of the user named USER, or of this user if it is NIL. Return NIL if there is none."
  (let ((variable (and (null user) (%getenv "HOME"))))
    (if (plusp (length variable))
        variable
        (sixth (if user
                   (find-user-record 0 user)
                   (find-user-record 2 (%integer-to-string (%os-user-id) 10)))))))

(defun user-homedir-pathname (&optional host)
  "Return the pathname of the user's home directory."
  (declare (type (or string list (eql :unspecific)) host) (ignore host))
  (%parse-native-namestring (or (native-home-directory nil) "/") t))

(defun reset-default-pathname ()
  (let ((directory (%os-current-directory)))
    (setf *default-pathname-defaults* (%parse-native-namestring (if (stringp directory) directory "") t))))

;;; Native names

(defun native-directory-word (word pathname)
  (cond ((stringp word) word)
        ((member word '(:up :back)) "..")
        (t (let ((user (and (consp word) (second word))))
             (string-right-trim "/" (or (native-home-directory user)
                                        (signal-file-error pathname "~S names no known home directory."
                                                           pathname)))))))

(defun check-directory-ascent (pathname)
  (loop for (word next) on (%pathname-directory pathname)
        when (and (member word '(:absolute :wild-inferiors)) (member next '(:up :back)))
          do (signal-file-error pathname "The directory ~S has ~S right after ~S."
                                (%pathname-directory pathname) next word)))

(defun %native-namestring (pathname)
  "Return the system's name for PATHNAME, which is translated but not merged. It must not be wild."
  (let* ((pathname (translate-logical-pathname pathname))
         (directory (%pathname-directory pathname))
         (name (present-component (%pathname-name pathname)))
         (type (present-component (%pathname-type pathname))))
    (when (wild-pathname-p pathname)
      (signal-file-error pathname "The pathname ~S is wild; expected the name of one file." pathname))
    (with-output-to-string (stream)
      (when (and (eq (first directory) :absolute) (not (home-directory-word-p (second directory))))
        (write-char #\/ stream))
      (dolist (word (rest directory))
        (write-string (native-directory-word word pathname) stream)
        (write-char #\/ stream))
      (when name
        (write-string name stream))
      (when type
        (write-char #\. stream)
        (write-string type stream)))))

(defun system-file-name (pathspec)
  "Return the name to give the system for PATHSPEC, after merging it with the defaults."
  (let ((name (%native-namestring (merge-pathnames pathspec))))
    (if (string= name "") "." name)))

(defun without-final-slash (name)
  (let ((trimmed (string-right-trim "/" name)))
    (if (string= trimmed "") name trimmed)))

(defun sibling-file-name (name suffix)
  "Return a name for a temporary file beside the file NAME, which no other process or thread uses."
  (let ((prefix (concatenate 'string (subseq name 0 (1+ (or (position #\/ name :from-end t) -1)))
                             ".funcl-" (%integer-to-string (%os-process-id) 10) "-"
                             (%integer-to-string (%thread-id) 10) "-")))
    (loop for count from 0
          for candidate = (concatenate 'string prefix (%integer-to-string count 10) suffix)
          unless (file-status-kind (%os-status candidate nil))
            return candidate)))
