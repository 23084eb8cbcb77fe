;;;; Pathnames (chapter 19): namestrings.
;;;;
;;;; In a physical namestring, * ? and [...] are wild, a backslash makes the next character literal, and a
;;;; leading ~/ or ~USER/ is a home directory. A native namestring, which the system uses, has none of that.

(in-package "FUNCL-INTERNALS")

(define-condition namestring-parse-error (parse-error type-error)
  ((problem :initarg :problem :reader namestring-parse-error-problem))
  (:report (lambda (condition stream)
             (format stream "Cannot parse the namestring ~S: ~A."
                     (type-error-datum condition) (namestring-parse-error-problem condition)))))

(defun reject-namestring (namestring control &rest arguments)
  (error 'namestring-parse-error :datum namestring :expected-type 'pathname
                                 :problem (apply #'format nil control arguments)))

(defun split-at-character (string separator)
  (loop for start = 0 then (1+ end)
        for end = (position separator string :start start)
        collect (subseq string start end)
        while end))

(defun plain-word-p (word special-characters)
  "Return true if the string WORD is simple and has none of SPECIAL-CHARACTERS, which are no letters."
  (declare (type simple-string special-characters))
  (%dispatch-vector (word character-string simple-base-string)
    (and (simple-string-p word)
         (loop for char across word
               never (and (not (char<= #\a char #\z))
                          (loop for special across special-characters thereis (char= special char)))))))

;;; Parsing physical namestrings

(defun tokens-to-word (tokens)
  (cond ((every #'characterp tokens) (coerce tokens 'string))
        ((equal tokens '(:any)) :wild)
        (t (make-wild-pattern (coerce tokens 'simple-vector)))))

(defun choices-end (text start)
  "Return the index of the first ] in TEXT from START on that is not escaped, or NIL."
  (loop with index = start
        while (< index (length text))
        do (case (char text index)
             (#\] (return index))
             (#\\ (incf index)))
           (incf index)))

(defun parse-physical-word (text)
  (when (and (typep text 'character-string) (plain-word-p text "*?[\\"))
    (return-from parse-physical-word text))
  (loop with index = 0
        while (< index (length text))
        collect (let ((char (char text (shiftf index (1+ index)))))
                  (case char
                    (#\* :any)
                    (#\? :one)
                    (#\\ (if (< index (length text))
                             (char text (shiftf index (1+ index)))
                             (reject-namestring text "a backslash has nothing to escape")))
                    (#\[ (let ((end (or (choices-end text index)
                                        (reject-namestring text "a [ has no ]"))))
                           (subseq text (shiftf index (1+ end)) end)))
                    (t char)))
          into tokens
        finally (return (tokens-to-word tokens))))

(defun type-dot-position (text native-p)
  "Return the index of the dot that starts the type in the file name TEXT, or NIL."
  (declare (type simple-string text))
  (unless (string= text "..")
    (loop with dot = nil
          with index of-type index = 0
          while (< index (length text))
          do (case (char text index)
               (#\\ (unless native-p (incf index)))
               (#\[ (unless native-p (setf index (or (choices-end text index) index))))
               (#\. (when (plusp index) (setf dot index))))
             (incf index)
          finally (return dot))))

(defun parse-physical-directory (parts native-p)
  "Return the directory that PARTS, the texts before each slash, denote."
  (let* ((first (first parts))
         (home (and (not native-p)
                    (plusp (length first))
                    (char= (char first 0) #\~)
                    (if (= (length first) 1) :home (list :home (subseq first 1))))))
    (append (cond (home (list :absolute home))
                  ((string= first "") (list :absolute))
                  (t (list :relative)))
            (loop for part in (if home (rest parts) parts)
                  unless (string= part "")
                    collect (cond ((string= part "..") :up)
                                  (native-p part)
                                  ((string= part "**") :wild-inferiors)
                                  (t (parse-physical-word part)))))))

(defun parse-physical-namestring (namestring native-p)
  (let* ((parts (split-at-character namestring #\/))
         (file (first (last parts)))
         (dot (type-dot-position file native-p))
         (parse-word (if native-p #'identity #'parse-physical-word)))
    (assemble-pathname :unspecific
                       (and (rest parts) (parse-physical-directory (butlast parts) native-p))
                       (and (string/= file "") (funcall parse-word (subseq file 0 dot)))
                       (and dot (funcall parse-word (subseq file (1+ dot))))
                       nil)))

(defun %parse-native-namestring (string &optional directory-p)
  "Return the pathname of the file that the system calls STRING, in directory form if DIRECTORY-P."
  (parse-physical-namestring (if (and directory-p (string/= string ""))
                                 (concatenate 'string string "/")
                                 (%simple-string string))
                             t))

(defun parse-namestring (thing &optional host (default-pathname *default-pathname-defaults*)
                         &key (start 0) end junk-allowed)
  "Return the pathname that THING denotes, and the index where parsing stopped. A string is a logical
namestring if it names a logical host, or if HOST or else DEFAULT-PATHNAME has one."
  (flet ((check-host (pathname)
           (unless (or (null host) (equal (resolve-pathname-host host) (%pathname-host pathname)))
             (error "PARSE-NAMESTRING: ~S is not on the host ~S." pathname host))
           pathname))
    (if (stringp thing)
        (let* ((text (%simple-string (subseq thing start end)))
               (text-host (or (namestring-logical-host text)
                              (if host (resolve-pathname-host host) (default-namestring-host default-pathname)))))
          (handler-bind ((namestring-parse-error (lambda (condition)
                                                   (declare (ignore condition))
                                                   (when junk-allowed
                                                     (return-from parse-namestring (values nil start))))))
            (values (check-host (if (stringp text-host)
                                    (parse-logical-namestring text text-host)
                                    (parse-physical-namestring text nil)))
                    (+ start (length text)))))
        (values (check-host (pathname thing)) start))))

(defun default-namestring-host (defaults)
  (if (stringp defaults)
      (or (namestring-logical-host defaults) :unspecific)
      (pathname-host defaults)))

;;; Writing namestrings

(defun write-pathname-word (word special-characters stream)
  "Write WORD, with a backslash before each of its own characters that is among SPECIAL-CHARACTERS."
  (flet ((write-token (token)
           (etypecase token
             (character (when (find token special-characters)
                          (write-char #\\ stream))
                        (write-char token stream))
             ((eql :any) (write-char #\* stream))
             ((eql :one) (write-char #\? stream))
             (string (write-char #\[ stream)
                     (write-string token stream)
                     (write-char #\] stream)))))
    (etypecase word
      (string (if (plain-word-p word special-characters)
                  (%write-string word stream)
                  (loop for char across word do (write-token char))))
      (wild-pattern (loop for token across (wild-pattern-tokens word) do (write-token token)))
      ((eql :wild) (write-string "*" stream))
      ((eql :wild-inferiors) (write-string "**" stream))
      ((member :up :back) (write-string ".." stream))
      ((eql :home) (write-string "~" stream))
      (cons (write-string "~" stream)
            (write-string (second word) stream)))))

(defun home-directory-word-p (word)
  (or (eq word :home) (consp word)))

(defun word-tokens (word)
  (typecase word
    (string word)
    (wild-pattern (wild-pattern-tokens word))))

(defun write-directory-namestring (pathname stream)
  (let ((directory (%pathname-folders pathname))
        (logical-p (typep pathname 'logical-pathname)))
    (case (first directory)
      (:absolute (unless (or logical-p (home-directory-word-p (second directory)))
                   (write-char #\/ stream)))
      (:relative (cond (logical-p (write-char #\; stream))
                       ((eql (position #\~ (word-tokens (second directory))) 0)
                        (write-char #\\ stream)))))
    (dolist (word (rest directory))
      (write-pathname-word word "*?[\\" stream)
      (write-char (if logical-p #\; #\/) stream))))

(defun write-pathname-name (name type stream)
  "Write NAME. Without a TYPE after it, a dot that is not its first character would seem to start one."
  (let ((tokens (word-tokens name)))
    (cond ((or type (not (find #\. tokens)) (equal name ".."))
           (write-pathname-word name "*?[\\" stream))
          (t (write-pathname-word (tokens-to-word (coerce (subseq tokens 0 1) 'list)) "*?[\\" stream)
             (write-pathname-word (tokens-to-word (coerce (subseq tokens 1) 'list)) "*?[\\." stream)))))

(defun write-file-namestring (pathname stream)
  (let ((name (present-component (%pathname-name pathname)))
        (type (present-component (%pathname-type pathname)))
        (version (present-component (%pathname-version pathname))))
    (when name
      (write-pathname-name name type stream))
    (when type
      (write-char #\. stream)
      (write-pathname-word type "*?[\\." stream)
      (when (and version (typep pathname 'logical-pathname))
        (write-char #\. stream)
        (write-string (case version
                        (:wild "*")
                        (:newest "NEWEST")
                        (t (%integer-to-string version 10)))
                      stream)))))

(defun present-component (component)
  (if (eq component :unspecific) nil component))

(defun %namestring (pathname)
  (copy-seq (or (%pathname-text pathname)
                (setf (%pathname-text pathname)
                      (with-output-to-string (stream)
                        (when (typep pathname 'logical-pathname)
                          (write-string (%pathname-host pathname) stream)
                          (write-char #\: stream))
                        (write-directory-namestring pathname stream)
                        (write-file-namestring pathname stream))))))

(defun namestring (pathname)
  "Return the text of PATHNAME."
  (%namestring (pathname pathname)))

(defun directory-namestring (pathname)
  "Return the text of the directory of PATHNAME."
  (with-output-to-string (stream)
    (write-directory-namestring (pathname pathname) stream)))

(defun file-namestring (pathname)
  "Return the text of the name, type and version of PATHNAME."
  (with-output-to-string (stream)
    (write-file-namestring (pathname pathname) stream)))

(defun host-namestring (pathname)
  "Return the name of the logical host of PATHNAME, or an empty string."
  (let ((host (pathname-host pathname)))
    (if (stringp host) host "")))

(defun enough-namestring (pathname &optional (defaults *default-pathname-defaults*))
  "Return a short namestring that denotes PATHNAME when it is merged with DEFAULTS."
  (let* ((pathname (pathname pathname))
         (defaults (pathname defaults))
         (directory (%pathname-folders pathname))
         (prefix (%pathname-folders defaults))
         (difference (mismatch prefix directory :test #'pathname-component-equal)))
    (if (and (not (typep pathname 'logical-pathname))
             (not (typep defaults 'logical-pathname))
             (eq (first prefix) :absolute)
             (or (null difference) (= difference (length prefix))))
        (namestring (assemble-pathname :unspecific (and difference (cons :relative (nthcdr difference directory)))
                                       (%pathname-name pathname) (%pathname-type pathname) nil))
        (namestring pathname))))

(defun namestring-reads-back-p (pathname)
  (equal (parse-namestring (%namestring pathname) nil "" :junk-allowed t) pathname))

(defun %print-pathname (pathname stream)
  "Print PATHNAME to STREAM as the printer variables ask."
  (let ((namestring (%namestring pathname)))
    (cond ((not (or *print-escape* *print-readably*)) (write-string namestring stream))
          ((or (not *print-readably*) (namestring-reads-back-p pathname))
           (write-string "#P" stream)
           (output-delimited namestring #\" stream))
          (t (output-evaluated-form pathname (pathname-creation-form pathname) stream)))))
