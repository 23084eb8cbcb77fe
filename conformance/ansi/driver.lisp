;;;; Runs the ANSI test suite in the current folder by evaluating the forms of its own gclload.lsp, and notes
;;;; the chapter that defines each test. An argument names the only chapter to load.
;;;; Writes funcl-results.txt, with a line for each test: pass or fail, the chapter, and the name.

(defpackage "ANSI-DRIVER" (:use "COMMON-LISP"))
(in-package "ANSI-DRIVER")

(defvar *only-chapter* (first (funcl:arguments)))

(defvar *chapters* (make-hash-table :test #'equal)
  "Maps the name of each test to its chapter.")

(defun suite-symbol (name)
  (find-symbol name "REGRESSION-TEST"))

(defun test-names ()
  (mapcar (suite-symbol "NAME") (rest (symbol-value (suite-symbol "*ENTRIES*")))))

(defun map-forms (function file)
  "Call FUNCTION on each form of FILE, in the dynamic environment that LOAD would set up."
  (with-open-file (in file)
    (let ((*package* (find-package "COMMON-LISP-USER"))
          (*load-pathname* (pathname in))
          (*load-truename* (truename in)))
      (loop for form = (read in nil in)
            until (eq form in)
            do (funcall function form)))))

(defun evaluate-chapter-form (form)
  "Evaluate a form of gclload2.lsp, where (LOAD \"load-NAME.lsp\") defines the tests of the chapter NAME."
  (let ((chapter (and (eq (first form) 'load) (subseq (pathname-name (second form)) (length "load-")))))
    (when (or (null chapter) (null *only-chapter*) (string= chapter *only-chapter*))
      (eval form)
      (dolist (name (test-names))
        (unless (gethash name *chapters*)
          (setf (gethash name *chapters*) chapter))))))

(defun write-results (file)
  (with-open-file (out file :direction :output :if-exists :supersede)
    (let ((failures (funcall (suite-symbol "PENDING-TESTS"))))
      (dolist (name (test-names))
        (format out "~:[pass~;fail~] ~A ~A~%" (member name failures) (gethash name *chapters*) (string name))))))

(let ((results (merge-pathnames "funcl-results.txt")))
  (map-forms (lambda (form)
               (if (equal form '(load "gclload2.lsp"))
                   (map-forms #'evaluate-chapter-form (second form))
                   (eval form)))
             "gclload.lsp")
  (write-results results))
