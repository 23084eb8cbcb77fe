;;;; The port of ASDF/SESSION. ASDF compares the stamps of files to find what has changed since this image used them.
;;;; Here a stamp is no time: it counts the contents that the image has seen.

(defun compute-file-stamp (namestring)
  "Return a number that grows whenever the contents of a file change, or T if it is missing."
  (if namestring (contents-stamp (stamped-file-name namestring)) t))

(:at-end (in-package :asdf/session))

(defvar *file-versions* (make-hash-table :test 'equal :synchronized t) "From native names to a (digest . stamp).")

(defvar *latest-stamp* 0)

(defvar *output-stamp* nil "Within an action that makes files, the stamp that they share.")

(defun stamped-file-name (namestring)
  (with-pathname-defaults () (native-namestring (pathname namestring))))

(defun contents-stamp (name)
  (let ((digest (funcl-internals::file-digest name))
        (known (gethash name *file-versions*)))
    (cond ((null digest) t)
          ((equal digest (car known)) (cdr known))
          (t (cdr (setf (gethash name *file-versions*)
                        (cons digest (or (and (null known) *output-stamp*) (incf *latest-stamp*)))))))))

(defun call-renewing-stamps (files function)
  "Call FUNCTION, after which FILES count as new even if they have their old contents."
  (let ((*output-stamp* (incf *latest-stamp*)))
    (dolist (file files)
      (remhash (stamped-file-name (normalize-namestring file)) *file-versions*))
    (funcall function)))
