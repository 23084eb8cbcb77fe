;;;; Recording where definitions are written, and where this process has met each source.
;;;;
;;;; An object knows its source only by a hash and a name. It ends with a table from the key of each definition to its
;;;; position, and starts with a call that lets the process note where the source may be.

(in-package "FUNCL-INTERNALS")

(defvar *origins* '()
  "A (hash . origin) for each source that this process has met, latest first. An origin is a pathname, an editor's
text, or a cons of the source's name and the pathname of an object that may lie beside it. A pathname has no hash if
a loader has only named it.")

(defvar *object-source* nil "The pathname of the source of the object that is being loaded, if its loader knows that.")

(defvar *compiling-library* nil "True while a file of the library is compiled, whose name is within the library.")

(defun add-origin (hash origin)
  (when origin
    (push (cons hash origin) *origins*)))

(defun note-source-files (pathnames)
  "Say where the sources are of objects that are kept elsewhere."
  (dolist (pathname pathnames)
    (add-origin nil pathname)))

(defun %note-origin (description)
  (destructuring-bind (hash name) (rest description)
    (add-origin hash (or *object-source* (and *load-truename* (cons name *load-truename*))))))

;;; Keys

(defun write-key-part (part stream)
  (typecase part
    (symbol (when (%symbol-package part)
              (write-string (package-name (%symbol-package part)) stream)
              (write-char #\: stream)
              (write-string (symbol-name part) stream)))
    (string (write-string part stream))
    (character (write-char part stream))
    (integer (write-string (%integer-to-string part 10) stream))
    (cons (loop repeat 20 for rest on part do (write-key-part (first rest) stream))))
  (write-char #\Space stream))

(defun definition-key (kind name)
  "Return a number for the definition of NAME as KIND. It keeps no symbol in a program."
  (%source-hash (coerce (with-output-to-string (stream) (write-key-part (list kind name) stream))
                        '(simple-array character (*)))))

(defun written-method-name (name description)
  "Return (name qualifiers specializers) for the DESCRIPTION of a method of NAME, which need not be well formed."
  (flet ((specializer (parameter)
           (let ((specializer (if (typep parameter '(cons t cons)) (second parameter) t)))
             (if (typep specializer '(cons (eql eql) (cons (cons (eql quote) cons))))
                 (list 'eql (second (second specializer)))
                 specializer))))
    (let ((tail (and (%proper-list-p description) (member-if #'listp description))))
      (list name (ldiff description tail)
            (and (%proper-list-p (first tail))
                 (loop for parameter in (first tail)
                       until (member parameter lambda-list-keywords)
                       collect (specializer parameter)))))))

;;; Noting

(dolist (row '((:function defun defmacro defgeneric define-modify-macro %defun %defmacro)
               (:variable defvar defparameter defconstant define-symbol-macro defglobal)
               (:type defclass defstruct define-condition deftype)
               (:setf defsetf define-setf-expander)
               (:method defmethod)
               (:compiler-macro define-compiler-macro)
               (:method-combination define-method-combination)
               (:package defpackage)))
  (dolist (operator (rest row))
    (setf (%info operator :definer) (first row))))

(defun source-definition-table (source)
  "A file that is being evaluated has its table in force from the start."
  (or (source-text-definitions source)
      (let ((table (setf (source-text-definitions source) (make-hash-table))))
        (unless (listp *unit-definitions*)
          (multiple-value-bind (name hash) (%recorded-source)
            (%add-definition-table (list :definitions hash name nil table))))
        table)))

(defun note-written-definition (kind name forms)
  (let ((span (forms-span forms)))
    (when (and span (eq (span-source span) *source-text*) (not (and (symbolp name) (null (%symbol-package name)))))
      (setf (gethash (definition-key kind name) (source-definition-table *source-text*)) (span-start span)))))

(defun %note-defining-form (form forms)
  "Note what FORM defines. FORMS are those around it, innermost first."
  (when (and (typep form '(cons symbol cons)) (%proper-list-p form))
    (destructuring-bind (operator name &rest more) form
      (let ((kind (%info operator :definer))
            (forms (cons form forms)))
        (case operator
          (defmethod (setf name (written-method-name name more)))
          (defstruct (setf name (if (consp name) (first name) name)))
          (defpackage (setf name (and (typep name '(or symbol string)) (string name))))
          ((%defun %defmacro) (setf name (and (typep name '(cons t cons)) (second name))))
          (defgeneric (dolist (option more)
                        (when (typep option '(cons (eql :method)))
                          (note-written-definition :method (written-method-name name (rest option))
                                                   (cons option forms))))))
        (note-written-definition kind name forms)))))

;;; The forms with which an object starts and ends

(defun origin-forms ()
  (multiple-value-bind (name hash) (%recorded-source)
    (when (and *describing-code* (not *compiling-library*))
      `((%note-origin '(:origin ,hash ,name))))))

(defun definition-table-forms ()
  (let ((table (shiftf (source-text-definitions *source-text*) nil)))
    (when (and table (or *describing-code* *compiling-library*))
      (multiple-value-bind (name hash) (%recorded-source)
        `((%add-definition-table
           '(:definitions ,hash ,@(if *compiling-library* (list (source-text-name *source-text*) t) (list name nil))
             ,(coerce (loop for (key . position) in (sort (hash-table-entries table) #'< :key #'car)
                            collect key collect position)
                      '(simple-array fixnum (*))))))))))
