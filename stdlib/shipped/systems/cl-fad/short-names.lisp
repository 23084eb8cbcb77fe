;;;; The package PATH of cl-fad, which names functions as the shell does.

(in-package "CL-FAD")

(macrolet ((define-short-names (&rest pairs)
             `(progn ,@(loop for (short long) on pairs by #'cddr
                             collect `(defun ,short (&rest arguments)
                                        ,(format nil "Do as ~A does." long)
                                        (apply #',long arguments))))))
  (define-short-names path:dirname pathname-directory-pathname
                      path:-e file-exists-p
                      path:-d directory-exists-p
                      path:catfile merge-pathnames-as-file
                      path:catdir merge-pathnames-as-directory
                      path:rm-r delete-directory-and-files
                      path:= pathname-equal
                      path:absolute-p pathname-absolute-p
                      path:relative-p pathname-relative-p
                      path:root-p pathname-root-p))

(defun path:basename (pathname)
  "Return the pathname that has only the name and type of PATHNAME."
  (pathname (file-namestring pathname)))
