;; expect: All tests passed.
;; expect: Temporary: (HELLO NIL) (T T) :REFUSED

(asdf:load-system "cl-fad")

;; The suite's package uses a framework that Debian lacks. These of its tests need nothing from it.
(defpackage "UNIT-TEST" (:use))
(dolist (file '("packages.test.lisp" "fad.test.lisp"))
  (load (merge-pathnames file "/usr/share/common-lisp/source/cl-fad/")))

(setf cl-fad-test::*tmp-dir* (namestring (uiop:getcwd)))
(cl-fad-test:test)

(format t "~&Temporary: ~S ~S ~S~%"
        (destructuring-bind (object file)
            (fad:with-open-temporary-file (stream :direction :io)
              (print 'hello stream)
              (file-position stream 0)
              (list (read stream) (pathname stream)))
          (list object (probe-file file)))
        (let ((file (fad:with-output-to-temporary-file (stream :template "kept-%.txt")
                      (write-line "text" stream))))
          (list (equal (pathname-type file) "txt") (equal (uiop:read-file-lines file) '("text"))))
        (handler-case (fad:open-temporary :template "plain")
          (fad:invalid-temporary-pathname-template () :refused)))
