;;;; The reader: the sub-characters of # (section 2.4.8), except for labels.

(in-package "FUNCL-INTERNALS")

(defun initial-features ()
  (list :funcl :common-lisp :ansi-cl :ieee-floating-point :unicode :package-local-nicknames
        :unix :linux :x86-64 :64-bit :little-endian))

(defvar *features* (initial-features) "The symbols that #+ and #- take to be true.")

(defmacro define-sharpsign (name (stream &optional number) &body body)
  "Define the function of a sub-character. Without a NUMBER variable, it warns of a numeric argument."
  (with-gensyms (sub-char argument)
    `(defun ,name (,stream ,sub-char ,(or number argument))
       (declare (ignorable ,sub-char))
       ,@(unless number `((when ,argument (ignore-sharpsign-number ,sub-char ,argument))))
       ,@body)))

(defun ignore-sharpsign-number (sub-char number)
  (unless *read-suppress*
    (warn "The syntax #~C takes no numeric argument, so ~D is ignored." sub-char number)))

(defun read-sharpsign-invalid (stream sub-char number)
  (declare (ignore number))
  (%reader-error stream "The syntax #~:C cannot be read." sub-char))

(defun collect-next-token (stream)
  (collect-token stream (%read-char stream)))

(define-sharpsign read-sharpsign-backslash (stream)
  (let ((token (collect-token stream (read-required-char stream "a character") t)))
    (cond (*read-suppress* nil)
          ((= (token-length token) 1) (schar (token-characters token) 0))
          ((name-char (token-string token)))
          (t (%reader-error stream "There is no character named ~A." (token-string token))))))

