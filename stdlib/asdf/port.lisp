;;;; The port of ASDF, which has code for each implementation that it knows, and none for this one.
;;;;
;;;; shipped/ports/ has a file or a folder for several of its packages, which is read once the text of asdf.lisp has
;;;; entered that package. Each of its forms takes the place of the definition there that starts with the same two
;;;; words, and the others follow the last form in the package. An (:IMPORT-FROM package name...) holds for its file.

(in-package "FUNCL-INTERNALS")

(defun read-port-file (name octets package)
  (loop with source = (octets-source-text octets name :utf-8)
        for form = (read-top-level-form source)
        while form
        if (eq (first form) :import-from)
          append (loop for name in (cddr form)
                       for symbol = (find-symbol (string name) (second form))
                       unless (eq symbol (find-symbol (string name) package))
                         do (import symbol package)
                         and collect symbol)
            into imported
        else
          collect form into forms
        finally (dolist (symbol imported)
                  (unintern symbol package))
                (return forms)))

(defun read-port (package)
  (loop with stem = (format nil "ports/~(~A~)" (package-name package))
        for (name . octets) in *shipped-files*
        when (or (string= name (concatenate 'string stem ".lisp"))
                 (string= (native-folder name) (concatenate 'string stem "/")))
          append (read-port-file name octets package)))

(defun form-named-p (form &rest words)
  "Return true if the list FORM starts with symbols that have the names of WORDS."
  (dolist (word words t)
    (unless (and (symbolp word) (typep form '(cons symbol)) (string= (pop form) word))
      (return nil))))

(defun ported-form-reader ()
  "Return a function like READ-TOP-LEVEL-FORM, which applies the port."
  (let ((entered-p nil)
        (port '())
        (waiting '()))
    (labels ((ported (form)
               (let ((replacement (find-if (lambda (ours) (form-named-p form (first ours) (second ours))) port)))
                 (setf port (remove replacement port))
                 (when (or (form-named-p form :eval-when) (form-named-p form :with-upgradability))
                   (map-into (cddr form) #'ported (cddr form)))
                 (or replacement form)))
             (read-forms (source)
               (when (shiftf entered-p nil)
                 (setf port (read-port *package*)))
               (multiple-value-bind (form form-p) (read-source-form source)
                 (cond ((not form-p) (shiftf port '()))
                       ((form-named-p form :in-package) (append (shiftf port '()) (list form)))
                       (t (list (ported form)))))))
      (lambda (source)
        (unless waiting
          (setf waiting (read-forms source)))
        (setf entered-p (form-named-p (first waiting) :in-package))
        (if waiting (values (pop waiting) t) (values nil nil))))))

(defun asdf-form-reader ()
  "Return a function that reads the forms of asdf.lisp. It reports an end after UIOP, and then goes on with ASDF."
  (let ((reader (ported-form-reader))
        (held nil))
    (lambda (source)
      (loop (multiple-value-bind (form form-p) (if held (return (values (shiftf held nil) t)) (funcall reader source))
              (cond ((form-named-p form :define-package :asdf/upgrade)
                     (setf held form)
                     (return (values nil nil)))
                    ;; The one top-level ERROR refuses the implementations that ASDF does not know.
                    ((not (form-named-p form :error)) (return (values form form-p)))))))))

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
           (reader (asdf-form-reader))
           (objects (handler-bind ((style-warning #'muffle-warning))
                      (call-with-compilation
                       compilation
                       (lambda ()
                         (loop repeat 2
                               collect (compile-source-text *source-text* source-hash '() nil nil reader)))))))
      (when (or (compilation-failure-p compilation) (not (find-package "ASDF/FOOTER")))
        (error "~A is not an ASDF that can be compiled; expected the asdf.lisp of version 3.3." name))
      objects)))
