;;;; Calls that the fuzzers found, cut down.

(defmacro outcome (form)
  `(format t "~A~%" (handler-case ,form
                      (type-error () "type error")
                      (error () "error"))))

(defun displaced-past-the-end (type)
  (let ((target (make-array 50 :element-type type :adjustable t)))
    (prog1 (make-array 40 :element-type type :displaced-to target)
      (adjust-array target 1))))

(defvar *zero* 0)

(outcome (progv '(*package*) (list *zero*) (prin1-to-string 'a)))
(outcome (merge-pathnames "a" "b" (float *zero*)))
(outcome (let ((array (displaced-past-the-end t))) (stringp (prin1-to-string array))))
(outcome (let ((array (displaced-past-the-end 'character))) (stringp (prin1-to-string array))))
;; A namestring stands for the pathname that it was made from.
(outcome (let ((pathname (parse-namestring "*\\.a"))) (pathname-type (namestring pathname))))
(outcome (let ((pathname (parse-namestring "\\~a*/"))) (first (pathname-directory (namestring pathname)))))
(outcome (reinitialize-instance (find-class 'cons) :name 'pair))
