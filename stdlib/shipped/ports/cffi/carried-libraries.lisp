;;;; A program carries the libraries of its project, so CFFI need not remember where the build had them.

(:at-end (defun list-foreign-libraries))

(defun forget-paths-of-carried-libraries ()
  (when funcl-internals::*preloader*
    (dolist (library (list-foreign-libraries))
      (with-slots (handle pathname spec options) library
        (when (assoc handle funcl-internals::*carried-libraries* :test #'equal)
          (setf pathname (funcl:parse-native-namestring handle)
                spec `((t ,handle))
                options (alexandria:remove-from-plist options :search-path)))))))

(pushnew 'forget-paths-of-carried-libraries funcl:*save-hooks*)
