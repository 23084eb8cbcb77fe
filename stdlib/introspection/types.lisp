;;;; The FUNCL package: expanding and checking type specifiers.

(in-package "FUNCL-INTERNALS")

(defun typexpand-1 (type &optional environment)
  "Expand TYPE once if DEFTYPE has defined it, or it is a standard abbreviation. The second value tells whether it is."
  (let* ((name (if (consp type) (first type) type))
         (expander (and (symbolp name) (%info name :deftype))))
    (cond (expander (values (funcall expander (if (consp type) type (list type)) environment) t))
          ((member name '(eql mod signed-byte unsigned-byte boolean))
           (let ((definition (derived-type-definition type)))
             (values (typecase definition
                       ((cons (eql integer) (cons t (cons cons)))
                        `(integer ,(second definition) ,(1- (caaddr definition))))
                       ((cons (eql integer)) (subseq definition 0 2))
                       (t definition))
                     t)))
          (t (values type nil)))))

(defun typexpand (type &optional environment)
  "Apply TYPEXPAND-1 to TYPE as long as that expands it. The second value tells whether it did."
  (multiple-value-bind (expansion expanded-p) (typexpand-1 type environment)
    (values (if expanded-p (typexpand expansion environment) type) expanded-p)))

(defun typexpand-all (type &optional environment)
  "Return TYPE with every type in it expanded."
  (let ((type (typexpand type environment)))
    (labels ((expand (part)
               (if (member part lambda-list-keywords) part (typexpand-all part environment)))
             (expand-parameters (parameters)
               (loop for key-p = nil then (or key-p (eq parameter '&key))
                     for parameter in parameters
                     collect (if (and key-p (consp parameter))
                                 (list (first parameter) (expand (second parameter)))
                                 (expand parameter)))))
      (case (and (consp type) (rest type) (first type))
        ((and or not cons values complex) (cons (first type) (mapcar #'expand (rest type))))
        ((array simple-array vector) (list* (first type) (expand (second type)) (cddr type)))
        (function (list* 'function (if (listp (second type)) (expand-parameters (second type)) (second type))
                         (mapcar #'expand (cddr type))))
        (t type)))))

(defun valid-type-specifier-p (type &optional environment)
  "Return true if TYPE is well formed, and all the types that it names are defined."
  (handler-case (let ((type (typexpand-all type environment)))
                  (and (not (eq type '*))
                       (%defined-type-p type environment)
                       (or (typep type '(cons (eql values)))
                           (progn (subtypep type nil environment) t))))
    (error () nil)))
