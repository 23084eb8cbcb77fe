;;;; The functions of cl-fad that look only at names.

(in-package "CL-FAD")

(defun concrete-pathname (designator)
  (when (wild-pathname-p designator)
    (error "~S is wild; expected the name of one file or directory." designator))
  (pathname designator))

(defun directory-pathname-p (designator)
  "Return DESIGNATOR if it has neither a name nor a type, and otherwise NIL."
  (and (typep (pathname-name designator) '(member nil :unspecific))
       (typep (pathname-type designator) '(member nil :unspecific))
       designator))

(defun directory-steps (pathname)
  (or (pathname-directory pathname) '(:relative)))

(defun with-directory (steps pathname)
  (make-pathname :directory steps :name nil :type nil :defaults pathname))

(defun pathname-as-directory (designator)
  "Return the pathname that has the last part of DESIGNATOR as a directory."
  (let ((pathname (concrete-pathname designator)))
    (if (directory-pathname-p pathname)
        pathname
        (let ((name (funcl:native-namestring (make-pathname :directory nil :defaults pathname))))
          (with-directory (append (directory-steps pathname) (list name)) pathname)))))

(defun pathname-as-file (designator)
  "Return the pathname that has the last part of DESIGNATOR as a name and a type."
  (let* ((pathname (concrete-pathname designator))
         (steps (pathname-directory pathname)))
    (if (directory-pathname-p pathname)
        (let ((file (funcl:parse-native-namestring (first (last steps)))))
          (make-pathname :directory (butlast steps) :name (pathname-name file) :type (pathname-type file)
                         :defaults pathname))
        pathname)))

(defun pathname-directory-pathname (pathname)
  "Return PATHNAME without its name and type."
  (with-directory (pathname-directory pathname) pathname))

(defun pathname-absolute-p (pathname)
  "Return true if the directory of PATHNAME starts at the root."
  (eq (first (directory-steps pathname)) :absolute))

(defun pathname-relative-p (pathname)
  "Return true if the directory of PATHNAME does not start at the root."
  (not (pathname-absolute-p pathname)))

(defun pathname-root-p (pathname)
  "Return true if PATHNAME is the root directory."
  (and (directory-pathname-p pathname) (equal (pathname-directory pathname) '(:absolute))))

(defun canonical-pathname (pathname)
  "Return PATHNAME without the directories called \".\", and without those that a :BACK undoes."
  (destructuring-bind (start &rest steps) (directory-steps pathname)
    (let ((kept '()))
      (dolist (step steps)
        (cond ((equal step "."))
              ((and (eq step :back) kept (not (eq (first kept) :back))) (pop kept))
              (t (push step kept))))
      (make-pathname :directory (cons start (nreverse kept)) :defaults pathname))))

(defun pathname-parent-directory (pathname)
  "Return the parent of the directory of PATHNAME. That of the root is the root."
  (let ((steps (directory-steps pathname)))
    (canonical-pathname (with-directory (if (equal steps '(:absolute)) steps (append steps '(:back))) pathname))))

(defun merge-pathnames-as-directory (&rest pathnames)
  "Return the directory that is reached by going to the directory of each of PATHNAMES in turn."
  (flet ((go-on (steps pathname)
           (cond ((null (pathname-directory pathname)) steps)
                 ((or (null steps) (pathname-absolute-p pathname)) (pathname-directory pathname))
                 (t (append steps (rest (pathname-directory pathname)))))))
    (with-directory (reduce #'go-on pathnames :initial-value nil) (or (first pathnames) #p""))))

(defun merge-pathnames-as-file (&rest pathnames)
  "Do as MERGE-PATHNAMES-AS-DIRECTORY does, and add the name, type and version of the last of PATHNAMES."
  (let ((file (or (first (last pathnames)) #p"")))
    (make-pathname :name (pathname-name file) :type (pathname-type file) :version (pathname-version file)
                   :defaults (apply #'merge-pathnames-as-directory pathnames))))

(defun pathname-directory-equal (first second)
  (equal (pathname-directory first) (pathname-directory second)))

(defun pathname-equal (first second)
  "Return true if FIRST and SECOND are pathnames with the same components."
  (and (pathnamep first) (equal first second)))
