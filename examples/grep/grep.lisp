;;;; A grep on cl-ppcre. In this folder: funclc --system grep -o grep

(defpackage #:grep
  (:use #:common-lisp)
  (:export #:main))

(in-package #:grep)

(defparameter *usage* "Usage: grep [-cinov] PATTERN [FILE]...
  -c  Print only the number of lines    -o  Print only the parts that match
  -i  Ignore case                       -v  Select the lines that do not match
  -n  Number the lines")

(defvar *flags* "" "The letters of the options.")
(defvar *trouble* nil "True once something has gone wrong.")

(defun flag-p (letter)
  (find letter *flags*))

(defun complain (problem)
  (format *error-output* "grep: ~A~%" problem)
  (setf *trouble* t)
  nil)

(defun search-stream (scanner stream label)
  "Print the selected lines of STREAM, each after LABEL if there is one. Return true if there are any."
  (loop for line = (read-line stream nil)
        for number from 1
        while line
        when (if (ppcre:scan scanner line) (not (flag-p #\v)) (flag-p #\v))
          count t into selected
          and unless (flag-p #\c)
                do (dolist (text (if (flag-p #\o) (ppcre:all-matches-as-strings scanner line) (list line)))
                     (format t "~@[~A:~]~@[~D:~]~A~%" label (and (flag-p #\n) number) text))
        finally (when (flag-p #\c)
                  (format t "~@[~A:~]~D~%" label selected))
                (return (plusp selected))))

(defun search-file (scanner name label)
  (handler-case (with-open-file (stream (funcl:parse-native-namestring name)
                                        :external-format '(:utf-8 :replacement #\?))
                  (search-stream scanner stream label))
    ((or file-error stream-error) (condition) (complain condition))))

(defun search-files (pattern names)
  "Return true if any line of the files NAMES, or else of standard input, is selected."
  (let ((scanner (handler-case (ppcre:create-scanner pattern :case-insensitive-mode (flag-p #\i))
                   (ppcre:ppcre-syntax-error (condition) (complain condition)))))
    (cond ((null scanner) nil)
          (names (plusp (count-if (lambda (name) (search-file scanner name (and (rest names) name))) names)))
          (t (search-stream scanner *standard-input* nil)))))

(defun main ()
  "Exit with 0 if a line is selected, 1 if none is, and 2 on an error."
  (let* ((arguments (funcl:arguments))
         (*flags* (format nil "~{~A~}" (loop while (and arguments (ppcre:scan "^-[cinov]+$" (first arguments)))
                                             collect (pop arguments))))
         (found-p (if arguments (search-files (first arguments) (rest arguments)) (complain *usage*))))
    (funcl:exit (cond (*trouble* 2) (found-p 0) (t 1)))))
