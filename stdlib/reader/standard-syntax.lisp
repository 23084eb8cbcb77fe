;;;; The reader: the standard readtable (section 2.1.4), and WITH-STANDARD-IO-SYNTAX.

(in-package "FUNCL-INTERNALS")

(defun make-standard-readtable ()
  (let ((readtable (%make-readtable))
        (whitespace (mapcar #'code-char '(9 10 12 13 32))))
    (dolist (char whitespace)
      (set-char-syntax char readtable +whitespace+))
    (set-char-syntax #\\ readtable +single-escape+)
    (set-char-syntax #\| readtable +multiple-escape+)
    (loop for (char function) on (list #\( #'read-left-parenthesis #\) #'read-right-parenthesis
                                       #\' #'read-single-quote #\; #'read-semicolon
                                       #\" #'read-double-quote #\` #'read-backquote #\, #'read-comma)
            by #'cddr
          do (set-macro-character char function nil readtable))
    (make-dispatch-macro-character #\# t readtable)
    (loop for (char function) on (list #\\ #'read-sharpsign-backslash #\' #'read-sharpsign-quote
                                       #\( #'read-sharpsign-parenthesis #\* #'read-sharpsign-asterisk
                                       #\: #'read-sharpsign-colon #\. #'read-sharpsign-dot
                                       #\B #'read-sharpsign-b #\O #'read-sharpsign-o
                                       #\X #'read-sharpsign-x #\R #'read-sharpsign-r
                                       #\C #'read-sharpsign-c #\A #'read-sharpsign-a
                                       #\S #'read-sharpsign-s #\P #'read-sharpsign-p
                                       #\= #'read-sharpsign-equal #\# #'read-sharpsign-sharpsign
                                       #\+ #'read-sharpsign-plus #\- #'read-sharpsign-minus
                                       #\| #'read-sharpsign-bar)
            by #'cddr
          do (set-dispatch-macro-character #\# char function readtable))
    (dolist (char (list* #\< #\) (code-char 8) whitespace) readtable)
      (set-dispatch-macro-character #\# char #'read-sharpsign-invalid readtable))))

(defun number-macro-functions (readtable)
  "Move the functions of READTABLE to *STANDARD-MACRO-FUNCTIONS*, and return it."
  (declare (type readtable readtable))
  (let ((functions (make-array 0 :adjustable t :fill-pointer 0))
        (table (char-dispatch-table #\# readtable)))
    (flet ((entry (function)
             (and function (vector-push-extend function functions))))
      (maphash (lambda (char function) (setf (gethash char table) (entry function))) table)
      (map-into (%readtable-functions readtable) #'entry (%readtable-functions readtable)))
    (setf *standard-macro-functions* (copy-seq functions))
    readtable))

(setf *standard-readtable* (number-macro-functions (make-standard-readtable)))
(setf *readtable* (copy-readtable nil))

(defun %call-with-standard-io-syntax (function)
  (let ((*package* (global-package "COMMON-LISP-USER"))
        (*print-array* t)
        (*print-base* 10)
        (*print-case* :upcase)
        (*print-circle* nil)
        (*print-escape* t)
        (*print-gensym* t)
        (*print-length* nil)
        (*print-level* nil)
        (*print-lines* nil)
        (*print-miser-width* nil)
        (*print-pprint-dispatch* *standard-pprint-dispatch*)
        (*print-pretty* nil)
        (*print-radix* nil)
        (*print-readably* t)
        (*print-right-margin* nil)
        (*read-base* 10)
        (*read-default-float-format* 'single-float)
        (*read-eval* t)
        (*read-suppress* nil)
        (*readtable* *standard-readtable*))
    (funcall function)))

(defmacro with-standard-io-syntax (&body body)
  "Run BODY with every reader and printer variable bound to its standard value."
  `(%call-with-standard-io-syntax (lambda () (progn ,@body))))
