;;;; Pathnames (chapter 19): matching and translating wild pathnames.

(in-package "FUNCL-INTERNALS")

(defun wild-word-p (word)
  (typep word '(or wild-pattern (member :wild :wild-inferiors))))

(defun wild-pathname-p (pathname &optional field-key)
  "Return true if the component of PATHNAME that FIELD-KEY names is wild, or if any is when it is NIL."
  (declare (type (member nil :host :device :directory :name :type :version) field-key))
  (let ((pathname (pathname pathname)))
    (flet ((wild-p (key words)
             (and (or (null field-key) (eq field-key key)) (some #'wild-word-p words))))
      (or (wild-p :directory (%pathname-folders pathname))
          (wild-p :name (list (%pathname-name pathname)))
          (wild-p :type (list (%pathname-type pathname)))
          (wild-p :device (list (%pathname-device pathname)))
          (wild-p :version (list (%pathname-version pathname)))))))

(defun align-with-pattern (subject pattern star matches-p)
  "Match the vector SUBJECT against the vector PATTERN, in which STAR stands for any run of elements and
MATCHES-P tests an element against any other token. Return a vector of where each token's part of SUBJECT
starts, followed by its end; or NIL. Only the latest star is ever retried, which is enough."
  (declare (type storage-vector subject) (type simple-vector pattern) (type function matches-p))
  (let ((starts (make-array (1+ (length pattern))))
        (position 0)
        (token 0)
        (retry-token nil))
    (declare (type index position token))
    (loop (setf (svref starts token) position)
          (cond ((and (< token (length pattern)) (eq (svref pattern token) star))
                 (setf retry-token (incf token)))
                ((= position (length subject))
                 (return (and (= token (length pattern)) starts)))
                ((and (< token (length pattern))
                      (funcall matches-p (aref subject position) (aref pattern token)))
                 (incf token)
                 (incf position))
                (retry-token (setf token retry-token
                                   position (1+ (svref starts retry-token))))
                (t (return nil))))))

(defun character-among-choices-p (char choices)
  "Return true if CHAR is in CHOICES, the text between brackets, where A-Z is a range and a backslash escapes."
  (let ((index 0)
        (end (length choices)))
    (flet ((next ()
             (when (char= (char choices index) #\\)
               (incf index))
             (char choices (shiftf index (1+ index)))))
      (loop while (< index end)
            thereis (let* ((low (next))
                           (high (cond ((and (< (1+ index) end) (char= (char choices index) #\-)) (incf index) (next))
                                       (t low))))
                      (char<= low char high))))))

(defun align-word (word pattern)
  (align-with-pattern (%simple-string word) (wild-pattern-tokens pattern) :any
                      (lambda (char token)
                        (if (stringp token)
                            (character-among-choices-p char token)
                            (or (eq token :one) (eql token char))))))

(defun word-matches-p (word wildcard)
  (cond ((eq wildcard :wild) (not (eq word :wild-inferiors)))
        ((and (wild-pattern-p wildcard) (stringp word)) (and (align-word word wildcard) t))
        (t (pathname-component-equal (present-component word) (present-component wildcard)))))

(defun align-directory (directory wildcard)
  "Match the directory list DIRECTORY against WILDCARD, as ALIGN-WITH-PATTERN does."
  (align-with-pattern (coerce (or directory (list (first wildcard))) 'simple-vector)
                      (coerce wildcard 'simple-vector)
                      :wild-inferiors #'word-matches-p))

(defun pathname-match-p (pathname wildcard)
  "Return true if PATHNAME matches WILDCARD, in which a missing component matches anything."
  (let ((pathname (pathname pathname))
        (wildcard (pathname wildcard)))
    (and (equal (%pathname-host pathname) (%pathname-host wildcard))
         (word-matches-p (%pathname-name pathname) (or (%pathname-name wildcard) :wild))
         (word-matches-p (%pathname-type pathname) (or (%pathname-type wildcard) :wild))
         (or (member (%pathname-version wildcard) '(nil :wild))
             (if (typep pathname 'logical-pathname)
                 (eql (or (%pathname-version pathname) :newest) (%pathname-version wildcard))
                 (not (eq (%pathname-version pathname) :wild))))
         (or (null (%pathname-folders wildcard))
             (align-directory (%pathname-folders pathname) (%pathname-folders wildcard)))
         t)))

;;; Translation

(defun word-captures (word wildcard)
  "Return the parts of WORD that the wild parts of WILDCARD match."
  (if (and (wild-pattern-p wildcard) (stringp word))
      (loop with starts = (align-word word wildcard)
            for token across (wild-pattern-tokens wildcard)
            for index from 0
            unless (characterp token)
              collect (subseq word (svref starts index) (svref starts (1+ index))))
      (list word)))

(defun fill-wild-pattern (pattern captures)
  (tokens-to-word (loop for token across (wild-pattern-tokens pattern)
                        append (if (characterp token)
                                   (list token)
                                   (let ((capture (pop captures)))
                                     (typecase capture
                                       (string (coerce capture 'list))
                                       (wild-pattern (coerce (wild-pattern-tokens capture) 'list))
                                       ((eql :wild) (list :any))))))))

(defun translate-word (word from to)
  (cond ((member to '(nil :wild)) word)
        ((wild-pattern-p to) (fill-wild-pattern to (word-captures word from)))
        (t to)))

(defun directory-captures (directory wildcard)
  "Return, for each wild word of WILDCARD, that word consed to the words of DIRECTORY that it matches."
  (if wildcard
      (loop with starts = (align-directory directory wildcard)
            with words = (coerce (or directory (list (first wildcard))) 'simple-vector)
            for word in wildcard
            for index from 0
            when (wild-word-p word)
              collect (cons word (coerce (subseq words (svref starts index) (svref starts (1+ index))) 'list)))
      (list (cons :wild-inferiors (rest directory)))))

(defun translate-directory (directory from to)
  (if to
      (loop with captures = (directory-captures directory from)
            for word in to
            append (if (wild-word-p word)
                       (destructuring-bind (&optional from-word &rest words) (pop captures)
                         (if (wild-pattern-p word)
                             (list (translate-word (first words) from-word word))
                             words))
                       (list word)))
      directory))

(defun translate-pathname (source from-wildcard to-wildcard &key)
  "Return TO-WILDCARD with its wild and missing parts filled from the parts of SOURCE that FROM-WILDCARD matches."
  (let* ((source (pathname source))
         (from (pathname from-wildcard))
         (to (pathname to-wildcard))
         (host (%pathname-host to)))
    (unless (pathname-match-p source from)
      (error "TRANSLATE-PATHNAME: ~S does not match ~S." source from))
    (flet ((translate (translator reader)
             (funcall translator
                      (transfer-component (funcall reader source) (%pathname-host source) host)
                      (transfer-component (funcall reader from) (%pathname-host source) host)
                      (funcall reader to))))
      (assemble-pathname host
                         (translate #'translate-directory #'%pathname-folders)
                         (translate #'translate-word #'%pathname-name)
                         (translate #'translate-word #'%pathname-type)
                         (translate #'translate-word #'%pathname-version)
                         (%pathname-device to)))))
