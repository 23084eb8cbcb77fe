;;;; The printer (chapter 22): choosing how an object prints, and the standard entry points.
;;;;
;;;; Programs may not define PRINT-OBJECT methods for the built-in classes, so only instances go through
;;;; that generic function.

(in-package "FUNCL-INTERNALS")

(defvar *print-pprint-dispatch* (copy-pprint-dispatch nil)
  "The table that chooses how each object is pretty printed.")

(defun output-function (function stream)
  (let ((name (%function-name function)))
    (print-unreadable-object (function stream :identity (or (consp name) (%closure-p function)))
      (%write-string "FUNCTION " stream)
      (output-label-object name stream))))

(defun output-package (package stream)
  (let ((name (package-name package)))
    (if (and name *print-readably*)
        (output-evaluated-form package `(find-package ,name) stream)
        (print-unreadable-object (package stream :type t :identity (null name))
          (if name
              (output-label-object name stream)
              (%write-string "(deleted)" stream))))))

(defun output-label-object (object stream)
  "Print OBJECT, which names something within #<...>, in full and on one line."
  (let ((*print-escape* t) (*print-circle* nil) (*print-length* nil) (*print-level* nil) (*print-pretty* nil))
    (output-undispatched-object object stream)))

(defun output-built-in-object (object stream)
  (typecase object
    (symbol (output-symbol object stream))
    (integer (output-integer object stream))
    (cons (output-list object stream))
    (string (if (string-has-characters-p object) (output-string object stream) (output-array object stream)))
    (character (output-character object stream))
    (float (output-float object stream))
    (ratio (output-ratio object stream))
    (array (output-array object stream))
    (complex (output-complex object stream))
    (function (output-function object stream))
    (package (output-package object stream))
    (pathname (%print-pathname object stream))
    (hash-table (output-hash-table object stream))
    (random-state (output-random-state object stream))
    (built-in-stream (%print-stream object stream))
    (t (print-unreadable-object (object stream :type t :identity t)))))

(defun output-undispatched-object (object stream)
  (if (typep object '(or %instance %funcallable))
      (print-object object stream)
      (output-built-in-object object stream)))

(defun output-unlabelled-object (object stream)
  (let ((function (and *print-pretty* (not (template-syntax-p object))
                       (find-pprint-function object *print-pprint-dispatch*))))
    (cond ((null function) (output-undispatched-object object stream))
          ((find-pretty-stream stream) (funcall function stream object))
          (t (call-with-new-pretty-stream (lambda (stream) (funcall function stream object)) stream)))))

(defun output-labelled-object (object stream)
  (cond ((not (identity-shows-in-print-p object)) (output-unlabelled-object object stream))
        ((null *sharing-survey*)
         (call-detecting-sharing (lambda (stream) (output-labelled-object object stream)) stream))
        ((output-sharing-label object stream)
         (let ((*labelled-object* object))
           (output-unlabelled-object object stream)))))

(defun output-object (object stream)
  "Print OBJECT as the printer control variables direct."
  (cond (*print-circle* (output-labelled-object object stream))
        (*print-pretty* (output-unlabelled-object object stream))
        (t (output-undispatched-object object stream)))
  object)

(defun output-escaped (object stream)
  (let ((*print-escape* t))
    (output-object object stream)))

(defun output-unescaped (object stream)
  (cond ((or *print-pretty* *print-circle* (not (typep object '(or fixnum character-buffer simple-base-string))))
         (let ((*print-escape* nil) (*print-readably* nil))
           (output-object object stream)))
        ((integerp object) (output-integer object stream))
        (t (%write-string object stream)))
  object)

(defmacro printed-string (printer object)
  "Return what the function PRINTER writes for the variable OBJECT."
  `(if (and (typep ,object '(signed-byte 62)) (not *print-pretty*) (not *print-radix*))
       (fixnum-string ,object *print-base*)
       (with-output-collected (stream)
         (,printer ,object stream))))

(defparameter *writer-options*
  '((:array *print-array*) (:base *print-base*) (:case *print-case*) (:circle *print-circle*) (:escape *print-escape*)
    (:gensym *print-gensym*) (:length *print-length*) (:level *print-level*) (:lines *print-lines*)
    (:miser-width *print-miser-width*) (:pprint-dispatch *print-pprint-dispatch*) (:pretty *print-pretty*)
    (:radix *print-radix*) (:readably *print-readably*) (:right-margin *print-right-margin*))
  "The keywords of WRITE, each with the variable that it binds.")

(defmacro define-writer (name (&rest parameters) documentation form)
  "Define a function with PARAMETERS and then the keyword parameters that bind the printer's variables."
  `(defun ,name (,@parameters ,@(mapcar (lambda (pair) `(,pair ,(second pair))) *writer-options*))
     ,documentation
     ,form))

(define-writer write (object &key stream)
  "Print OBJECT to STREAM and return it. Each other keyword binds the printer variable of its name."
  (write-object object stream))

(define-writer write-to-string (object &key)
  "Return what WRITE would print for OBJECT."
  (object-string object))

(defun prin1 (object &optional output-stream)
  "Print OBJECT with escapes, for the reader, and return it."
  (output-escaped object (%output-stream output-stream)))

(defun princ (object &optional output-stream)
  "Print OBJECT without escapes, for people, and return it."
  (output-unescaped object (%output-stream output-stream)))

(defun print (object &optional output-stream)
  "Print a newline, OBJECT with escapes, and a space. Return OBJECT."
  (let ((stream (%output-stream output-stream)))
    (%write-char #\Newline stream)
    (output-escaped object stream)
    (%write-char #\Space stream)
    object))

(defun pprint (object &optional output-stream)
  "Print a newline, and then OBJECT with escapes through the pretty printer. Return no values."
  (let ((stream (%output-stream output-stream))
        (*print-pretty* t))
    (%write-char #\Newline stream)
    (output-escaped object stream)
    (values)))

(defun prin1-to-string (object)
  "Return what PRIN1 would print for OBJECT."
  (printed-string output-escaped object))

(defun princ-to-string (object)
  "Return what PRINC would print for OBJECT."
  (printed-string output-unescaped object))

;;; A call with constant keywords binds only the variables that it names.

(defun writer-form (form function object options)
  "Return a form that calls FUNCTION on OBJECT, and on the stream of OPTIONS if it takes one, with their bindings."
  (let ((keys (loop for key in options by #'cddr collect key))
        (values (loop for nil in options by #'cddr collect (gensym "OPTION")))
        (streams (and (eq function 'write-object) '(:stream))))
    (if (and (evenp (length options))
             (subsetp keys (append streams (mapcar #'first *writer-options*)))
             (= (length keys) (length (remove-duplicates keys))))
        (with-gensyms (printed)
          `(let ((,printed ,object) ,@(loop for value in values for (nil form) on options by #'cddr
                                            collect (list value form)))
             (let ,(loop for key in keys for value in values
                         unless (eq key :stream) collect (list (second (assoc key *writer-options*)) value))
               (,function ,printed ,@(and streams (list (getf (mapcan #'list keys values) :stream)))))))
        form)))

(defun write-object (object stream)
  (output-object object (%output-stream stream)))

(defun object-string (object)
  (printed-string output-object object))

(define-source-transform write (&whole form object &rest options)
  (writer-form form 'write-object object options))

(define-source-transform write-to-string (&whole form object &rest options)
  (writer-form form 'object-string object options))
