;;;; The printer (chapter 22): objects that have no syntax of their own.

(in-package "FUNCL-INTERNALS")

(defun output-type-name (object stream)
  (let ((*print-circle* nil) (*print-length* nil) (*print-level* nil) (*print-pretty* nil))
    (output-object (type-of object) stream)))

(defun refuse-to-print (object stream)
  "Signal that OBJECT cannot be printed readably. A handler may supply another to print in its place."
  (output-object (restart-case (error 'print-not-readable :object object)
                   (use-value (substitute)
                     :report "Print another object in its place."
                     :interactive %read-evaluated-form
                     substitute))
                 stream)
  nil)

(defun output-unreadable-object (object stream type-p identity-p body)
  "Do the work of PRINT-UNREADABLE-OBJECT. BODY is a function of no arguments, or NIL for no forms."
  (when *print-readably*
    (return-from output-unreadable-object (refuse-to-print object stream)))
  (%write-string "#<" stream)
  (when type-p
    (output-type-name object stream)
    (%write-char #\Space stream))
  (when body
    (funcall body))
  (when identity-p
    (when (or body (not type-p))
      (%write-char #\Space stream))
    (%write-char #\{ stream)
    (output-digits (%address object) 16 stream)
    (%write-char #\} stream))
  (%write-char #\> stream)
  nil)

(defmacro print-unreadable-object ((object stream &rest options &key type identity) &body body)
  "Print OBJECT to STREAM as #<...>, holding its TYPE if asked, what BODY prints, and its IDENTITY if asked."
  (with-gensyms (object-value stream-value type-value identity-value)
    (let ((bindings `((,type-value ,type) (,identity-value ,identity))))
      `(let ((,object-value ,object)
             (,stream-value ,stream)
             ,@(if (eq (first options) :identity) (reverse bindings) bindings))
         (output-unreadable-object ,object-value (%output-stream ,stream-value) ,type-value ,identity-value
                                   ,(and body `(lambda () (progn ,@body))))))))

(defun output-evaluated-form (object form stream)
  "Print OBJECT as #. and a FORM that makes it, unless the output must be readable without #."
  (when (and *print-readably* (not *read-eval*))
    (return-from output-evaluated-form (refuse-to-print object stream)))
  (%write-string "#." stream)
  (let ((*print-escape* t) (*print-circle* nil) (*print-length* nil) (*print-level* nil) (*print-array* t))
    (output-object form stream)))
