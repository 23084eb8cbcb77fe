;; CLHS 2.4.8.15: a label may be used inside any object, and what prints readably with labels reads back.
(defstruct node
  (next nil :type (or null node)) (fixed nil :read-only t) (weight 0d0 :type double-float) (list '() :type list)
  (vector nil :type (or null simple-vector)) (pair nil :type (or null (cons node null))))
(defclass box () ((contents :initarg :contents :reader contents) (unbound)))

(defun table (test &rest entries)
  (let ((table (make-hash-table :test test)))
    (loop for (key value) on entries by #'cddr do (setf (gethash key table) value))
    table))

(defmacro check (text form)
  `(format t "~A~%" (handler-case (let ((x (read-from-string ,text))) (declare (ignorable x)) ,form)
                      (type-error () :type-error))))

(check "#1=#S(node :next #1# :fixed #1# :weight 2d0)" (list (eq x (node-next x)) (eq x (node-fixed x)) (node-weight x)))
(check "#1=(#S(node :list #1#))" (eq x (node-list (first x))))
(check "#1=#(#S(node :vector #1#))" (eq x (node-vector (aref x 0))))
(check "#1=#S(node :pair (#1#))" (eq x (first (node-pair x))))
(check "#1=#S(node :next #S(node :next #S(node :next #1#)))" (eq x (node-next (node-next (node-next x)))))
(check "(#1=#S(node :next #2=#S(node :next #1# :fixed #2#)) #2#)"
       (list (eq (node-next (first x)) (second x)) (eq (node-fixed (second x)) (second x))))
(check "#1=(#2=#S(node :next #2#) #1#)" (list (eq (node-next (first x)) (first x)) (eq x (second x))))
(check "#1=(#S(node :next #1#))" :accepted)
(check "#1=#S(node :weight #1#)" :accepted)
(check "#1=#3A(((#1# #2=#0A#2#)))" (list (eq x (aref x 0 0 0)) (eq (aref x 0 0 1) (aref (aref x 0 0 1)))))
(check "#1=#.(make-instance 'box :contents '(#1#))" (eq x (first (contents x))))
(check "#1=(#.(make-condition 'simple-error :format-arguments '#1#))"
       (eq x (simple-condition-format-arguments (first x))))
(check "#1=#.(table 'eq '#1# 1 2 '#1#)" (list (gethash x x) (eq x (gethash 2 x)) (hash-table-count x)))
(check "#1=#(#.(table 'equal '(#1#) 3))" (gethash (list x) (aref x 0)))
(check (let ((table (table 'equal "shared" (list 1))))
         (setf (gethash :self table) table)
         (write-to-string (list table (gethash "shared" table)) :readably t :circle t))
       (list (eq (gethash :self (first x)) (first x)) (eq (gethash "shared" (first x)) (second x))))
