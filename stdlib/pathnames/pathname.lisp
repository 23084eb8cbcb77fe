;;;; Pathnames (chapter 19): the objects, their components, and how they are made and merged.
;;;;
;;;; A physical pathname has the host :UNSPECIFIC and no device. A logical one has its host's name, and holds
;;;; its words in upper case. Strings are literal: a partly wild word is a WILD-PATTERN.

(in-package "FUNCL-INTERNALS")

(defstruct (pathname (:conc-name %pathname-) (:predicate nil) (:copier nil)
                     (:constructor allocate-pathname (host device folders name type version)))
  (host :unspecific :read-only t)
  (device nil :read-only t)
  ;; Its directory. A slot of that name would keep the function DIRECTORY in every program.
  (folders nil :type list :read-only t)
  (name nil :read-only t)
  (type nil :read-only t)
  (version nil :read-only t)
  ;; Its namestring, once that has been asked for.
  (text nil :type (or null simple-string)))

(defstruct (logical-pathname (:include pathname) (:conc-name %logical-pathname-) (:predicate nil) (:copier nil)
                             (:constructor allocate-logical-pathname (host device folders name type version))))

(defstruct (wild-pattern (:constructor make-wild-pattern (tokens)) (:copier nil))
  ;; Each is a character, :ANY for any run of characters, :ONE for any character, or a string of choices.
  (tokens #() :type simple-vector :read-only t))

(deftype file-version () '(or integer (member nil :wild :unspecific :newest)))

(defun assemble-pathname (host directory name type version &optional device)
  (if (stringp host)
      (allocate-logical-pathname host :unspecific directory name type version)
      (allocate-pathname :unspecific device directory name type version)))

(defvar *default-pathname-defaults* (assemble-pathname :unspecific nil nil nil nil)
  "The pathname that supplies what others leave out. It starts as the working directory.")

(defun pathnamep (object)
  "Return true if OBJECT is a pathname."
  (typep object 'pathname))

(defun pathname (pathspec)
  "Return the pathname that PATHSPEC, a pathname, a namestring or a file stream, denotes."
  (typecase pathspec
    (pathname pathspec)
    (string (values (parse-namestring pathspec)))
    (t (or (stream-pathname pathspec)
           (%type-error pathspec '(or pathname string (satisfies stream-pathname)))))))

(defun pathname-creation-form (pathname)
  `(assemble-pathname ',(%pathname-host pathname) ',(%pathname-folders pathname) ',(%pathname-name pathname)
                      ',(%pathname-type pathname) ',(%pathname-version pathname) ',(%pathname-device pathname)))

(defmethod make-load-form ((pathname pathname) &optional environment)
  (declare (ignore environment))
  (pathname-creation-form pathname))

(defmethod make-load-form ((pattern wild-pattern) &optional environment)
  (declare (ignore environment))
  `(make-wild-pattern ',(wild-pattern-tokens pattern)))

;;; Equality

(defun pathname-component-equal (left right)
  (cond ((and (wild-pattern-p left) (wild-pattern-p right))
         (let ((left (wild-pattern-tokens left))
               (right (wild-pattern-tokens right)))
           (and (= (length left) (length right)) (every #'equal left right))))
        ((and (consp left) (consp right))
         (and (pathname-component-equal (first left) (first right))
              (pathname-component-equal (rest left) (rest right))))
        (t (equal left right))))

(defun %pathname-equal (left right)
  "Return true if two pathnames are EQUAL. Files have no versions, so between physical pathnames only a
wild version makes a difference."
  (and (equal (%pathname-host left) (%pathname-host right))
       (pathname-component-equal (%pathname-name left) (%pathname-name right))
       (pathname-component-equal (%pathname-type left) (%pathname-type right))
       (pathname-component-equal (%pathname-folders left) (%pathname-folders right))
       (if (typep left 'logical-pathname)
           (eql (%pathname-version left) (%pathname-version right))
           (eq (eq (%pathname-version left) :wild) (eq (%pathname-version right) :wild)))))

(defun %pathname-hash (pathname)
  "Return a hash code that EQUAL pathnames share."
  (flet ((add-word (hash word)
           (if (wild-pattern-p word) hash (%combine-hashes hash (sxhash word)))))
    (let ((hash (add-word (add-word 0 (%pathname-name pathname)) (%pathname-type pathname))))
      (dolist (word (%pathname-folders pathname) hash)
        (setf hash (add-word hash word))))))

;;; Case

(defun map-component-text (function component)
  "Return COMPONENT with FUNCTION, from strings to strings, applied to its text."
  (typecase component
    (string (funcall function component))
    (cons (mapcar (lambda (word) (map-component-text function word)) component))
    (wild-pattern (make-wild-pattern (map 'simple-vector
                                          (lambda (token)
                                            (if (characterp token)
                                                (char (funcall function (string token)) 0)
                                                (map-component-text function token)))
                                          (wild-pattern-tokens component))))
    (t component)))

(defun invert-uniform-case (string)
  (cond ((notany #'lower-case-p string) (string-downcase string))
        ((notany #'upper-case-p string) (string-upcase string))
        (t string)))

(defun convert-component-case (component host case)
  "Convert COMPONENT between the case of HOST and CASE, either way."
  (declare (type (member :local :common) case))
  (if (and (eq case :common) (not (stringp host)))
      (map-component-text #'invert-uniform-case component)
      component))

(defun transfer-component (component from-host to-host)
  "Return COMPONENT of a pathname on FROM-HOST, in the customary case of TO-HOST."
  (cond ((eq (stringp from-host) (stringp to-host)) component)
        ((stringp to-host) (map-component-text #'string-upcase component))
        (t (map-component-text #'string-downcase component))))

;;; Components

(macrolet ((define-reader (name slot-reader documentation)
             `(defun ,name (pathname &key (case :local))
                ,documentation
                (let ((pathname (pathname pathname)))
                  (convert-component-case (,slot-reader pathname) (%pathname-host pathname) case)))))
  (define-reader pathname-host %pathname-host "Return the name of the logical host of PATHNAME, or :UNSPECIFIC.")
  (define-reader pathname-device %pathname-device "Return the device of PATHNAME.")
  (define-reader pathname-directory %pathname-folders "Return the directory of PATHNAME, as a list.")
  (define-reader pathname-name %pathname-name "Return the name of PATHNAME.")
  (define-reader pathname-type %pathname-type "Return the type of PATHNAME."))

(defun pathname-version (pathname)
  "Return the version of PATHNAME."
  (%pathname-version (pathname pathname)))

(defun resolve-pathname-host (host)
  (if (or (member host '(nil :unspecific)) (equal host ""))
      :unspecific
      (logical-host-name (find-logical-host host))))

(defun adopt-pathname-word (word host)
  "Return a copy of WORD, a name or a type or part of a directory, as HOST stores it."
  (cond ((stringp host) (adopt-logical-word word))
        ((stringp word) (copy-seq (%simple-string word)))
        (t word)))

(defun collapse-directory (directory)
  "Return DIRECTORY without each :BACK that follows a name, and without that name."
  (let ((kept '()))
    (dolist (word directory (nreverse kept))
      (if (and (eq word :back) (typep (first kept) '(or string wild-pattern (eql :wild))))
          (pop kept)
          (push word kept)))))

(defun adopt-pathname-directory (directory host)
  (typecase directory
    ((member nil :unspecific) nil)
    ((eql :wild) (list :absolute :wild-inferiors))
    (string (list :absolute (adopt-pathname-word directory host)))
    (t (collapse-directory
        (cons (first (the (cons (member :absolute :relative) list) directory))
              (mapcar (lambda (word)
                        (adopt-pathname-word (the (or string wild-pattern (cons (eql :home) (cons string null))
                                                      (member :wild :wild-inferiors :up :back :home))
                                                  word)
                                             host))
                      (rest directory)))))))

(defun make-pathname (&key (host nil host-p) (device nil device-p) (directory nil directory-p) (name nil name-p)
                        (type nil type-p) (version nil version-p) defaults (case :local))
  "Return a pathname with the given components. DEFAULTS supplies those that are not given."
  (declare (type (or string wild-pattern (member nil :wild :unspecific)) name type)
           (type (or string (member nil :wild :unspecific)) device)
           (type file-version version))
  (let* ((defaults (if defaults
                       (pathname defaults)
                       (assemble-pathname (pathname-host *default-pathname-defaults*) nil nil nil nil)))
         (default-host (%pathname-host defaults))
         (host (if host-p (resolve-pathname-host host) default-host)))
    (flet ((choose (supplied-p value default adopt)
             (funcall adopt
                      (if supplied-p
                          (convert-component-case value host case)
                          (transfer-component default default-host host))
                      host)))
      (assemble-pathname host
                         (choose directory-p directory (%pathname-folders defaults) #'adopt-pathname-directory)
                         (choose name-p name (%pathname-name defaults) #'adopt-pathname-word)
                         (choose type-p type (%pathname-type defaults) #'adopt-pathname-word)
                         (if version-p version (%pathname-version defaults))
                         (cond (device-p device)
                               ((eq host default-host) (%pathname-device defaults)))))))

(defun merge-pathnames (pathname &optional (default-pathname *default-pathname-defaults*) (default-version :newest))
  "Return PATHNAME with its missing components taken from DEFAULT-PATHNAME."
  (declare (type file-version default-version))
  (let* ((defaults (pathname default-pathname))
         (pathname (if (stringp pathname) (parse-namestring pathname nil defaults) (pathname pathname)))
         ;; A relative physical pathname says nothing of where it is, so it takes the default's host too.
         (host (%pathname-host (if (or (typep pathname 'logical-pathname)
                                       (eq (first (%pathname-folders pathname)) :absolute))
                                   pathname
                                   defaults))))
    (labels ((take (reader source)
               (transfer-component (funcall reader source) (%pathname-host source) host))
             (merged (reader)
               (or (take reader pathname) (take reader defaults))))
      (let ((directory (take #'%pathname-folders pathname))
            (default-directory (take #'%pathname-folders defaults)))
        (assemble-pathname host
                           (if (and (eq (first directory) :relative) default-directory)
                               (collapse-directory (append default-directory (rest directory)))
                               (or directory default-directory))
                           (merged #'%pathname-name)
                           (merged #'%pathname-type)
                           (or (%pathname-version pathname)
                               (and (null (%pathname-name pathname)) (%pathname-version defaults))
                               default-version)
                           (or (%pathname-device pathname)
                               (and (eq host (%pathname-host defaults)) (%pathname-device defaults))))))))
