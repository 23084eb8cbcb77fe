;;;; The reader: collecting a token (section 2.2), and making it a number or a symbol (section 2.3).

(in-package "FUNCL-INTERNALS")

(defstruct (token (:constructor make-token ()) (:copier nil) (:predicate nil))
  "The buffer of one outermost call to the reader, and what is known about the token in it."
  (characters (%make-vector +character-kind+ 32) :type character-buffer)
  (length 0 :type index)
  (escaped-p nil :type boolean)
  ;; The number of unescaped colons, and the indices of the first and the last.
  (colons 0 :type index)
  (first-colon 0 :type index)
  (last-colon 0 :type index)
  ;; Whether an escape came before the first colon, and after the last: either part may be just ||.
  (escaped-prefix-p nil :type boolean)
  (escaped-name-p nil :type boolean))

(declaim (type (or null token) *token*))
(defvar *token* nil "The token buffer of the outermost call to the reader.")

(define-inline current-token ()
  ;; A program may call a macro function outside any call to the reader.
  (or *token* (make-token)))

(defun grow-token (token)
  (declare (type token token))
  (let* ((old (token-characters token))
         (new (%make-vector +character-kind+ (* 2 (length old)))))
    (%vector-copy new 0 old 0 (length old))
    (setf (token-characters token) new)))

(define-inline add-token-character (char token)
  (declare (character char) (type token token))
  (let ((length (token-length token)))
    (when (= length (length (token-characters token)))
      (grow-token token))
    (setf (%vector-ref (token-characters token) length) char
          (token-length token) (%truly-the index (1+ length)))))

(defun token-string (token &optional (start 0) (end (token-length token)))
  (declare (type token token) (type index start end))
  (let ((string (%make-vector +character-kind+ (- end start))))
    (%vector-copy string 0 (token-characters token) start (- end start))
    string))

;;; Collecting

(defun read-required-char (stream expected)
  (or (%read-char stream) (reader-end-of-file stream expected)))

(defun add-escaped-character (stream token)
  (add-token-character (read-required-char stream "a character after the escape") token))

(defun add-multiply-escaped-characters (stream token readtable)
  (loop (let* ((char (read-required-char stream "the closing escape character"))
               (syntax-type (char-syntax-type char readtable)))
          (cond ((= syntax-type +multiple-escape+) (return))
                ((= syntax-type +single-escape+) (add-escaped-character stream token))
                (t (add-token-character char token))))))

