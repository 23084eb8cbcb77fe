;;;; Compiles the LAPACK of Maxima's sources, without the rest of Maxima.

;; The support library of the translated Fortran names these two packages.
(defpackage "MAXIMA" (:use "COMMON-LISP"))
(defpackage "BIGFLOAT" (:use "COMMON-LISP") (:export "NUMBERP"))

(defun compile-lapack (sources folder)
  "Compile and load the files of BLAS and LAPACK that are under SOURCES, with their objects in FOLDER."
  (let ((*read-default-float-format* 'double-float))
    (dolist (pattern '("src/numerical/f2cl-package.lisp" "share/lapack/lapack-package.lisp"
                       "src/numerical/f2cl-lib.lisp" "share/lapack/blas/*.lisp" "share/lapack/lapack/*.lisp"))
      (dolist (file (sort (directory (merge-pathnames pattern sources)) #'string< :key #'pathname-name))
        (let ((object (compile-file-pathname (make-pathname :name (pathname-name file) :defaults folder))))
          (load (compile-file file :output-file object :verbose nil)))))))
