;;;; Strings (chapter 16): predicates, designators, construction and access.

(in-package "FUNCL-INTERNALS")

(define-inline stringp (object)
  "Return true if OBJECT is a string."
  (typep object 'string))

(define-inline simple-string-p (object)
  "Return true if OBJECT is a simple string."
  (typep object 'simple-string))

(declaim (ftype (function (t) (values string &optional)) string))
(defun string (x)
  "Return the string that X designates: itself, a symbol's name, or a string of one character."
  (typecase x
    (string x)
    (symbol (%symbol-name x))
    (character (let ((string (%make-vector +character-kind+ 1)))
                 (setf (%vector-ref string 0) x)
                 string))
    (t (%type-error x '(or string symbol character)))))

(define-inline %string-operand (designator)
  "Do what STRING does, with no call for a simple string or a symbol."
  (typecase designator
    (simple-string designator)
    (symbol (%truly-the simple-string (%symbol-name designator)))
    (string designator)
    (t (string designator))))

(declaim (ftype (function (t) (values (or character-string simple-base-string) &optional)) %simple-string))
(defun %simple-string (designator)
  "Return a simple string of characters or base characters with the contents that DESIGNATOR stands for."
  (let ((string (string designator)))
    (if (typep string '(or character-string simple-base-string))
        string
        (%with-array-data ((data string) (start 0) (end nil))
          (%copy-storage (%make-storage (max (%vector-kind data) +base-char-kind+) (- end start))
                         0 data start (- end start))))))

(declaim (ftype (function (t &rest t) (values simple-string &optional)) make-string))
(defun make-string (size &key (initial-element nil element-p) (element-type 'character))
  "Return a new simple string of SIZE characters of ELEMENT-TYPE."
  (declare (type index size))
  (let ((kind (%element-type-kind element-type)))
    (unless (<= +empty-kind+ kind +character-kind+)
      (error "MAKE-STRING: the element type ~S is not a subtype of CHARACTER." element-type))
    (if element-p
        (%make-filled-vector kind size initial-element)
        (%make-storage kind size))))

(define-source-transform make-string (&whole form size &rest options &environment environment)
  (let* ((kind (and (%only-keywords-p options '(:initial-element :element-type))
                    (%constant-element-kind (getf options :element-type ''character) environment)))
         (option (and kind (%plist-tail options :initial-element))))
    (if (or (eql kind +character-kind+) (eql kind +base-char-kind+))
        `(%truly-the (simple-array ,(%kind-element-type kind) (*))
                     ,(if option
                          `(%make-filled-vector ,kind ,size ,(second option))
                          `(%make-vector ,kind (the index ,size))))
        form)))

;;; Access

(define-inline %string-ref (data index)
  "Return the character at the valid INDEX of DATA, a simple string of any kind."
  (%dispatch-vector (data character-string simple-base-string)
    (%truly-the character (%vector-ref data (%truly-the index index)))))

(define-inline schar (string index)
  "Return the character at INDEX in the simple STRING."
  (let ((string (the simple-string string)))
    (%string-ref string (%check-index string index (%vector-length string)))))

(define-inline (setf schar) (character string index)
  (let* ((string (the simple-string string))
         (index (%check-index string index (%vector-length string))))
    (%dispatch-vector (string character-string simple-base-string)
      (setf (%vector-ref string index) character))))

(defun %char (string index)
  (%aref-1 (the string string) index))

(defun %set-char (string index character)
  (%set-aref-1 (the string string) index character))

(define-inline char (string index)
  "Return the character at INDEX in STRING, ignoring any fill pointer."
  (cond ((%known-typep string 'simple-string) (schar string index))
        ((typep string 'character-string) (%checked-ref string index))
        (t (%char string index))))

(define-inline (setf char) (character string index)
  (cond ((%known-typep string 'simple-string) (setf (schar string index) character))
        ((typep string 'character-string) (setf (%checked-ref string index) character))
        (t (%set-char string index character) character)))
