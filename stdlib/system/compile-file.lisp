;;;; System construction (chapter 24): COMPILE-FILE. It feeds top-level forms to the compiler.

(in-package "FUNCL-INTERNALS")

(defvar *compile-file-pathname* nil "The merged pathname of the file that COMPILE-FILE is compiling.")
(defvar *compile-file-truename* nil "The truename of the file that COMPILE-FILE is compiling.")
(defvar *compile-verbose* nil "The default for the :VERBOSE argument of COMPILE-FILE.")
(defvar *compile-print* nil "The default for the :PRINT argument of COMPILE-FILE.")

(defun compile-file-pathname (input-file &key output-file &allow-other-keys)
  "Return the pathname of the object that COMPILE-FILE writes when it gets the same arguments."
  (let ((default (pathname-with-type (merge-pathnames input-file) "fco")))
    (if output-file
        (merge-pathnames output-file default)
        default)))

;;; Reading

(defun skip-top-level-form (source)
  "Pass over the form of SOURCE that could not be read. If even that fails, pass over the rest."
  (let ((stream (source-text-stream source))
        (start (source-text-form-position source)))
    (unless (char= (schar (source-text-string source) start) #\))
      (file-position stream start)
      (handler-case (let ((*read-suppress* t))
                      (read-top-level-form source))
        (error () (file-position stream :end))))))

(defun read-form-to-compile (source reader note-failure)
  "Return the next form that READER gets from SOURCE, and true. Report the others, and call NOTE-FAILURE for each."
  (loop (handler-case (return (funcall reader source))
          ((or reader-error end-of-file) (condition)
            (funcall note-failure)
            (signal-diagnostic :error
                               (or (and (typep condition 'located-syntax-error)
                                        (syntax-error-span condition))
                                   (top-level-form-span source))
                               (diagnostic-text condition '()))
            (skip-top-level-form source)))))

;;; Compiling

(defun defined-names (kind definitions)
  "Return the names of that KIND in DEFINITIONS, which are latest first, once each and in order."
  (let ((seen (make-hash-table :test 'equal)))
    (loop for (entry-kind . name) in (reverse definitions)
          when (and (eq entry-kind kind) (not (shiftf (gethash name seen) t)))
            collect name)))

(defun call-recovering-from-errors (function note-failure)
  "Call FUNCTION. Report each error that would enter the debugger, call NOTE-FAILURE, and call FUNCTION again
to go on."
  (loop (let ((condition (block attempt
                           (let ((*debugger* (lambda (condition) (return-from attempt condition))))
                             (return (funcall function))))))
          (funcall note-failure)
          (signal-diagnostic :error (forms-span '()) (diagnostic-text condition '()))
          ;; What follows a failed package operation would be read wrongly, and only add noise.
          (when (typep condition 'package-error)
            (return nil)))))

(defun compile-source-text (source source-hash predecessors print recover-p reader)
  "Return the octets of the object for SOURCE, or NIL if some of it has been passed over."
  (let ((whole-p t)
        (added-forms (origin-forms))
        (ended-p nil)
        (*unit-definitions* '()))
    (labels ((note-failure ()
               (setf whole-p nil))
             (next-written-form ()
               (multiple-value-bind (form form-p) (read-form-to-compile source reader #'note-failure)
                 (when (and form-p print)
                   (let ((*print-length* 2) (*print-level* 2) (*print-readably* nil))
                     (format t "~&; compiling ~S~%" form)))
                 (when (typep form '(cons (member %defun %defmacro)))
                   (%note-defining-form form '()))
                 (unless form-p
                   (setf added-forms (definition-table-forms)
                         ended-p t))
                 (if form-p form (next-form))))
             (next-form ()
               (cond (added-forms (pop added-forms))
                     (ended-p (%unbound))
                     (t (next-written-form))))
             (describe-object-file ()
               (values source-hash predecessors
                       (defined-names :function *unit-definitions*)
                       (defined-names :variable *unit-definitions*)
                       (defined-names :package *unit-definitions*)
                       (defined-names :fingerprint *unit-definitions*)
                       (defined-names :assumption *unit-definitions*)))
             (compile-forms ()
               (%compile-object #'next-form #'describe-object-file)))
      (let ((octets (if recover-p
                        (call-recovering-from-errors #'compile-forms #'note-failure)
                        (compile-forms))))
        (note-unit-definitions *unit-definitions*)
        (unless whole-p
          (forget-undefined-functions))
        (and whole-p octets)))))

(defun compile-source-file (pathname name &key predecessors print recover-p (external-format :default)
                                            (octets (read-program-file pathname)) origin)
  "Compile the file PATHNAME, which messages call NAME. Return the object's octets or NIL, the
compilation, and the hash of the source. PREDECESSORS are the hashes of the files that it must follow.
With RECOVER-P, an unhandled error in code run at compile time is one more error of the file, and even
comments must be valid text. An editor gives the OCTETS, with their ORIGIN."
  (let* ((source-hash nil)
         (compilation (make-compilation))
         (*compile-file-pathname* pathname)
         (*compile-file-truename* (if origin (probe-file pathname) (truename pathname)))
         (*package* *package*)
         (*readtable* *readtable*)
         (*policy* *policy*)
         (*gensym-counter* 0)
         (*backquote-depth* 0))
    (when (object-file-p pathname octets)
      (error 'simple-file-error :pathname pathname :format-arguments (list name)
                                :format-control "Cannot compile ~A: it is an object; expected source text."))
    (flet ((compile-text ()
             (let ((*source-text* (dialect-source-text octets name external-format)))
               (when recover-p
                 (require-valid-text *source-text*))
               (setf (compilation-source compilation) *source-text*
                     source-hash (source-text-hash *source-text*))
               (add-origin source-hash (or origin *compile-file-truename*))
               (compile-source-text *source-text* source-hash predecessors print recover-p #'read-source-form))))
      (values (call-in-dialect (file-dialect pathname octets)
                               (lambda () (call-with-compilation compilation #'compile-text)))
              compilation
              source-hash))))

(defun find-source-file (given)
  "Return the merged pathname of the existing file that GIVEN means. Its type may be left out."
  (let* ((pathname (merge-pathnames given))
         (typed (if (pathname-type pathname) pathname (pathname-with-type pathname "lisp"))))
    (cond ((regular-file-exists-p pathname) pathname)
          ((regular-file-exists-p typed) typed)
          (t (missing-file-error given "compile")))))

(defun compile-file (input-file &key output-file (verbose *compile-verbose*) (print *compile-print*)
                                  (external-format :default))
  "Compile INPUT-FILE into an object. Return its truename, or NIL if the source could not be read; whether
there were warnings; and whether any was more than one of style."
  (let* ((given (pathname input-file))
         (pathname (find-source-file given))
         (name (source-file-name (if (pathname-type given) given pathname)))
         (output (compile-file-pathname pathname :output-file output-file)))
    (when verbose
      (format t "~&; compiling ~A~%" name))
    (multiple-value-bind (octets compilation)
        (compile-source-file pathname name :print print :external-format external-format)
      (when octets
        (%write-file-atomically output octets)
        (when verbose
          (format t "~&; wrote ~A~%" (source-file-name output))))
      (values (and octets (truename output))
              (compilation-warnings-p compilation)
              (compilation-failure-p compilation)))))
