;;;; The work of funclc --system. It builds the system, and writes one object that loads the result. The linker
;;;; preloads that in a fresh heap, so nothing of the build reaches the program.

(in-package "FUNCL-INTERNALS")

(defun write-object-of-forms (pathname forms)
  "Write the object PATHNAME, which evaluates FORMS in turn."
  (%write-file-atomically pathname
                          (%compile-object (lambda () (if forms (pop forms) (%unbound)))
                                           (lambda () (values 0 '() '() '() '())))))

(defun %build-system-command (dependencies systems outputs)
  (run-as-funclc
   (lambda ()
     (let ((library-packages (list-all-packages)))
       (require :asdf)
       (call-as-load nil nil (lambda () (load-octets (shipped-file "program.lisp") nil "program.lisp")))
       (mapc #'load-dependency dependencies)
       (write-object-of-forms (%parse-native-namestring (first outputs))
                              (funcall (find-symbol "PROGRAM-FORMS" "FUNCL-PROGRAM") (first systems) library-packages))
       (not (warnings-denied-p))))))
