;;;; The temporary files of cl-fad.

(in-package "CL-FAD")

(defvar *default-template* "TEMPORARY-FILES:TEMP-%"
  "The name of a temporary file, with a percent sign in place of its random part.")

(unless (ignore-errors (logical-pathname-translations "TEMPORARY-FILES"))
  (let ((directory (funcl:getenv "TMPDIR")))
    (setf (logical-pathname-translations "TEMPORARY-FILES")
          `(("*.*.*" ,(funcl:parse-native-namestring (if (plusp (length directory)) directory "/tmp")
                                                     :as-directory t))))))

(define-condition invalid-temporary-pathname-template (simple-error) ()
  (:documentation "A template has no percent sign."))

(define-condition cannot-create-temporary-file (simple-error) ()
  (:documentation "Every name that was tried is taken."))

(defun random-name ()
  (format nil "~36,8,'0R" (random (expt 36 8) (make-random-state t))))

(defun open-temporary (&rest options &key (template *default-template*) (generate-random-string #'random-name)
                                       (max-tries 10000) &allow-other-keys)
  "Create and open a file whose name is TEMPLATE, with a string from GENERATE-RANDOM-STRING for its percent sign.
OPEN gets the other OPTIONS."
  (let ((mark (or (position #\% template)
                  (error 'invalid-temporary-pathname-template :format-control "The template ~S has no %."
                                                              :format-arguments (list template)))))
    (flet ((try ()
             (let ((name (concatenate 'string (subseq template 0 mark) (funcall generate-random-string)
                                      (subseq template (1+ mark)))))
               (apply #'open (translate-logical-pathname (merge-pathnames name)) :if-exists nil :allow-other-keys t
                      (append options '(:direction :output))))))
      (or (loop repeat max-tries thereis (try))
          (error 'cannot-create-temporary-file :format-control "~D names like ~S are all taken."
                                               :format-arguments (list max-tries template))))))

(defmacro with-output-to-temporary-file ((stream &rest options) &body body)
  "Run BODY with STREAM open on a new temporary file, and return the file's name."
  `(with-open-stream (,stream (open-temporary ,@options))
     ,@body
     (pathname ,stream)))

(defun call-with-temporary-file (function &rest options &key keep &allow-other-keys)
  (let ((stream (apply #'open-temporary options)))
    (unwind-protect (funcall function stream)
      (close stream)
      (when (and (not keep) (probe-file stream))
        (delete-file stream)))))

(defmacro with-open-temporary-file ((stream &rest options) &body body)
  "Run BODY with STREAM open on a new temporary file. Then delete the file, unless the option :KEEP is true."
  `(call-with-temporary-file (lambda (,stream) (declare (ignorable ,stream)) ,@body) ,@options))
