;;;; Files (chapter 20): between pathnames and the operating system's names, errors and records.

(in-package "FUNCL-INTERNALS")

(defun signal-file-error (pathname control &rest arguments)
  (error 'simple-file-error :pathname pathname :format-control control :format-arguments arguments))

(defun system-file-error (pathname action result)
  "Signal that ACTION on PATHNAME failed with RESULT, a negated error number."
  (error (cond ((missing-file-result-p result) 'file-does-not-exist)
               ((eql result (- +file-exists+)) 'file-exists)
               (t 'simple-file-error))
         :pathname pathname :format-control "Cannot ~A ~A: ~A."
         :format-arguments (list action (namestring pathname) (%os-error-message (- result)))))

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
  write-nanoseconds
  link-count)

(defun file-status-kind (status)
  "Return :REGULAR, :DIRECTORY, :LINK or :SPECIAL, or NIL if STATUS is an error number."
  (and (listp status)
       (case (logand (file-status-mode status) #o170000)
         (#o100000 :regular)
         (#o040000 :directory)
         (#o120000 :link)
         (t :special))))

;;; What a build reads

(defvar *input-observer* nil "In a step of a build, a function of the kind and the name of each thing that it uses.")

(defmacro note-input (kind name)
  `(let ((observer *input-observer*))
     (when observer
       (funcall observer ,kind ,name))))

(defmacro unobserved (&body body)
  `(let ((*input-observer* nil))
     ,@body))

;;; Home directories

(defun native-home-directory (user)
  "Return the home directory of the user named USER, or of this user if it is NIL. Return NIL if there is none."
  (let ((variable (and (null user) (%getenv "HOME"))))
    (if (plusp (length variable))
        variable
        (nth-value 1 (find-user (or user (%os-user-id)))))))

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
  (loop for (word next) on (%pathname-folders pathname)
        when (and (member word '(:absolute :wild-inferiors)) (member next '(:up :back)))
          do (signal-file-error pathname "The directory ~S has ~S right after ~S."
                                (%pathname-folders pathname) next word)))

(defun %native-namestring (pathname)
  "Return the system's name for PATHNAME, which is translated but not merged. It must not be wild."
  (let* ((pathname (translate-logical-pathname pathname))
         (directory (%pathname-folders pathname))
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
  "Return the name to give the system for PATHSPEC, after merging it with the defaults. A file of that name which this
thread is still writing exists from then on."
  (let ((name (%native-namestring (merge-pathnames pathspec))))
    (reveal-files name (designated-replacement pathspec))
    (if (string= name "") "." name)))

(defun without-final-slash (name)
  (let ((trimmed (string-right-trim "/" name)))
    (if (string= trimmed "") name trimmed)))

(defun native-folder (name)
  "Return the part of NAME that ends with its last slash."
  (subseq name 0 (1+ (or (position #\/ name :from-end t) -1))))

;;; Descriptors

;;; Linux flags of the open system call
(defconstant +open-read+ 0)
(defconstant +open-write+ 1)
(defconstant +open-read-write+ 2)
(defconstant +open-create+ #o100)
(defconstant +open-exclusive+ #o200)
(defconstant +open-truncate+ #o1000)
(defconstant +open-append+ #o2000)
(defconstant +open-no-link+ #o400000)
(defconstant +open-path-only+ #o10000000)
(defconstant +open-nameless+ #o20200000)

;;; More Linux error numbers
(defconstant +system-out-of-descriptors+ 23)
(defconstant +out-of-descriptors+ 24)
(defconstant +not-supported+ 95)

(defun out-of-descriptors-p (result)
  (or (eql result (- +out-of-descriptors+)) (eql result (- +system-out-of-descriptors+))))

(defmacro retrying-open (form)
  "Evaluate FORM, which needs a descriptor, until it is not interrupted. If there is none, close what was dropped and
try once more. No interrupt runs between FORM and the return of its value."
  (with-gensyms (reclaimed-p result)
    `(let ((,reclaimed-p nil))
       (loop (let ((,result ,form))
               (cond ((not (typep ,result '(integer * -1))) (return ,result))
                     ((= ,result (- +interrupted+)))
                     ((or (shiftf ,reclaimed-p t) (not (out-of-descriptors-p ,result))) (return ,result))
                     (t (reclaim-descriptors))))))))

(defun open-descriptor (name flags &optional (mode #o666))
  (declare (type string name) (type fixnum flags mode))
  (retrying-open (%os-open name flags mode)))
