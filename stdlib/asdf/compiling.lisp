;;;; Compiling ASDF, which has code for each implementation that it knows, and none for this one. It has a port.

(in-package "FUNCL-INTERNALS")

(defun asdf-form-reader ()
  "Return a function that reads the forms of asdf.lisp. It reports an end after UIOP, and then goes on with ASDF."
  (let ((held nil))
    (lambda (source)
      (multiple-value-bind (form form-p) (if held (values held t) (read-source-form source))
        (if (setf held (and (not held) (typep form '(cons symbol (cons (eql :asdf/upgrade))))
                            (string= (first form) :define-package) form))
            (values nil nil)
            (values form form-p))))))

(defun compile-asdf (octets name source-hash)
  "Return a list of the objects of UIOP and of ASDF, from the OCTETS of the file NAME."
  (with-standard-io-syntax
    (let* ((*readtable* (copy-readtable nil))
           (*print-readably* nil)
           (*policy* '())
           (*policy-limits* '())
           (*gensym-counter* 0)
           (*describing-code* nil)
           (*compilation-unit* nil)
           (port (parse-port "asdf" (shipped-port-files "asdf")))
           (*source-text* (apply-port port (octets-source-text octets name :utf-8)))
           (compilation (make-compilation *source-text*))
           (reader (asdf-form-reader))
           (objects (handler-bind ((style-warning #'muffle-warning))
                      (call-with-compilation
                       compilation
                       (lambda ()
                         (loop repeat 2
                               collect (compile-source-text *source-text* source-hash '() nil nil reader)))))))
      (when (or (compilation-failure-p compilation) (not (find-package "ASDF/FOOTER")))
        (error "~A is not an ASDF that can be compiled; expected the asdf.lisp of version 3.3." name))
      (note-missing-targets port (set-difference (port-edits port) (subjects :edit (file-findings octets name port))))
      objects)))
