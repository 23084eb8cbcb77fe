;;;; Types (chapter 4): COERCE.

(in-package "FUNCL-INTERNALS")

(defun coercion-error (object type)
  (error 'simple-type-error :datum object :expected-type type
                            :format-control "COERCE: cannot convert ~S to ~S"
                            :format-arguments (list object type)))

(defun real-in-format (real type)
  "Convert REAL to the float format of TYPE. Return NIL if TYPE is not a float type."
  (cond ((subtypep type 'double-float) (%to-double real))
        ((subtypep type 'single-float) (%to-single real))
        ((subtypep type 'float) (if (floatp real) real (%to-single real)))))

(defun number-as-complex (number type)
  (let* ((part-type (loop for candidate in '(double-float single-float float)
                          when (subtypep type `(complex ,candidate)) return candidate))
         (real (realpart number))
         (imaginary (if (realp number) 0 (imagpart number))))
    (if part-type
        (complex (real-in-format real part-type) (real-in-format imaginary part-type))
        (complex real imaginary))))

(defun lambda-expression-function (expression)
  (%eval `(function ,expression)))

(defun designated-function (object type)
  (typecase object
    ((cons (eql lambda)) (lambda-expression-function object))
    (symbol (%coerce-to-function object))
    ((cons (eql setf) (cons symbol null)) (fdefinition object))
    (t (coercion-error object type))))

(defun checked-conversion (result object type)
  (if (%typep result type) result (coercion-error object type)))

(defun convert-by-subtype (object type)
  (flet ((checked (result) (checked-conversion result object type)))
    (cond ((subtypep type nil) (coercion-error object type))
          ((and (typep object 'sequence) (subtypep type 'sequence))
           (checked (%sequence-of-type object type)))
          ((and (numberp object) (subtypep type 'complex))
           ;; A rational stays a rational, since a complex with an exact zero part does not exist.
           (let ((result (number-as-complex object type)))
             (if (rationalp result) result (checked result))))
          ((realp object) (checked (or (real-in-format object type) object)))
          ((and (typep object '(or string symbol)) (subtypep type 'character))
           (let ((string (string object)))
             (checked (if (= (length string) 1) (char string 0) object))))
          ((subtypep type 'function) (checked (designated-function object type)))
          (t (coercion-error object type)))))

(defun plain-sequence-type-p (type)
  "True if the form of TYPE alone shows that it is a kind of list or vector."
  (or (member (if (consp type) (first type) type)
              '(list vector simple-vector string simple-string base-string simple-base-string
                bit-vector simple-bit-vector))
      (typep type '(cons (member array simple-array) (cons t (cons (or (eql 1) (cons t null)) null))))))

(defun %convert (object type)
  "Do what COERCE does with an OBJECT that is not of TYPE."
  (case (if (consp type) (first type) type)
    ((double-float long-float) (checked-conversion (%to-double object) object type))
    ((single-float short-float) (checked-conversion (%to-single object) object type))
    (t (if (plain-sequence-type-p type)
           (%sequence-of-type object type)
           (convert-by-subtype object type)))))

(defun coerce (object result-type)
  "Return OBJECT if it is of RESULT-TYPE. Otherwise convert it to that kind of sequence, float, complex,
character or function."
  (if (%typep object result-type)
      object
      (%convert object (%expand-type result-type))))

(define-source-transform coerce (&whole form object result-type &environment environment)
  (if (typep result-type '(or (eql t) (cons (eql quote) (cons t null))))
      (let ((type (%expand-type (if (consp result-type) (second result-type) t) environment)))
        (with-gensyms (value)
          (flet ((unless-already (conversion)
                   `(let ((,value ,object))
                      (if (typep ,value ',type) ,value ,conversion))))
            (case (if (consp type) (first type) type)
              ((t) `(values ,object))
              ((double-float long-float) `(the ,type (%to-double ,object)))
              ((single-float short-float) `(the ,type (%to-single ,object)))
              (float (unless-already `(the ,type (%to-single ,value))))
              (t (cond ((plain-sequence-type-p type)
                        (unless-already `(the ,type (values (%sequence-of-type ,value ',type)))))
                       ((or (member type '(function character)) (subtypep type 'array environment))
                        (unless-already `(the ,type (values (%convert ,value ',type)))))
                       (t form)))))))
      form))
