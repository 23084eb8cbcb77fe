;;;; (REQUIRE :ASDF). The installed asdf.lisp is loaded unmodified, form by form. Each of its definitions
;;;; that needs knowledge of the implementation is replaced right after the form that makes it.

(in-package "FUNCL-INTERNALS")

(defun find-asdf-source ()
  (let* ((chosen (%getenv "FUNCL_ASDF"))
         (home (or (%getenv "HOME") ""))
         (names (if (plusp (length chosen))
                    (list chosen)
                    (list (concatenate 'string home "/common-lisp/asdf/build/asdf.lisp")
                          (concatenate 'string home "/.local/share/common-lisp/source/asdf/build/asdf.lisp")
                          "/usr/local/share/common-lisp/source/asdf/build/asdf.lisp"
                          "/usr/share/common-lisp/source/cl-asdf/build/asdf.lisp"
                          "/usr/share/common-lisp/source/asdf/build/asdf.lisp"))))
    (or (find-if #'regular-file-exists-p (mapcar #'%parse-native-namestring names))
        (error "ASDF was not found at ~{~A~^, ~}. Install it (on Debian, the package cl-asdf), or download ~
                asdf.lisp from https://asdf.common-lisp.dev/ and set FUNCL_ASDF to its path."
               names))))

(defun asdf-overrides ()
  "Return an association list from the names of UIOP's functions and variables to their replacements."
  (list (cons "GETENV" (lambda (name) (%getenv (%simple-string name))))
        (cons "RAW-COMMAND-LINE-ARGUMENTS" (lambda () (list* "funcl" "--" (arguments))))
        (cons "GETCWD" (lambda () (truename (%parse-native-namestring "/proc/self/cwd/"))))
        (cons "HOSTNAME" #'machine-instance)
        (cons "IMPLEMENTATION-TYPE" (constantly :funcl))
        (cons "QUIT" (lambda (&optional (code 0) finish-output)
                       (declare (ignore finish-output))
                       (exit code)))
        (cons "RAW-PRINT-BACKTRACE" (lambda (&key (stream *debug-io*) count condition)
                                      (declare (ignore condition))
                                      (print-backtrace (%backtrace (or count +backtrace-length+)) stream)))
        (cons "*IMPLEMENTATION-TYPE*" :funcl)
        (cons "*UNSPECIFIC-PATHNAME-TYPE*" nil)))

(defun install-asdf-overrides (form overrides)
  "Replace those of the definitions in the top-level FORM that OVERRIDES names."
  (when (and (consp form) (symbolp (first form)) (string= (first form) "WITH-UPGRADABILITY"))
    (dolist (definition (cddr form))
      (when (typep definition '(cons (member defun defvar defparameter) (cons symbol)))
        (let* ((name (second definition))
               (override (assoc name overrides :test #'string=)))
          (cond ((null override))
                ((eq (first definition) 'defun) (setf (fdefinition name) (cdr override)))
                (t (setf (symbol-value name) (cdr override)))))))))

(defun load-asdf-forms (source)
  (let ((*source-text* source)
        (overrides (asdf-overrides)))
    (loop (multiple-value-bind (form form-p) (read-top-level-form source)
            (cond ((not form-p) (return))
                  ;; The one top-level ERROR refuses implementations that ASDF does not know.
                  ((typep form '(cons (eql error))))
                  (t (eval form)
                     (install-asdf-overrides form overrides)))))))

(defun load-asdf ()
  (let ((pathname (find-asdf-source)))
    (pushnew :asdf-unicode *features*)
    (call-as-load pathname (truename pathname)
                  (lambda ()
                    (setf *readtable* (copy-readtable nil))
                    (load-asdf-forms (octets-source-text (read-program-file pathname)
                                                         (source-file-name pathname) :utf-8))))
    ;; Otherwise ASDF would replace itself with a copy that lacks the overrides.
    (dolist (system '("asdf" "uiop"))
      (funcall (find-symbol "REGISTER-IMMUTABLE-SYSTEM" "ASDF") system))
    (setf *module-providers* (append *module-providers* (list (find-symbol "MODULE-PROVIDE-ASDF" "ASDF"))))
    (mapc #'provide '("UIOP" "uiop"))))

(defun provide-asdf-module (name)
  (when (member name '("ASDF" "UIOP") :test #'string-equal)
    (load-asdf)))

(pushnew 'provide-asdf-module *module-providers*)
