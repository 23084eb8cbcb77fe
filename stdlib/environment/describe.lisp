;;;; The environment (chapter 25): DESCRIBE and INSPECT, which both show an object as labelled parts.

(in-package "FUNCL-INTERNALS")

(defconstant +described-element-limit+ 50
  "How many elements of a collection are shown.")

(defun labelled-parts (&rest labels-and-values)
  (loop for (label value) on labels-and-values by #'cddr
        collect (list label value)))

(defun present-parts (&rest labels-and-values)
  (remove nil (apply #'labelled-parts labels-and-values) :key #'second))

(defstruct (described-text (:constructor described-text (string)) (:copier nil) (:predicate nil))
  "The value of a part that is shown as it is."
  (string "" :type string :read-only t))

(defmethod print-object ((text described-text) stream)
  (write-string (described-text-string text) stream))

(defun source-text-part (object)
  (let ((location (source-location object)))
    (and location (described-text (location-text location)))))

(defun without-package-prefixes (tree)
  (typecase tree
    (cons (cons (without-package-prefixes (car tree)) (without-package-prefixes (cdr tree))))
    ((and symbol (not (or null keyword))) (make-symbol (symbol-name tree)))
    (t tree)))

(defun operator-parts (designator)
  "Return the parameters of a function or of what its name names, and the type that is known of it."
  (let ((name (if (functionp designator) (%function-name designator) designator)))
    (append (labelled-parts "Lambda list"
                            (described-text (let ((*print-pretty* nil) (*print-gensym* nil))
                                              (format nil "~:S"
                                                      (without-package-prefixes (function-lambda-list designator))))))
            (present-parts "Function type" (and (%function-name-p name) (%info (%function-record name) :ftype))
                           "Declared types" (let ((types (and (functionp designator) (carried-types designator))))
                                              (and types (described-text (let ((*print-gensym* nil))
                                                                           (prin1-to-string
                                                                            (without-package-prefixes types))))))))))

(defun definition-parts (symbol)
  (loop for (description location) in (find-definitions symbol)
        when location
          collect (list (let ((*print-pretty* nil)) (format nil "Source of ~S" description))
                        (described-text (location-text location)))))

(defun symbol-parts (symbol)
  (append (labelled-parts "Name" (symbol-name symbol) "Package" (symbol-package symbol))
          (and (boundp symbol)
               (labelled-parts (if (constantp symbol) "Constant value" "Value") (symbol-value symbol)))
          (present-parts "Declared type" (%info symbol :type)
                         "Variable documentation" (documentation symbol 'variable)
                         (if (macro-function symbol) "Macro" "Function") (global-operator symbol)
                         "Special operator" (special-operator-p symbol))
          (and (fboundp symbol) (operator-parts (or (untraced-operator symbol) symbol)))
          (present-parts "Function documentation" (documentation symbol 'function)
                         "Class" (find-class symbol nil)
                         "Type documentation" (documentation symbol 'type)
                         "Property list" (symbol-plist symbol))
          (definition-parts symbol)))

(defun slot-parts (object)
  (loop for slot in (class-slots (class-of object))
        for name = (slot-definition-name slot)
        collect (cons (symbol-name name) (and (slot-boundp object name) (list (slot-value object name))))))

(defun array-parts (array)
  (append (labelled-parts "Element type" (array-element-type array) "Dimensions" (array-dimensions array))
          (present-parts "Fill pointer" (and (array-has-fill-pointer-p array) (fill-pointer array))
                         "Displaced to" (array-displacement array))
          (and (array-element-type array)
               (not (stringp array))
               (loop for index below (min (array-total-size array) +described-element-limit+)
                     collect (list (format nil "Element ~D" index) (row-major-aref array index))))))

(defun hash-table-parts (table)
  (append (labelled-parts "Test" (hash-table-test table) "Count" (hash-table-count table))
          (loop for key being the hash-keys of table using (hash-value value)
                repeat +described-element-limit+
                collect (list (format nil "Key ~S" key) value))))

(defun object-parts (object)
  "Return a list (label value) for each part of OBJECT, or (label) for one that is unbound."
  (typecase object
    (symbol (symbol-parts object))
    (cons (labelled-parts "Car" (car object) "Cdr" (cdr object)))
    (character (append (labelled-parts "Code" (char-code object)) (present-parts "Name" (char-name object))))
    (ratio (labelled-parts "Numerator" (numerator object) "Denominator" (denominator object)))
    (complex (labelled-parts "Real part" (realpart object) "Imaginary part" (imagpart object)))
    (array (array-parts object))
    (hash-table (hash-table-parts object))
    (package (present-parts "Name" (package-name object) "Nicknames" (%package-nicknames object)
                            "Uses" (%package-use-list object) "Used by" (%package-used-by-list object)
                            "Documentation" (documentation object t)))
    (pathname (labelled-parts "Host" (pathname-host object) "Directory" (pathname-directory object)
                              "Name" (pathname-name object) "Type" (pathname-type object)
                              "Version" (pathname-version object)))
    (class (present-parts "Name" (class-name object) "Documentation" (documentation object t)
                          "Direct superclasses" (class-direct-superclasses object)
                          "Direct subclasses" (class-direct-subclasses object)
                          "Direct slots" (class-direct-slots object)
                          "Source" (source-text-part object)))
    (standard-generic-function
     (present-parts "Name" (generic-function-name object) "Documentation" (documentation object t)
                    "Lambda list" (%generic-function-lambda-list object)
                    "Methods" (generic-function-methods object)
                    "Source" (source-text-part object)))
    ((or standard-object structure-object condition) (slot-parts object))
    (function (append (present-parts "Name" (%function-name object))
                      (operator-parts object)
                      (present-parts "Documentation" (documentation object t) "Source" (source-text-part object))))))

(defun print-parts (object parts numbered-p stream)
  (let ((*print-circle* t)
        (*print-readably* nil)
        (*print-length* (or *print-length* +described-element-limit+)))
    (format stream "~&~S is of class ~S.~%" object (class-name (class-of object)))
    (loop for (label . value) in parts
          for number from 0
          do (format stream "  ~@[~D. ~]~A: ~:[unbound~;~S~]~%" (and numbered-p number) label value (first value)))))

(defgeneric describe-object (object stream)
  (:documentation "Print a description of OBJECT to STREAM, for DESCRIBE."))

(defmethod describe-object (object stream)
  (print-parts object (let ((*print-circle* t) (*print-readably* nil)) (object-parts object)) nil stream))

(defun describe (object &optional stream)
  "Print a description of OBJECT to STREAM, and return no values."
  (describe-object object (case stream
                            ((nil) *standard-output*)
                            ((t) *terminal-io*)
                            (t (the stream stream))))
  (values))

(defun inspect (object)
  "Show OBJECT on *QUERY-IO*, and let the user walk through its parts. Return no values."
  (let ((path (list object)))
    (loop (let ((parts (let ((*print-circle* t) (*print-readably* nil)) (object-parts (first path)))))
            (print-parts (first path) parts t *query-io*)
            (format *query-io* "A part's number, u to go up, or q to quit: ")
            (finish-output *query-io*)
            (let* ((command (string-trim " " (read-line *query-io* nil "q")))
                   (number (parse-integer command :junk-allowed t))
                   (part (and number (< -1 number (length parts)) (nth number parts))))
              (cond ((string-equal command "q") (return (values)))
                    ((string-equal command "u") (setf path (or (rest path) path)))
                    ((rest part) (push (second part) path))
                    (t (format *query-io* "~&There is no such part.~%"))))))))
