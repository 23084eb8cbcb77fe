;;;; Without the compiler: searches of the keyword package, which find what is defined on a keyword.

(setf (get :colour 'default) "red")
(defgeneric price (item)
  (:method (item) (declare (ignore item)) 0)
  (:method ((item (eql :tea))) 3))
(defun never-called () :only-in-dead-code)

(defun main ()
  (dolist (name (mapcar #'string-upcase '("colour" "tea" "only-in-dead-code" "preserve" "never-seen-before")))
    (print (multiple-value-list (find-symbol name "KEYWORD")))
    (let ((keyword (intern name (find-package :keyword))))
      (print (list (get keyword 'default) (price keyword) (nth-value 1 (intern name '#:keyword)))))))
