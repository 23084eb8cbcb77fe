;;;; (REQUIRE :ASDF) and (REQUIRE :UIOP). The first use compiles the installed asdf.lisp into the user's cache.

(in-package "FUNCL-INTERNALS")

(defun find-asdf-source ()
  (let* ((chosen (getenv "FUNCL_ASDF"))
         (home (%native-namestring (user-homedir-pathname)))
         (names (if (plusp (length chosen))
                    (list chosen)
                    (list (concatenate 'string home "common-lisp/asdf/build/asdf.lisp")
                          (concatenate 'string home ".local/share/common-lisp/source/asdf/build/asdf.lisp")
                          "/usr/local/share/common-lisp/source/asdf/build/asdf.lisp"
                          "/usr/share/common-lisp/source/cl-asdf/build/asdf.lisp"
                          "/usr/share/common-lisp/source/asdf/build/asdf.lisp"))))
    (or (find-if #'regular-file-exists-p (mapcar #'%parse-native-namestring names))
        (error "ASDF was not found at ~{~A~^, ~}. Install it (on Debian, the package cl-asdf), or download ~
                asdf.lisp from https://asdf.common-lisp.dev/ and set FUNCL_ASDF to its path."
               names))))

(defun cached-object (name source-hash)
  "Return the octets of the object NAME in the cache, unless it is missing, damaged or of another source."
  (let ((octets (read-cache-file name)))
    (and octets (eql (ignore-errors (%object-source-hash octets name)) source-hash) octets)))

(defun asdf-objects (pathname)
  "Return a list of the objects of UIOP and of ASDF, whose source is PATHNAME."
  (let* ((source (read-program-file pathname))
         (hash (%source-hash source))
         (names (loop for part in '("uiop" "asdf") collect (format nil "~A-~(~16,'0X~).fco" part hash)))
         (objects (loop for name in names collect (cached-object name hash))))
    (when (member nil objects)
      (setf objects (compile-asdf source (source-file-name pathname) hash))
      (handler-case (mapc #'write-cache-file names objects)
        (file-error (condition)
          (print-diagnostic nil "warning"
                            (format nil "~A ASDF is compiled at each use until XDG_CACHE_HOME names a folder ~
                                         that can be written."
                                    condition)))))
    objects))

(defun provide-asdf-module (name)
  (when (member name '("ASDF" "UIOP") :test #'string-equal)
    (let ((pathname (find-asdf-source)))
      (call-as-load pathname (truename pathname)
                    (lambda ()
                      (in-dialect (nil)
                        (destructuring-bind (uiop asdf) (asdf-objects pathname)
                          (unless (member "UIOP" *modules* :test #'string=)
                            (%load-object uiop "uiop.fco"))
                          (when (string-equal name "ASDF")
                            (%load-object asdf "asdf.fco")))))))))

(defun require-asdf-for-project ()
  (require :asdf)
  (funcall (find-symbol "SEARCH-WORKING-DIRECTORY" "ASDF/FOOTER")))

(defun load-named-system (name)
  "Do what the option --system of funcl asks for."
  (require-asdf-for-project)
  (let ((*standard-output* *error-output*))
    (funcall (find-symbol "LOAD-SYSTEM" "ASDF") name)))

(pushnew 'provide-asdf-module *module-provider-functions*)