(define-sharpsign read-sharpsign-quote (stream)
  (list 'function (read-inner-object stream)))

(define-sharpsign read-sharpsign-colon (stream)
  (let ((token (collect-next-token stream)))
    (cond (*read-suppress* nil)
          ((plusp (token-colons token))
           (%reader-error stream "The name in #:~A has a package marker." (token-string token)))
          (t (make-symbol (token-string token))))))

(define-sharpsign read-sharpsign-dot (stream)
  (unless (or *read-eval* *read-suppress*)
    (%reader-error stream "The syntax #. is not allowed while *READ-EVAL* is false."))
  (let* ((*backquote-depth* 0)
         (*reading-feature-expression* nil)
         (form (read-inner-object stream)))
    (if *read-suppress* nil (eval form))))

(define-sharpsign read-sharpsign-bar (stream)
  (let ((depth 1)
        (previous nil))
    (loop (let ((char (read-required-char stream "|# to end a comment")))
            (cond ((and (eql previous #\|) (char= char #\#)) (decf depth) (setf previous nil))
                  ((and (eql previous #\#) (char= char #\|)) (incf depth) (setf previous nil))
                  (t (setf previous char))))
          (when (zerop depth)
            (return (values))))))

;;; Vectors and arrays

(defun extend-read-vector (elements length stream)
  "Return the vector ELEMENTS, with its last element repeated up to LENGTH if that is given."
  (let ((count (length elements)))
    (cond ((or (null length) (= length count)) elements)
          ((or (> count length) (zerop count))
           (%reader-error stream "A vector of length ~D is written with ~D element~:P." length count))
          ((>= length array-dimension-limit)
           (%reader-error stream "The length ~D is too large for a vector." length))
          (t (replace (make-array length :element-type (array-element-type elements)
                                         :initial-element (aref elements (1- count)))
                      elements)))))

(define-sharpsign read-sharpsign-parenthesis (stream length)
  (let ((elements (read-list-elements stream #\) nil)))
    (cond (*read-suppress* nil)
          ((and length (some #'splicing-form-p elements))
           (%reader-error stream "A vector with a given length cannot contain ,@."))
          (t (extend-read-vector (coerce elements 'simple-vector) length stream)))))

(define-sharpsign read-sharpsign-asterisk (stream length)
  (let ((token (collect-next-token stream)))
    (unless *read-suppress*
      (let ((digits (token-string token)))
        (when (or (token-escaped-p token) (find-if-not (lambda (char) (find char "01")) digits))
          (%reader-error stream "The bit vector #*~A has characters other than 0 and 1." digits))
        (extend-read-vector (map 'simple-bit-vector #'digit-char-p digits) length stream)))))

(defun read-array-dimensions (contents rank stream)
  "Return the dimensions of the nested sequences CONTENTS, which must be rectangular to the depth RANK."
  (let ((level (list contents)))
    (loop repeat rank
          collect (let ((lengths (mapcar (lambda (row)
                                           (if (or (vectorp row) (%proper-list-p row))
                                               (length row)
                                               (%reader-error stream "#~DA has ~S; expected a sequence."
                                                              rank row)))
                                         level)))
                    (when (find (first lengths) lengths :test #'/=)
                      (%reader-error stream "The rows of #~DA differ in length." rank))
                    (setf level (loop for row in level nconc (map 'list #'identity row)))
                    (or (first lengths) 0)))))

(defun described-array (description stream)
  "Return the array of #A(dimensions element-type . contents)."
  (unless (typep description '(cons list cons))
    (%reader-error stream "The syntax #A needs a rank, as in #2A, or (dimensions element-type . contents)."))
  (destructuring-bind (dimensions type . contents) description
    (handler-case (if type
                      (make-array dimensions :element-type type :initial-contents contents)
                      (make-array dimensions :element-type nil))
      (error (condition) (%reader-error stream "The syntax #A describes no array: ~A" condition)))))

(define-sharpsign read-sharpsign-a (stream rank)
  (let ((contents (read-outside-backquote stream)))
    (cond (*read-suppress* nil)
          ((null rank) (described-array contents stream))
          ((>= rank array-rank-limit) (%reader-error stream "The rank ~D is too large for an array." rank))
          (t (make-array (read-array-dimensions contents rank stream) :initial-contents contents)))))

;;; Numbers, pathnames and structures

(defun read-rational-in-radix (stream radix)
  (if *read-suppress*
      (progn (collect-next-token stream) nil)
      (let ((number (let ((*read-base* radix)) (read-inner-object stream))))
        (unless (rationalp number)
          (%reader-error stream "Found ~S; expected a rational in radix ~D." number radix))
        number)))

(define-sharpsign read-sharpsign-b (stream) (read-rational-in-radix stream 2))
(define-sharpsign read-sharpsign-o (stream) (read-rational-in-radix stream 8))
(define-sharpsign read-sharpsign-x (stream) (read-rational-in-radix stream 16))

(define-sharpsign read-sharpsign-r (stream radix)
  (unless (or *read-suppress* (typep radix '(integer 2 36)))
    (%reader-error stream "The syntax #R has ~:[no radix~;the radix ~:*~D~]; expected 2 to 36." radix))
  (read-rational-in-radix stream radix))

(define-sharpsign read-sharpsign-c (stream)
  (let ((parts (read-outside-backquote stream)))
    (cond (*read-suppress* nil)
          ((typep parts '(cons real (cons real null))) (complex (first parts) (second parts)))
          (t (%reader-error stream "The syntax #C has ~S; expected a list of two reals." parts)))))

(define-sharpsign read-sharpsign-p (stream)
  (let ((namestring (read-outside-backquote stream)))
    (cond (*read-suppress* nil)
          ((typep namestring '(or string pathname)) (values (parse-namestring namestring)))
          (t (%reader-error stream "The syntax #P has ~S; expected a string." namestring)))))

(defun read-structure-description (name stream)
  (let ((description (and (symbolp name) (%find-structure-description name))))
    (unless description
      (%reader-error stream "The syntax #S has ~S; expected the name of a structure." name))
    (unless (structure-description-constructor description)
      (%reader-error stream "The structure ~S has no keyword constructor for #S to call." name))
    description))

(define-sharpsign read-sharpsign-s (stream)
  (let ((list (read-outside-backquote stream)))
    (unless *read-suppress*
      (unless (and (consp list) (%proper-list-p list) (oddp (length list))
                   (loop for slot in (rest list) by #'cddr
                         always (typep slot '(or symbol string character))))
        (%reader-error stream "The syntax #S has ~S; expected a name, then slot names and values." list))
      (read-structure (read-structure-description (first list) stream)
                      (loop for (slot value) on (rest list) by #'cddr
                            collect (intern (string slot) (%symbol-package :keyword))
                            collect value)))))

;;; Feature expressions

(defun feature-true-p (expression stream)
  (flet ((true-p (expression) (feature-true-p expression stream)))
    (let ((operator (and (consp expression) (%proper-list-p expression) (first expression))))
      (cond ((symbolp expression)
             (note-input :feature expression)
             (member expression *features*))
            ((member operator '(:and and)) (every #'true-p (rest expression)))
            ((member operator '(:or or)) (some #'true-p (rest expression)))
            ((and (member operator '(:not not)) (= (length expression) 2)) (not (true-p (second expression))))
            (t (%reader-error stream "~S is not a feature expression." expression))))))

(defun read-feature-expression (stream)
  "Read a feature expression. A symbol of a missing package is read as a feature that is absent."
  (let ((*package* (%symbol-package :keyword))
        (*read-suppress* nil)
        (*reading-feature-expression* t))
    (read-inner-object stream)))

(defun read-wanted-object (stream)
  "Return no value if an editor deletes the list that comes next, so that the condition goes with it."
  (let ((source (stream-source-text stream)))
    (if (and source (source-text-editors source) (eql (peek-char t stream nil) #\())
        (multiple-value-bind (form form-p) (read-starting-with (read-char stream) stream)
          (if form-p form (values)))
        (read-inner-object stream))))

(defun read-conditionally (stream wanted-p)
  (if (eq wanted-p (not (null (feature-true-p (read-feature-expression stream) stream))))
      (read-wanted-object stream)
      (let ((*read-suppress* t))
        (read-inner-object stream)
        (values))))

(define-sharpsign read-sharpsign-plus (stream) (read-conditionally stream t))
(define-sharpsign read-sharpsign-minus (stream) (read-conditionally stream nil))
