;;;; Puts the words of standard input into the system's SQLite, through CFFI, and prints the commonest. The database
;;;; is the file that is its argument, or else in memory.
;;;;
;;;;   cd examples/sqlite
;;;;   funclc --system sqlite-words --entry sqlite-words:main -o sqlite-words
;;;;   ./sqlite-words < sqlite-words.lisp

(defpackage #:sqlite-words
  (:use #:common-lisp #:cffi)
  (:export #:main))

(in-package #:sqlite-words)

;;; The library

(define-foreign-library sqlite (t "libsqlite3.so.0"))
(use-foreign-library sqlite)

(defconstant +ok+ 0)
(defconstant +done+ 101)

(defcfun "sqlite3_open" :int (name :string) (database-cell :pointer))
(defcfun "sqlite3_close" :int (database :pointer))
(defcfun "sqlite3_errmsg" :string (database :pointer))
(defcfun "sqlite3_exec" :int (database :pointer) (sql :string) (callback :pointer) (data :pointer) (message :pointer))
(defcfun "sqlite3_prepare_v2" :int (database :pointer) (sql :string) (size :int) (cell :pointer) (rest :pointer))
(defcfun "sqlite3_bind_text" :int (statement :pointer) (index :int) (text :string) (size :int) (destructor :intptr))
(defcfun "sqlite3_step" :int (statement :pointer))
(defcfun "sqlite3_reset" :int (statement :pointer))
(defcfun "sqlite3_finalize" :int (statement :pointer))

(defvar *database*)
(defvar *rows*)

(defun check (status &optional (expected +ok+))
  (unless (= status expected)
    (error "SQLite: ~A." (sqlite3-errmsg *database*))))

(defun call-with-database (name function)
  (with-foreign-object (cell :pointer)
    (let* ((status (sqlite3-open name cell))
           (*database* (mem-ref cell :pointer)))
      (unwind-protect (progn (check status) (funcall function))
        (sqlite3-close *database*)))))

(defcallback collect-row :int ((data :pointer) (count :int) (columns :pointer) (names :pointer))
  (declare (ignore data names))
  (push (loop for index below count collect (mem-aref columns :string index)) *rows*)
  +ok+)

(defun query (sql)
  "Run SQL, and return its rows as lists of strings."
  (let ((*rows* '()))
    (check (sqlite3-exec *database* sql (callback collect-row) (null-pointer) (null-pointer)))
    (reverse *rows*)))

(defun run-for-each (sql texts)
  "Run SQL with each of TEXTS as its parameter."
  (with-foreign-object (cell :pointer)
    (check (sqlite3-prepare-v2 *database* sql -1 cell (null-pointer)))
    (let ((statement (mem-ref cell :pointer))
          (copy-the-text -1))
      (unwind-protect (dolist (text texts)
                        (check (sqlite3-bind-text statement 1 text -1 copy-the-text))
                        (check (sqlite3-step statement) +done+)
                        (check (sqlite3-reset statement)))
        (sqlite3-finalize statement)))))

;;; The program

(defun words (line)
  (loop for start = (position-if #'alpha-char-p line) then (position-if #'alpha-char-p line :start end)
        for end = (and start (or (position-if-not #'alpha-char-p line :start start) (length line)))
        while start
        collect (string-downcase (subseq line start end))))

(defun count-words ()
  (query "BEGIN; CREATE TABLE IF NOT EXISTS words (word TEXT)")
  (run-for-each "INSERT INTO words VALUES (?)"
                (loop for line = (read-line *standard-input* nil) while line append (words line)))
  (query "COMMIT")
  (format t "~:{~5@A ~A~%~}" (query "SELECT count(*), word FROM words GROUP BY word ORDER BY 1 DESC, 2 LIMIT 5")))

(defun main ()
  (call-with-database (or (first (uiop:command-line-arguments)) ":memory:") #'count-words))
