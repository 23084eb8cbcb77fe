;;;; A program carries the libraries of its project, so CFFI need not remember where the build had them.

(in-package #:cffi)

(defun forget-paths-of-carried-libraries ()
  (when funcl-internals::*preloader*
    (dolist (library (list-foreign-libraries))
      (with-slots (handle pathname spec options) library
        (when (assoc handle funcl-internals::*carried-libraries* :test #'equal)
          (setf pathname (funcl:parse-native-namestring handle)
                spec `((t ,handle))
                options (uiop:remove-plist-key :search-path options)))))))

(uiop:register-image-dump-hook 'forget-paths-of-carried-libraries)
