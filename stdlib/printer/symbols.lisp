;;;; The printer (chapter 22): symbols, with their package prefixes, escapes and case.

(in-package "FUNCL-INTERNALS")

;;; Which names need escapes

(defun potential-number-name-p (name radix)
  "True if the reader may take NAME, which is not empty, for a number in RADIX (section 2.3.1.1)."
  (declare (type simple-string name))
  (let ((length (length name))
        (letter-radix (if (find #\. name) 10 (max radix 10))))
    (flet ((digit-p (char)
             (digit-char-p char letter-radix))
           (letter-at-p (index)
             (and (< -1 index length) (alpha-char-p (schar name index)))))
      (and (or (digit-p (schar name 0)) (find (schar name 0) "+-.^_"))
           (not (find (schar name (1- length)) "+-"))
           (find-if #'digit-p name)
           (loop for index from 0 below length
                 for char = (schar name index)
                 always (or (digit-p char)
                            (find char "+-/.^_")
                            (and (alpha-char-p char)
                                 (not (letter-at-p (1- index)))
                                 (not (letter-at-p (1+ index))))))))))

(defun name-reads-as-non-symbol-p (name)
  "True if NAME, which is not empty, looks like a number or has only dots."
  (declare (type simple-string name))
  (let ((first (schar name 0))
        (radix *print-base*))
    (and (not (and (<= radix 10) (char<= #\A first #\Z)))
         (or (potential-number-name-p name radix)
             (every (lambda (char) (char= char #\.)) name)))))

(defun name-characters-plain-p (name readtable case)
  "True if READTABLE, with that CASE, reads each character of NAME as itself and as part of one token."
  (declare (type readtable readtable))
  (with-string-kind (name)
    (dotimes (index (length name) t)
      (let ((char (schar name index)))
        (unless (and (let ((syntax (char-syntax-type char readtable)))
                       (or (= syntax +constituent+) (and (= syntax +non-terminating-macro+) (plusp index))))
                     (cond ((char<= #\A char #\Z) (not (eq case :downcase)))
                           ((char<= #\a char #\z) (not (eq case :upcase)))
                           ((char<= #\! char #\~) (char/= char #\:))
                           (t (and (graphic-char-p char)
                                   (case case
                                     (:upcase (char= char (char-upcase char)))
                                     (:downcase (char= char (char-downcase char)))
                                     (t t))))))
          (return nil))))))

(defun name-needs-escapes-p (name case)
  (declare (type simple-string name))
  (or (zerop (length name))
      (not (name-characters-plain-p name *readtable* case))
      (name-reads-as-non-symbol-p name)
      ;; Readable output is for the standard readtable, whichever is current.
      (and *print-readably*
           (or (not (name-characters-plain-p name *standard-readtable* :upcase))
               (and (not (eq case :upcase)) (find-if #'both-case-p name))))))

;;; Case

(defun name-letter-case (name)
  "Return :UPPER, :LOWER or :MIXED for the letters of NAME, or NIL if it has none with case."
  (declare (type simple-string name))
  (let ((upper nil) (lower nil))
    (with-string-kind (name)
      (loop for char across name
            do (cond ((upper-case-p char) (setf upper t))
                     ((lower-case-p char) (setf lower t)))))
    (cond ((and upper lower) :mixed)
          (upper :upper)
          (lower :lower))))

(defun output-converted-name (name convert-initial convert-other stream)
  "Write NAME, passing the first character of each word through one function and the rest through another."
  (declare (type simple-string name) (type function convert-initial convert-other))
  (let ((in-word nil))
    (loop for char across name
          do (%write-char (funcall (if in-word convert-other convert-initial) char) stream)
             (setf in-word (alphanumericp char)))))

(defun output-name-in-one-case (name upper-p stream)
  (declare (type simple-string name))
  (with-string-kind (name)
    (loop for char across name
          do (%write-char (if upper-p (char-upcase char) (char-downcase char)) stream))))

(defun output-name-in-case (name case stream)
  "Write NAME without escapes, as *PRINT-CASE* and the readtable's CASE direct."
  (flet ((convert (initial other)
           (output-converted-name name initial other stream)))
    (let ((wanted *print-case*))
      (cond ((or (eq case wanted) (eq case :preserve)) (%write-string name stream))
            ((eq case :invert)
             (case (name-letter-case name)
               (:upper (output-name-in-one-case name nil stream))
               (:lower (output-name-in-one-case name t stream))
               (t (%write-string name stream))))
            ((eq wanted :downcase) (output-name-in-one-case name nil stream))
            ((eq wanted :upcase) (output-name-in-one-case name t stream))
            ((eq case :upcase) (convert #'identity #'char-downcase))
            (t (convert #'char-upcase #'identity))))))

(defun output-readable-name (name stream &optional force-escapes)
  "Write the name of a symbol or a package so that it reads back."
  (let ((case (%readtable-case *readtable*)))
    (if (or force-escapes (name-needs-escapes-p name case))
        (output-delimited name #\| stream)
        (output-name-in-case name case stream))))

;;; Package prefixes

(defun package-prefix-name (package)
  "Return a name that denotes PACKAGE in the current package, where local nicknames may hide some."
  (let ((local-nicknames (%package-local-nicknames *package*)))
    (or (car (rassoc package local-nicknames))
        (find-if-not (lambda (name) (assoc name local-nicknames :test #'string=))
                     (cons (%package-name package) (%package-nicknames package))))))

(defun output-qualified-symbol (symbol name home stream)
  (let* ((prefix (package-prefix-name home))
         (external-p (eq (nth-value 1 (%find-present name (length name) home)) :external))
         ;; An inverting readtable judges the case of the whole token.
         (force-escapes (and (eq (%readtable-case *readtable*) :invert)
                             (not (eq (name-letter-case prefix) (name-letter-case name))))))
    (cond (prefix
           (output-readable-name prefix stream force-escapes)
           (%write-string (if external-p ":" "::") stream)
           (output-readable-name name stream force-escapes))
          (t (output-evaluated-form
              symbol `(let ((*package* (find-package "KEYWORD"))) (intern ,name ,(%package-name home)))
              stream)))))

(defun symbol-accessible-here-p (symbol name)
  (multiple-value-bind (found status) (%find-symbol name (length name) *package*)
    (and status (eq found symbol))))

(defun output-symbol (symbol stream)
  (let ((name (symbol-name symbol))
        (home (symbol-package symbol)))
    (cond ((not (printer-escaping-p))
           (output-name-in-case name (%readtable-case *readtable*) stream))
          ((keywordp symbol)
           (%write-char #\: stream)
           (output-readable-name name stream))
          ((null home)
           (when (or *print-gensym* *print-readably*)
             (%write-string "#:" stream))
           (output-readable-name name stream))
          ((or (eq home *package*) (symbol-accessible-here-p symbol name))
           (output-readable-name name stream))
          (t (output-qualified-symbol symbol name home stream)))))
