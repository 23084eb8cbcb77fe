;;;; System construction (chapter 24): PROVIDE and REQUIRE.

(in-package "FUNCL-INTERNALS")

(defvar *modules* '() "The names of the modules that have been provided.")

(defvar *module-provider-functions* '()
  "Functions that REQUIRE calls in turn with a module's name, until one loads it and returns true.")

(defvar *modules-being-required* '())

(defun-exclusive provide (module-name)
  "Record that the module MODULE-NAME is loaded."
  (pushnew (copy-seq (%simple-string module-name)) *modules* :test #'string=)
  t)

(defun require (module-name &optional pathname-list)
  "Unless the module MODULE-NAME is loaded, load the files in PATHNAME-LIST or ask the module providers.
Return the names of the modules that this adds."
  (let ((name (%simple-string module-name))
        (before *modules*))
    (unless (member name *modules* :test #'string=)
      (when (member name *modules-being-required* :test #'string=)
        (error "The module ~A requires itself, by way of ~{~A~^, ~}."
               name (reverse *modules-being-required*)))
      (let ((*modules-being-required* (cons name *modules-being-required*)))
        (cond (pathname-list (mapc #'load (designated-list pathname-list)))
              ((some (lambda (provider) (funcall provider module-name)) *module-provider-functions*))
              (t (error "There is no module named ~A to require." name)))))
    (set-difference *modules* before :test #'string=)))
