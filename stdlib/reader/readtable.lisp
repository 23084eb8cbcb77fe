;;;; The reader (chapters 2 and 23): its variables, and readtables.

(in-package "FUNCL-INTERNALS")

(defconstant +constituent+ 0)
(defconstant +non-terminating-macro+ 1)
(defconstant +terminating-macro+ 2)
(defconstant +whitespace+ 3)
(defconstant +single-escape+ 4)
(defconstant +multiple-escape+ 5)

(defstruct (readtable (:conc-name %readtable-) (:constructor %make-readtable ()) (:copier nil)
                      (:predicate nil))
  ;; The syntax type and the macro function of each base character, by code.
  (syntax-types (make-array 128 :element-type '(unsigned-byte 8) :initial-element +constituent+)
   :type (simple-array (unsigned-byte 8) (128)))
  (functions (make-array 128 :initial-element nil) :type (simple-vector 128))
  ;; From an extended character to (syntax-type . function). The others are constituents.
  (extended nil :type (or null hash-table))
  ;; From each character that dispatches, or once did, to a hash table from upper-case sub-characters to functions.
  (dispatch-tables '() :type list)
  (case :upcase :type (member :upcase :downcase :preserve :invert)))

(declaim (type readtable *readtable*)
         (type (integer 2 36) *read-base*)
         (type (member short-float single-float double-float long-float) *read-default-float-format*))

(defvar *readtable* (%make-readtable) "The readtable that the reader obeys.")
(defvar *read-base* 10 "The radix in which integers and ratios are read.")
(defvar *read-default-float-format* 'single-float "The type of a float whose exponent marker is E or absent.")
(defvar *read-eval* t "False to make #. an error.")
(defvar *read-suppress* nil "True to make the reader skip objects instead of building them.")

(defvar *standard-readtable* nil "The readtable with the standard syntax. It never changes.")

(defun readtablep (object)
  "Return true if OBJECT is a readtable."
  (typep object 'readtable))

(declaim (ftype (function (t) readtable) designated-readtable))
(defun designated-readtable (designator)
  (declare (type (or readtable null) designator))
  (or designator *standard-readtable*))

(defun check-readtable-is-modifiable (readtable)
  (declare (type readtable readtable))
  (when (eq readtable *standard-readtable*)
    (cerror "Modify it anyway." "The standard readtable cannot be modified; use a copy of it.")))

;;; The syntax of one character

(defun extended-syntax-entry (char readtable)
  (let ((table (%readtable-extended readtable)))
    (and table (values (gethash char table)))))

(define-inline char-syntax-type (char readtable)
  (declare (character char) (type readtable readtable))
  (if (< (char-code char) 128)
      (aref (%readtable-syntax-types readtable) (char-code char))
      (the (unsigned-byte 8) (or (car (extended-syntax-entry char readtable)) +constituent+))))

(declaim (type simple-vector *standard-macro-functions*))

(defvar *standard-macro-functions* (vector)
  "A readtable holds an index into this in place of a standard function. The printer needs the readtable, and would
otherwise keep the reader in every program.")

(define-inline entry-macro-function (entry)
  (if (typep entry 'fixnum) (svref *standard-macro-functions* entry) entry))

(define-inline char-macro-function (char readtable)
  (declare (character char) (type readtable readtable))
  (entry-macro-function (if (< (char-code char) 128)
                            (svref (%readtable-functions readtable) (char-code char))
                            (cdr (extended-syntax-entry char readtable)))))

;; Portable code compares the macro functions of readtables with EQ, so the table is not part of the function.
(defvar *dispatching-function*
  #'(%named-lambda (dispatching-macro) (stream char)
      (read-dispatch-macro stream char (sub-character-table char *readtable*)))
  "The macro function of every dispatching character.")

(defun sub-character-table (char readtable)
  "Return the table that dispatching on CHAR uses. A character that has never had one uses that of #."
  (let ((tables (%readtable-dispatch-tables readtable)))
    (cdr (or (assoc char tables) (assoc #\# tables) (assoc #\# (%readtable-dispatch-tables *standard-readtable*))))))

(defun char-dispatch-table (char readtable)
  (and (eq (char-macro-function char readtable) *dispatching-function*) (sub-character-table char readtable)))

(defun %whitespace-p (char)
  "Return true if CHAR is whitespace in the current readtable."
  (= (char-syntax-type char *readtable*) +whitespace+))

(defun set-char-syntax (char readtable syntax-type &optional function)
  (check-readtable-is-modifiable readtable)
  (store-char-syntax char readtable syntax-type function))

(defun store-char-syntax (char readtable syntax-type function)
  (declare (character char) (type readtable readtable))
  (if (< (char-code char) 128)
      (setf (aref (%readtable-syntax-types readtable) (char-code char)) syntax-type
            (svref (%readtable-functions readtable) (char-code char)) function)
      (let ((table (or (%readtable-extended readtable)
                       (setf (%readtable-extended readtable) (make-hash-table)))))
        (setf (gethash char table) (cons syntax-type function))))
  t)

(defun set-char-dispatch-table (char readtable syntax-type table)
  "Make CHAR dispatch through TABLE."
  (declare (character char))
  (check-readtable-is-modifiable readtable)
  (without-interrupts
    (setf (%readtable-dispatch-tables readtable)
          (acons char table (remove char (%readtable-dispatch-tables readtable) :key #'car)))
    (store-char-syntax char readtable syntax-type *dispatching-function*)))

(defun copy-character-table (table)
  (let ((copy (make-hash-table)))
    (maphash (lambda (char value) (setf (gethash char copy) value)) table)
    copy))

(defun macro-syntax-type (non-terminating-p)
  (if non-terminating-p +non-terminating-macro+ +terminating-macro+))

;;; The standard's operations

(defun readtable-case (readtable)
  "Return how READTABLE converts the case of unescaped letters."
  (declare (type readtable readtable))
  (%readtable-case readtable))

(defun (setf readtable-case) (mode readtable)
  (declare (type (member :upcase :downcase :preserve :invert) mode) (type readtable readtable))
  (unless (eq mode (%readtable-case readtable))
    (check-readtable-is-modifiable readtable))
  (setf (%readtable-case readtable) mode))

(defun copy-readtable (&optional (from-readtable *readtable*) to-readtable)
  "Copy FROM-READTABLE, or the standard readtable if it is NIL, into TO-READTABLE or a new readtable."
  (declare (type (or readtable null) to-readtable))
  (let ((from (designated-readtable from-readtable))
        (to (or to-readtable (%make-readtable))))
    (unless (eq from to)
      (check-readtable-is-modifiable to)
      (let ((syntax-types (copy-seq (%readtable-syntax-types from)))
            (functions (copy-seq (%readtable-functions from)))
            (extended (let ((table (%readtable-extended from))) (and table (copy-character-table table))))
            (dispatch-tables (loop for (char . table) in (%readtable-dispatch-tables from)
                                   collect (cons char (copy-character-table table)))))
        ;; No interrupt comes between these stores, so TO is never a mixture.
        (setf (%readtable-syntax-types to) syntax-types
              (%readtable-functions to) functions
              (%readtable-extended to) extended
              (%readtable-dispatch-tables to) dispatch-tables
              (%readtable-case to) (%readtable-case from))))
    to))

(defun set-syntax-from-char (to-char from-char &optional (to-readtable *readtable*) from-readtable)
  "Give TO-CHAR in TO-READTABLE the syntax that FROM-CHAR has in FROM-READTABLE."
  (let* ((from (designated-readtable from-readtable))
         (syntax-type (char-syntax-type from-char from))
         (table (char-dispatch-table from-char from)))
    (if table
        (set-char-dispatch-table to-char to-readtable syntax-type (copy-character-table table))
        (set-char-syntax to-char to-readtable syntax-type (char-macro-function from-char from)))))

(defun get-macro-character (char &optional (readtable *readtable*))
  "Return the macro function of CHAR or NIL, and whether CHAR is a non-terminating macro character."
  (let ((readtable (designated-readtable readtable)))
    (values (char-macro-function char readtable)
            (= (char-syntax-type char readtable) +non-terminating-macro+))))

(defun set-macro-character (char function &optional non-terminating-p (readtable *readtable*))
  "Make CHAR a macro character that calls FUNCTION with the stream and the character."
  (declare (type (or function symbol) function))
  (set-char-syntax char (designated-readtable readtable) (macro-syntax-type non-terminating-p) function))

(defun make-dispatch-macro-character (char &optional non-terminating-p (readtable *readtable*))
  "Make CHAR a dispatching macro character that has no sub-characters yet."
  (set-char-dispatch-table char readtable (macro-syntax-type non-terminating-p) (make-hash-table)))

(defun required-dispatch-table (char readtable)
  (declare (character char))
  (or (char-dispatch-table char readtable)
      (error "~S is not a dispatching macro character." char)))

(defun get-dispatch-macro-character (disp-char sub-char &optional (readtable *readtable*))
  "Return the function that DISP-CHAR followed by SUB-CHAR calls, or NIL."
  (let ((table (required-dispatch-table disp-char (designated-readtable readtable))))
    (entry-macro-function (gethash (char-upcase sub-char) table))))

(defun set-dispatch-macro-character (disp-char sub-char function &optional (readtable *readtable*))
  "Make DISP-CHAR followed by SUB-CHAR call FUNCTION with the stream, SUB-CHAR and the number between."
  (declare (type (or function symbol) function))
  (let* ((readtable (designated-readtable readtable))
         (table (required-dispatch-table disp-char readtable)))
    (when (char<= #\0 sub-char #\9)
      (error "The sub-character of a dispatching macro cannot be the decimal digit ~S." sub-char))
    (check-readtable-is-modifiable readtable)
    (setf (gethash (char-upcase sub-char) table) function)
    t))
