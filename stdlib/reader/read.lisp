;;;; The reader: its algorithm (section 2.2), lists, strings and comments, and the functions that start it.

(in-package "FUNCL-INTERNALS")

(defvar *reader-labels* nil "The table of labels of the outermost call to the reader, once #n= has made one.")

(define-inline skip-reader-whitespace (stream)
  "Read and return the next character that is not whitespace, or NIL at the end of STREAM."
  (let ((readtable *readtable*))
    (loop (let ((char (%read-char stream)))
            (unless (and char (= (char-syntax-type char readtable) +whitespace+))
              (return char))))))

(defun call-reader-macro (function stream char)
  "Return the object that the macro FUNCTION reads, and whether it read one."
  (multiple-value-call (lambda (&optional (object nil object-p) &rest ignored)
                         (declare (ignore ignored))
                         (values object object-p))
    (funcall function stream char)))

(define-inline located-token-object (token stream)
  "Return the object that TOKEN denotes. If it is a symbol in a source file, record where."
  (let ((length (token-length token))
        (object (token-object token stream))
        (source (stream-source-text stream)))
    (when (and source object (symbolp object))
      (note-occurrence source object (max 0 (- (%string-input-position stream) length))))
    object))

(defun read-starting-with (char stream)
  "Return the object that starts with CHAR, and false if it was only a comment or the like."
  (let ((function (char-macro-function char *readtable*)))
    (if function
        (call-reader-macro function stream char)
        (values (located-token-object (collect-token stream char) stream) t))))

(defun read-next-object (stream)
  "Return the next object and true, or NIL and NIL if STREAM ends first."
  (loop (let ((char (skip-reader-whitespace stream)))
          (unless char
            (return (values nil nil)))
          (multiple-value-bind (object object-p) (read-starting-with char stream)
            (when object-p
              (return (values (if *read-suppress* nil object) t)))))))

(defun read-inner-object (stream)
  "Read an object that is part of another."
  (multiple-value-bind (object object-p) (read-next-object stream)
    (if object-p object (reader-end-of-file stream "an object"))))

