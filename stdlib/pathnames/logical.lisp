;;;; Pathnames (chapter 19): logical hosts, their namestrings and their translations.

(in-package "FUNCL-INTERNALS")

(defstruct (logical-host (:constructor make-logical-host (name)) (:copier nil) (:predicate nil))
  (name "" :type simple-string :read-only t)
  ;; As they were given, and as lists of two pathnames.
  (translations '() :type list)
  (rules '() :type list))

(defvar *logical-hosts* '())

(defun lookup-logical-host (name)
  (and (stringp name) (find name *logical-hosts* :key #'logical-host-name :test #'string-equal)))

(defun find-logical-host (name)
  (or (lookup-logical-host name)
      (error 'simple-type-error :datum name :expected-type '(and string (satisfies lookup-logical-host))
                                :format-control "~S is not the name of a logical host."
                                :format-arguments (list name))))

(defun namestring-logical-host (namestring)
  "Return the name of the logical host that NAMESTRING starts with, or NIL."
  (let* ((colon (and *logical-hosts* (position #\: namestring)))
         (host (and colon (lookup-logical-host (subseq namestring 0 colon)))))
    (and host (logical-host-name host))))

(defun parse-logical-word (text &optional (namestring text))
  (when (string= text "")
    (reject-namestring namestring "a word of a logical pathname is empty"))
  (when (search "**" text)
    (reject-namestring namestring "a word has two asterisks in a row"))
  (tokens-to-word (map 'list
                       (lambda (char)
                         (cond ((char= char #\*) :any)
                               ((or (char= char #\-) (and (standard-char-p char) (alphanumericp char)))
                                (char-upcase char))
                               (t (reject-namestring namestring "a logical pathname cannot have ~S" char))))
                       text)))

(defun adopt-logical-word (word)
  (if (stringp word)
      (parse-logical-word word)
      (map-component-text #'string-upcase word)))

(defun parse-logical-version (text namestring)
  (cond ((string= text "*") :wild)
        ((string-equal text "NEWEST") :newest)
        ((and (every #'digit-char-p text) (find #\0 text :test #'char/=)) (values (parse-integer text)))
        (t (reject-namestring namestring "the version is ~S; expected a positive integer, NEWEST or *" text))))

(defun parse-logical-namestring (namestring host)
  (let* ((start (if (namestring-logical-host namestring) (1+ (position #\: namestring)) 0))
         (parts (split-at-character (subseq namestring start) #\;))
         (relative-p (and (rest parts) (string= (first parts) ""))))
    (destructuring-bind (name &optional type version &rest excess) (split-at-character (first (last parts)) #\.)
      (when excess
        (reject-namestring namestring "there is a dot after the version"))
      (assemble-pathname host
                         (and (or (rest parts) (plusp start))
                              (cons (if relative-p :relative :absolute)
                                    (loop for part in (butlast (if relative-p (rest parts) parts))
                                          collect (if (string= part "**")
                                                      :wild-inferiors
                                                      (parse-logical-word part namestring)))))
                         (and (string/= name "") (parse-logical-word name namestring))
                         (and type (parse-logical-word type namestring))
                         (and version (parse-logical-version version namestring))))))

(defun logical-pathname (pathspec)
  "Return the logical pathname that PATHSPEC denotes. A namestring must name its host."
  (let ((pathname (typecase pathspec
                    (string (and (namestring-logical-host pathspec) (pathname pathspec)))
                    (pathname pathspec)
                    (t (stream-pathname pathspec)))))
    (if (typep pathname 'logical-pathname)
        pathname
        (%type-error pathspec 'logical-pathname))))

(defun logical-pathname-translations (host)
  "Return the translations of the logical host named HOST."
  (logical-host-translations (find-logical-host host)))

(defun (setf logical-pathname-translations) (translations host)
  "Set the translations of the logical host named HOST, defining it if it is new."
  (declare (type list translations) (type string host))
  (let* ((old (lookup-logical-host host))
         (record (or old (make-logical-host (the string (parse-logical-word host))))))
    ;; The rules may name the host, which is not defined for good until they have all parsed.
    (setf (logical-host-rules record)
          (let ((*logical-hosts* (cons record *logical-hosts*)))
            (loop for (from to) in translations
                  collect (list (parse-namestring from host)
                                (parse-namestring to nil ""))))
          (logical-host-translations record) (copy-tree translations))
    (unless old
      (push record *logical-hosts*))
    translations))

(defun load-logical-pathname-translations (host)
  "Return NIL if HOST is a logical host. Otherwise define it from the list of translations in the file
~/.config/funcl/HOST.translations, whose name is in lower case, and return true."
  (declare (type string host))
  (unless (lookup-logical-host host)
    (with-open-file (stream (make-pathname :host :unspecific :directory '(:absolute :home ".config" "funcl")
                                           :name (string-downcase host) :type "translations")
                            :external-format :utf-8)
      (setf (logical-pathname-translations host) (with-standard-io-syntax (read stream))))
    t))

(defun translate-logical-pathname (pathname &key)
  "Return the physical pathname that PATHNAME translates to."
  (let ((pathname (pathname pathname)))
    (if (typep pathname 'logical-pathname)
        (loop for (from to) in (logical-host-rules (find-logical-host (%pathname-host pathname)))
              when (pathname-match-p pathname from)
                return (translate-logical-pathname (translate-pathname pathname from to))
              finally (error 'simple-file-error :pathname pathname :format-arguments (list pathname)
                                                :format-control "No translation matches ~S."))
        pathname)))
