;;;; Compiling the installed asdf.lisp, which knows nothing of this implementation, together with our port of it.
;;;;
;;;; The port of the package P is the file shipped/asdf/p.lisp, which is read in P. Each of its forms takes the place
;;;; of the definition in P that starts with the same two words. The others follow the last form in P.

(in-package "FUNCL-INTERNALS")

(defun read-package-port (package)
  (let* ((name (format nil "asdf/~(~A~).lisp" (package-name package)))
         (octets (shipped-file name))
         (source (and octets (octets-source-text octets name :utf-8))))
    (and source (loop for form = (read-top-level-form source) while form collect form))))

(defun form-named-p (form &rest words)
  "Return true if the list FORM starts with symbols that have the names of WORDS."
  (dolist (word words t)
    (unless (and (symbolp word) (typep form '(cons symbol)) (string= (pop form) word))
      (return nil))))

(defun ported-form-reader (source)
  "Return a function that reads the forms of SOURCE, which is asdf.lisp, with the port in place. It reports an end
after UIOP, and then goes on with ASDF."
  (let ((package *package*)
        (port '())
        (waiting '())
        (end '(end)))
    (labels ((ported (form)
               (let ((replacement (find-if (lambda (ours) (form-named-p form (first ours) (second ours))) port)))
                 (setf port (remove replacement port))
                 (or replacement form)))
             (read-forms ()
               (unless (eq package *package*)
                 (setf package *package*
                       port (read-package-port package)))
               (multiple-value-bind (form form-p) (read-top-level-form source)
                 (cond ((not form-p) (append port (list end)))
                       ;; The one top-level ERROR refuses the implementations that ASDF does not know.
                       ((form-named-p form :error) '())
                       ((form-named-p form :define-package :asdf/upgrade) (list end form))
                       ((form-named-p form :in-package) (append (shiftf port '()) (list form)))
                       ((form-named-p form :with-upgradability)
                        (map-into (cddr form) #'ported (cddr form))
                        (list form))
                       (t (list (ported form)))))))
      (lambda (source)
        (declare (ignore source))
        (loop until waiting
              do (setf waiting (read-forms)))
        (let ((form (pop waiting)))
          (values form (not (eq form end))))))))

(defun compile-asdf (octets name source-hash)
  "Return a list of the objects of UIOP and of ASDF, from the OCTETS of the file NAME."
  (with-standard-io-syntax
    (let* ((*readtable* (copy-readtable nil))
           (*print-readably* nil)
           (*policy* '())
           (*gensym-counter* 0)
           (*recording-lines* nil)
           (*compilation-unit* nil)
           (*source-text* (octets-source-text octets name :utf-8))
           (compilation (make-compilation *source-text*))
           (reader (ported-form-reader *source-text*))
           (objects (handler-bind ((style-warning #'muffle-warning))
                      (call-with-compilation
                       compilation
                       (lambda ()
                         (loop repeat 2
                               collect (compile-source-text *source-text* source-hash '() nil nil reader)))))))
      (when (or (compilation-failure-p compilation) (not (find-package "ASDF/FOOTER")))
        (error "~A is not an ASDF that can be compiled; expected the asdf.lisp of version 3.3." name))
      objects)))
