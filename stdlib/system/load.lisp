;;;; System construction (chapter 24): LOAD, of source files, objects and streams.

(in-package "FUNCL-INTERNALS")

(defvar *load-pathname* nil "The merged pathname of the file that LOAD is loading.")
(defvar *load-truename* nil "The truename of the file that LOAD is loading.")
(defvar *load-verbose* nil "The default for the :VERBOSE argument of LOAD.")
(defvar *load-print* nil "The default for the :PRINT argument of LOAD.")

(defvar *files-read* :none "While funclc runs, the native names of the files read so far, latest first.")

(defvar *dialect*)
(defvar *lone-file-dialect*)

;;; Reading files

(defun source-file-name (pathname)
  "Return the name by which messages refer to PATHNAME."
  (%native-namestring (translate-logical-pathname pathname)))

(defun read-program-file (pathname)
  "Return the octets of the source file or object PATHNAME."
  (prog1 (%read-file-octets pathname)
    (unless (eq *files-read* :none)
      (pushnew (source-file-name pathname) *files-read* :test #'string=))))

(defun object-file-p (pathname octets)
  (or (and pathname (equalp (pathname-type pathname) "fco"))
      (and (>= (length octets) 4) (not (mismatch octets #(127 69 76 70) :end1 4)))))

;;; Loading

(defun call-as-load (pathname truename function)
  "Call FUNCTION with the bindings that LOAD makes."
  (let ((*load-pathname* pathname)
        (*load-truename* truename)
        (*package* *package*)
        (*readtable* *readtable*)
        (*policy* *policy*)
        (*backquote-depth* 0)
        (*compilation* nil)
        (*source-text* nil)
        (*object-source* nil)
        (*unit-definitions* :none))
    (funcall function)
    t))

(defun evaluate-loaded-form (form print)
  (if print
      (format t "~&;~{ ~S~^,~}~%" (multiple-value-list (eval form)))
      (eval form)))

(defun load-source-text (source print)
  (let ((*source-text* source))
    (add-origin (source-text-hash source) *load-truename*)
    (%call-loading-source (source-text-hash source)
                          (lambda ()
                            (loop (multiple-value-bind (form form-p) (read-source-form source)
                                    (unless form-p
                                      (return))
                                    (evaluate-loaded-form form print)))))))

(defun load-octets (octets pathname name &key print (external-format :default))
  "Load OCTETS, the contents of PATHNAME, which messages call NAME."
  (cond ((object-file-p pathname octets)
         (%load-object octets name)
         (when print
           (format t "~&; ran the forms of ~A~%" name)))
        (t (load-source-text (dialect-source-text octets name external-format) print))))

(defun read-lone-form (stream end)
  "Read a form that belongs to no system, or return END."
  (call-in-dialect (or *dialect* *lone-file-dialect*) (lambda () (read stream nil end))))

(defun load-file-octets (octets pathname name &rest options)
  "Do what LOAD does with the file PATHNAME, which holds OCTETS. OPTIONS are for LOAD-OCTETS."
  (call-in-dialect (file-dialect pathname octets)
                   (lambda ()
                     (call-as-load pathname (probe-file pathname)
                                   (lambda () (apply #'load-octets octets pathname name options))))))

(defun load-stream (stream print external-format)
  (if (subtypep (stream-element-type stream) 'character)
      (loop with end = (list nil)
            for form = (read-lone-form stream end)
            until (eq form end)
            do (evaluate-loaded-form form print))
      (load-octets (coerce (loop for octet = (read-byte stream nil) while octet collect octet) 'octet-buffer)
                   *load-pathname*
                   (if *load-pathname* (source-file-name *load-pathname*) "(stream)")
                   :print print :external-format external-format)))

(defun regular-file-exists-p (pathname)
  (let ((truename (probe-file pathname)))
    (and truename (or (pathname-name truename) (pathname-type truename)) t)))

(defun pathname-with-type (pathname type)
  (make-pathname :type (if (typep pathname 'logical-pathname) (string-upcase type) type) :defaults pathname))

(defun find-loadable-file (pathname)
  "Return the file that (LOAD PATHNAME) means, or NIL. Without a type, that is the object unless it is stale."
  (cond ((regular-file-exists-p pathname) pathname)
        ((pathname-type pathname) nil)
        (t (let ((object (pathname-with-type pathname "fco"))
                 (source (pathname-with-type pathname "lisp")))
             (cond ((not (probe-file object)) (and (probe-file source) source))
                   ((and (probe-file source) (> (file-write-date source) (file-write-date object))) source)
                   (t object))))))

(defun missing-file-error (pathname action)
  (error 'file-does-not-exist :pathname pathname :format-control "Cannot ~A ~A: there is no such file."
                              :format-arguments (list action (source-file-name pathname))))

(defun load (filespec &key (verbose *load-verbose*) (print *load-print*) (if-does-not-exist t)
                        (external-format :default))
  "Evaluate the forms of FILESPEC, which is a source file, an object or a stream. Return true if it exists."
  (if (and (streamp filespec) (open-stream-p filespec) (input-stream-p filespec))
      (let ((pathname (and (typep filespec 'file-stream) (merge-pathnames filespec))))
        (when verbose
          (format t "~&; loading ~A~%" filespec))
        (call-as-load pathname (and pathname (probe-file filespec))
                      (lambda () (load-stream filespec print external-format))))
      (let* ((given (pathname filespec))
             (pathname (find-loadable-file (merge-pathnames given))))
        (cond (pathname
               (let ((name (source-file-name (if (pathname-type given) given pathname)))
                     (octets (read-program-file pathname)))
                 (when verbose
                   (format t "~&; loading ~A~%" name))
                 (load-file-octets octets pathname name :print print :external-format external-format)))
              (if-does-not-exist (missing-file-error given "load"))
              (t nil)))))