(defmacro with-outermost-reader (&body body)
  `(let ((*token* (make-token))
         (*reader-labels* nil))
     ,@body))

(defun discard-following-whitespace (stream)
  "Consume one whitespace character, if that is next and has arrived."
  (let ((char (if (typep stream 'string-input-stream) (%read-char stream) (read-char-no-hang stream nil))))
    (when (and char (/= (char-syntax-type char *readtable*) +whitespace+))
      (%unread-char char stream))))

(defun read-object (stream eof-error-p eof-value recursive-p preserve-whitespace-p)
  (multiple-value-bind (object object-p)
      (if (and recursive-p *token*)
          (read-next-object stream)
          (with-outermost-reader
            (multiple-value-bind (object object-p) (read-next-object stream)
              (when (and object-p (not preserve-whitespace-p))
                (discard-following-whitespace stream))
              (values object object-p))))
    (cond (object-p object)
          ((not eof-error-p) eof-value)
          (recursive-p (reader-end-of-file stream "an object"))
          (t (error 'end-of-file :stream stream)))))

(defun read (&optional input-stream (eof-error-p t) eof-value recursive-p)
  "Read and return the next object from INPUT-STREAM."
  (read-object (%input-stream input-stream) eof-error-p eof-value recursive-p nil))

(defun read-preserving-whitespace (&optional input-stream (eof-error-p t) eof-value recursive-p)
  "Like READ, but leave the whitespace that ends a token in the stream."
  (read-object (%input-stream input-stream) eof-error-p eof-value recursive-p t))

(defun read-from-string (string &optional (eof-error-p t) eof-value &key (start 0) end preserve-whitespace)
  "Return the first object in STRING between START and END, and the index of the first unread character."
  (declare (string string))
  (let ((stream (%make-string-input-stream string start end)))
    (values (read-object stream eof-error-p eof-value nil preserve-whitespace)
            (%string-input-position stream))))

(defun read-top-level-form (source)
  "Return the next form of the source text SOURCE and true, or NIL and NIL at its end. Note its positions."
  (let ((stream (source-text-stream source))
        (*source-text* source))
    (with-outermost-reader
      (loop (let ((char (skip-reader-whitespace stream)))
              (unless char
                (return (let ((editor (take-source-editor source :end)))
                          (if editor (values (funcall editor #'values) t) (values nil nil)))))
              (setf (source-text-form-position source) (last-character-position source)
                    (source-text-occurrences source) '()
                    (source-text-occurrence-table source) nil)
              (multiple-value-bind (form form-p) (read-starting-with char stream)
                (when form-p
                  (return (values (if *read-suppress* nil form) t)))))))))

;;; Lists

(define-inline read-list-character (stream closer)
  (or (skip-reader-whitespace stream)
      (reader-end-of-file stream (string closer))))

(define-inline consing-dot-p (token)
  (and (= (token-length token) 1)
       (char= (schar (token-characters token) 0) #\.)
       (not (token-escaped-p token))
       (not *read-suppress*)))

(defun read-dotted-tail (stream closer)
  (let ((objects (read-list-elements stream closer nil)))
    (unless (and objects (null (rest objects)))
      (%reader-error stream "A list has ~D objects after its dot; expected one." (length objects)))
    (first objects)))

(defun read-list-elements (stream closer dot-allowed-p)
  "Read objects up to the character CLOSER, and return a list of them."
  (declare (character closer))
  (let ((list '())
        (tail nil))
    (flet ((collect (object)
             (let ((cell (list object)))
               (if tail (setf (cdr tail) cell) (setf list cell))
               (setf tail cell))))
      (declare (inline collect))
      (loop (let* ((char (read-list-character stream closer))
                   (function (char-macro-function char *readtable*)))
              (cond ((char= char closer) (return))
                    (function (multiple-value-bind (object object-p) (call-reader-macro function stream char)
                                (when object-p
                                  (collect object))))
                    (t (let ((token (collect-token stream char)))
                         (cond ((not (and dot-allowed-p (consing-dot-p token)))
                                (collect (located-token-object token stream)))
                               ((null tail) (%reader-error stream "A list has no object before its dot."))
                               (t (setf (cdr tail) (read-dotted-tail stream closer))
                                  (return)))))))))
    (if *read-suppress* nil list)))

(defun read-delimited-list (char &optional input-stream recursive-p)
  "Read objects from INPUT-STREAM until CHAR comes next, and return a list of them."
  (let ((stream (%input-stream input-stream)))
    (if (and recursive-p *token*)
        (read-list-elements stream char nil)
        (with-outermost-reader (read-list-elements stream char nil)))))

(defun read-located-list (source position)
  (let ((list (read-list-elements (source-text-stream source) #\) t)))
    (when list
      (note-occurrence source list position))
    list))

(defun read-left-parenthesis (stream char)
  (declare (ignore char))
  (let ((source (stream-source-text stream)))
    (if source
        (let* ((position (last-character-position source))
               (editor (take-source-editor source position)))
          (if editor
              (funcall editor (lambda () (read-located-list source position)))
              (read-located-list source position)))
        (read-list-elements stream #\) t))))

(defun read-right-parenthesis (stream char)
  (%reader-error stream "Found ~C where an object should start." char))

;;; The other macro characters

(defun read-single-quote (stream char)
  (declare (ignore char))
  (list 'quote (read-inner-object stream)))

(defun read-semicolon (stream char)
  (declare (ignore char))
  (loop for next = (%read-char stream)
        until (or (null next) (char= next #\Newline)))
  (values))

(defvar *reading-base-strings* nil
  "True while the library is compiled. Its strings are then base strings where they can be, at a quarter of the size.")

(defun narrowed-string (string)
  (if (and *reading-base-strings* (every (lambda (char) (typep char 'base-char)) string))
      (coerce string 'simple-base-string)
      string))

(defun read-double-quote (stream closer)
  (declare (character closer))
  (let ((token (current-token))
        (readtable *readtable*))
    (setf (token-length token) 0)
    (loop (let ((char (or (%read-char stream) (reader-end-of-file stream "the end of a string"))))
            (cond ((char= char closer) (return (narrowed-string (token-string token))))
                  ((= (char-syntax-type char readtable) +single-escape+) (add-escaped-character stream token))
                  (t (add-token-character char token)
                     (add-window-characters (code syntax-type) stream token readtable
                       (and (/= code (char-code closer)) (/= syntax-type +single-escape+) code))))))))

(defun read-dispatch-macro (stream char table)
  "Read the number and the sub-character after the dispatching CHAR, and call their function in TABLE."
  (let ((number nil))
    (loop (let ((sub-char (read-required-char stream "the rest of a dispatching macro")))
            (if (char<= #\0 sub-char #\9)
                (setf number (+ (* 10 (or number 0)) (token-digit-weight sub-char)))
                (let ((function (entry-macro-function (gethash (char-upcase sub-char) table))))
                  (return (cond (function (funcall function stream sub-char number))
                                ;; Skipped text may be in the syntax of another implementation.
                                (*read-suppress* (values))
                                (t (%reader-error stream "The syntax ~C~:C is not defined."
                                                  char sub-char))))))))))
