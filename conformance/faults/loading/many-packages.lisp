;;; Among many packages, each name finds its own, also after renaming and deleting, and an object finds its symbols.
(defun name (prefix number) (format nil "~A-~D" prefix number))
(defvar *packages* (loop for number below 1000
                         collect (make-package (name "MODULE" number) :use '() :nicknames (list (name "M" number)))))
(loop for package in *packages* for number from 0
      do (case (mod number 3)
           (1 (rename-package package (name "M" number) (list (name "RENAMED" number))))
           (2 (delete-package package))))
(dolist (prefix '("MODULE" "M" "RENAMED"))
  (format t "~A: ~D right, ~D absent~%" prefix
          (loop for package in *packages* for number from 0 count (eq (find-package (name prefix number)) package))
          (loop for number below 1000 count (null (find-package (name prefix number))))))

(defun home-of-name () (package-name (symbol-package (intern "NAME" "M-3"))))
(format t "a constant name: ~A" (home-of-name))
(rename-package "M-3" "MODULE-3" '("OLD-3"))
(format t " ~A" (handler-case (home-of-name) (package-error () :absent)))
(make-package "M-3" :use '())
(format t " ~A" (home-of-name))
(let ((*package* (find-package "MODULE-6")))
  (#+funcl funcl:add-package-local-nickname #+sbcl sb-ext:add-package-local-nickname "M-3" "MODULE-9")
  (format t " ~A~%" (home-of-name)))

(defvar *names* '())
(defun note (&rest names) (setq *names* (append names *names*)))
(with-open-file (out "forms.lisp" :direction :output :if-exists :supersede)
  (dotimes (form 5000)
    (format out "(note 'module-999::s~D 'm-~D::name)~%" (mod form 50) (* 3 (mod form 300)))))
(load (compile-file "forms.lisp" :verbose nil :print nil))
(format t "~D names, ~D symbols~%" (length *names*) (length (remove-duplicates *names*)))