(defun check-constituent-is-valid (char stream)
  (when (and (member (char-code char) '(8 9 10 12 13 32 127)) (not *read-suppress*))
    (%reader-error stream "The character ~S cannot appear in a token unless it is escaped." char)))

(defun note-token-colon (token)
  (declare (type token token))
  (when (zerop (token-colons token))
    (setf (token-first-colon token) (token-length token)
          (token-escaped-prefix-p token) (token-escaped-p token)))
  (incf (token-colons token))
  (setf (token-last-colon token) (token-length token)
        (token-escaped-name-p token) nil))

(defun invert-token-case (token indices)
  "Change the case of the letters at INDICES in TOKEN if they all have the same one."
  (let* ((characters (token-characters token))
         (upper-p (some (lambda (index) (upper-case-p (schar characters index))) indices))
         (lower-p (some (lambda (index) (lower-case-p (schar characters index))) indices)))
    (unless (and upper-p lower-p)
      (dolist (index indices)
        (let ((char (schar characters index)))
          (setf (schar characters index) (if upper-p (char-downcase char) (char-upcase char))))))))

(defmacro add-window-characters ((code syntax-type) stream token readtable form)
  "Add to TOKEN the base characters that are next in the input window of STREAM, as long as they fit and FORM returns
the code to add for each. It sees the CODE and the SYNTAX-TYPE of the character."
  `(when (typep ,stream 'built-in-stream)
     (let* ((window (%stream-input-window ,stream))
            (characters (token-characters ,token))
            (syntax-types (%readtable-syntax-types ,readtable))
            (from (%stream-input-index ,stream))
            (to (token-length ,token))
            (end (min (%stream-input-limit ,stream) (length window) (+ from (- (length characters) to)))))
       (declare (type index from to) (optimize (safety 0)))
       (loop while (< from end)
             do (let* ((,code (char-code (schar window from)))
                       (,syntax-type (if (< ,code 128) (aref syntax-types ,code) (return))))
                  (setf (schar characters to) (%code-char (or ,form (return))))
                  (incf from)
                  (incf to)))
       (setf (%stream-input-index ,stream) from
             (token-length ,token) to))))

(declaim (ftype (function (t t &optional t) token) collect-token))
(defun collect-token (stream char &optional first-escaped-p)
  "Read the token that starts with CHAR, which is NIL at the end of STREAM. Its delimiter stays unread."
  (declare (type (or character null) char))
  (let* ((token (current-token))
         (readtable *readtable*)
         (mode (%readtable-case readtable))
         (invertible '()))
    (setf (token-length token) 0
          (token-colons token) 0
          (token-escaped-p token) nil)
    (when first-escaped-p
      (add-token-character char token)
      (setf char (%read-char stream)))
    (loop while char
          do (let ((syntax-type (char-syntax-type char readtable))
                   (code (char-code char)))
               (cond ((<= syntax-type +non-terminating-macro+)
                      (cond ((and (eq mode :upcase) (< 58 code 127))
                             (when (<= 97 code 122)
                               (setf char (%code-char (- code 32)))))
                            ((= code 58) (note-token-colon token))
                            ((< 32 code 58))
                            (t (when (= syntax-type +constituent+)
                                 (check-constituent-is-valid char stream))
                               (case mode
                                 (:upcase (setf char (char-upcase char)))
                                 (:downcase (setf char (char-downcase char)))
                                 (:invert (push (token-length token) invertible)))))
                      (add-token-character char token)
                      (when (eq mode :upcase)
                        (add-window-characters (code syntax-type) stream token readtable
                          (and (<= syntax-type +non-terminating-macro+) (< 32 code 127) (/= code 58)
                               (if (<= 97 code 122) (- code 32) code)))))
                     ((<= syntax-type +whitespace+)
                      (%unread-char char stream)
                      (return))
                     (t (if (= syntax-type +single-escape+)
                            (add-escaped-character stream token)
                            (add-multiply-escaped-characters stream token readtable))
                        (setf (token-escaped-p token) t
                              (token-escaped-name-p token) t))))
             (setf char (%read-char stream)))
    (when invertible
      (invert-token-case token invertible))
    token))

;;; Numbers

(define-inline token-digit-weight (char)
  "Return the weight of CHAR as a digit in radix 36, or 36 if it is none."
  (let ((code (char-code char)))
    (cond ((<= 48 code 57) (- code 48))
          ((<= 65 code 90) (- code 55))
          ((<= 97 code 122) (- code 87))
          (t 36))))

(declaim (ftype (function (t t t t) index) skip-token-digits))
(defun skip-token-digits (characters start end radix)
  (declare (type character-buffer characters) (type index start end) (type (integer 2 36) radix))
  (loop while (and (< start end) (< (token-digit-weight (schar characters start)) radix))
        do (incf start))
  start)

(defun token-digits-value (characters start end radix)
  (declare (type character-buffer characters) (type index start end) (type (integer 2 36) radix))
  (if (<= (- end start) (%fixnum-digits radix))
      (values (%scan-digits characters start end radix))
      (%parse-digits characters start end radix)))

(define-inline skip-token-sign (characters start end)
  (if (and (< start end) (member (schar characters start) '(#\+ #\-))) (1+ start) start))

(defun exponent-marker-format (char)
  (case char
    ((#\e #\E) (if (member *read-default-float-format* '(double-float long-float))
                   'double-float
                   'single-float))
    ((#\s #\S #\f #\F) 'single-float)
    ((#\d #\D #\l #\L) 'double-float)))

(defun token-exponent (characters marker end)
  "Return the float format and the exponent that are written from MARKER to END, or NIL if none are."
  (declare (type character-buffer characters) (type index marker end))
  (let ((format (exponent-marker-format (schar characters marker)))
        (digits (skip-token-sign characters (1+ marker) end)))
    (when (and format (< digits end) (= (skip-token-digits characters digits end 10) end))
      (let ((magnitude (token-digits-value characters digits end 10)))
        (values format (if (char= (schar characters (1+ marker)) #\-) (- magnitude) magnitude))))))

(defun token-decimal-magnitude (token start stream)
  "Return the float, or the integer with a decimal point, that TOKEN holds from START, or NIL."
  (declare (type token token) (type index start))
  (let* ((characters (token-characters token))
         (end (token-length token))
         (point (skip-token-digits characters start end 10))
         (fraction (if (and (< point end) (char= (schar characters point) #\.)) (1+ point) point))
         (marker (skip-token-digits characters fraction end 10))
         (places (- marker fraction)))
    (cond ((and (= point start) (zerop places)) nil)
          ((and (= marker end) (zerop places))
           (and (> fraction point) (token-digits-value characters start point 10)))
          (t (multiple-value-bind (format exponent)
                 (if (= marker end)
                     (values (exponent-marker-format #\e) 0)
                     (token-exponent characters marker end))
               (when format
                 (let ((mantissa (+ (* (token-digits-value characters start point 10) (expt 10 places))
                                    (token-digits-value characters fraction marker 10))))
                   (cond ((zerop mantissa) (if (eq format 'double-float) 0d0 0f0))
                         ((%decimal-to-float mantissa (- exponent places) format))
                         (t (%reader-error stream "The number ~A is too ~:[large~;small~] for a ~A."
                                           (token-string token) (minusp exponent) format))))))))))

(defun token-rational-magnitude (token start radix stream)
  "Return the integer or the ratio in RADIX that TOKEN holds from START, or NIL."
  (declare (type token token) (type index start))
  (let* ((characters (token-characters token))
         (end (token-length token))
         (slash (skip-token-digits characters start end radix)))
    (cond ((= slash start) nil)
          ((= slash end) (token-digits-value characters start end radix))
          ((and (char= (schar characters slash) #\/)
                (< (1+ slash) end)
                (= (skip-token-digits characters (1+ slash) end radix) end))
           (let ((denominator (token-digits-value characters (1+ slash) end radix)))
             (when (zerop denominator)
               (%reader-error stream "The ratio ~A has a zero denominator." (token-string token)))
             (/ (token-digits-value characters start slash radix) denominator))))))

(defun token-number (token stream)
  "Return the number that TOKEN, which is unescaped and not empty, denotes, or NIL."
  (declare (type token token))
  (let* ((characters (token-characters token))
         (start (skip-token-sign characters 0 (token-length token)))
         (magnitude (or (token-rational-magnitude token start *read-base* stream)
                        (token-decimal-magnitude token start stream))))
    (and magnitude (if (char= (schar characters 0) #\-) (- magnitude) magnitude))))

;;; Symbols

(defvar *reading-feature-expression* nil "True while #+ or #- reads its test.")

(defun reader-package (name stream)
  "Return the package that the prefix NAME stands for."
  (or (find-package name)
      (restart-case (error (make-syntax-error 'invalid-package-syntax stream
                                              "There is no package named ~S." (list name) :package name))
        (continue ()
          :report "Use the current package instead."
          (live-package *package*))
        (retry ()
          :report "Look for the package again."
          (reader-package name stream))
        (use-value (package)
          :report "Use another package."
          :interactive %read-evaluated-form
          (reader-package package stream)))))

(defun read-in-prefix-package (token stream)
  "TOKEN ends in a colon. If it is a package's name and two of them, read the next object in that package."
  (unless (and (= (token-colons token) 2) (plusp (token-first-colon token)))
    (%reader-error stream "The token ~A has no symbol name after its colon." (token-string token)))
  (let ((*package* (reader-package (token-string token 0 (token-first-colon token)) stream)))
    (read-inner-object stream)))

(defvar *borrowed-packages* '()
  "NIL, or a list of a package and of others. The reader finds their external symbols as if the first used them.")

(define-inline borrowed-symbol (name length package)
  (and (eq package (first *borrowed-packages*))
       (dolist (other (rest *borrowed-packages*))
         (multiple-value-bind (symbol status) (%find-symbol name length other)
           (when (eq status :external)
             (return symbol))))))

(defun qualified-token-symbol (token stream)
  (declare (type token token))
  (let* ((characters (token-characters token))
         (first (token-first-colon token))
         (start (1+ (token-last-colon token)))
         (length (- (token-length token) start)))
    (unless (and (<= (token-colons token) 2) (= (- start first) (token-colons token)))
      (%reader-error stream "The token ~A has too many colons." (token-string token)))
    (when (and (zerop length) (not (token-escaped-name-p token)))
      (return-from qualified-token-symbol (read-in-prefix-package token stream)))
    (let ((internal-p (= (token-colons token) 2))
          (prefix (and (or (plusp first) (token-escaped-prefix-p token)) (token-string token 0 first))))
      (when (and prefix *reading-feature-expression* (not (find-package prefix)))
        (return-from qualified-token-symbol (make-symbol (token-string token start))))
      (%vector-copy characters 0 characters start length)
      (let ((package (if prefix (reader-package prefix stream) (%symbol-package :keyword))))
        (if (or internal-p (eq package (%symbol-package :keyword)))
            (or (borrowed-symbol characters length package) (values (guarded-intern characters length package)))
            (multiple-value-bind (symbol status) (%find-symbol characters length package)
              (if (eq status :external)
                  symbol
                  (unexported-token-symbol (token-string token 0 length) package status stream))))))))

(defun unexported-token-symbol (name package status stream)
  (cerror "Use the symbol anyway."
          (make-syntax-error 'invalid-package-syntax stream
                             "The package ~A ~:[has no~;does not export the~] symbol named ~S."
                             (list (package-name package) status name) :package package))
  (values (intern name package)))

(defun token-dots-p (token)
  (declare (type token token))
  (loop for index below (token-length token)
        always (char= (schar (token-characters token) index) #\.)))

(defun token-object (token stream)
  "Return the number or the symbol that TOKEN denotes, or the object that follows it if it is only a package prefix."
  (declare (type token token))
  (cond ((and (zerop (token-length token)) (not (token-escaped-p token)))
         (%reader-error stream "The macro character ~S has no function." (%read-char stream)))
        (*read-suppress* nil)
        ((plusp (token-colons token)) (qualified-token-symbol token stream))
        ((and (not (token-escaped-p token))
              (let ((first (schar (token-characters token) 0)))
                (or (char<= #\+ first #\9) (< (token-digit-weight first) *read-base*)))
              (or (token-number token stream)
                  (and (token-dots-p token)
                       (%reader-error stream "The token ~A has only dots; expected an object."
                                      (token-string token))))))
        ((borrowed-symbol (token-characters token) (token-length token) *package*))
        (t (values (%intern (token-characters token) (token-length token) (live-package *package*))))))
