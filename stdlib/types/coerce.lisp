;;;; Types (chapter 4): COERCE.

(in-package "FUNCL-INTERNALS")

(defun coercion-error (object type)
  (error 'simple-type-error :datum object :expected-type type
                            :format-control "COERCE: cannot convert ~S to ~S"
                            :format-arguments (list object type)))

(defun conversion-target (type environment)
  "Return the first of the types that COERCE can convert to which has all of TYPE, or NIL."
  (and (not (subtypep type nil environment))
       (find-if (lambda (target) (subtypep type target environment))
                '(sequence double-float single-float float character function
                  (complex double-float) (complex single-float) (complex float) complex))))

(defun real-in-format (real format)
  "Convert REAL to FORMAT, which is the name of a float type, or NIL for none."
  (case format
    (double-float (%to-double real))
    (single-float (%to-single real))
    (float (%default-float real))
    (t real)))

(defun number-as-complex (number format)
  (complex (real-in-format (realpart number) format) (real-in-format (if (realp number) 0 (imagpart number)) format)))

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
  (let ((target (case type ((float character function) type) (t (%type-answer #'conversion-target type)))))
    (flet ((checked (result)
             (if (and (eq type target) (not (eq result object))) result (checked-conversion result object type))))
      (case target
        ((nil) (coercion-error object type))
        (sequence (checked (if (typep object 'sequence) (%sequence-of-type object type) object)))
        ((double-float single-float float) (checked (if (realp object) (real-in-format object target) object)))
        (character (let ((string (if (typep object '(or string symbol)) (string object) "")))
                     (checked (if (= (length string) 1) (char string 0) object))))
        (function (checked (designated-function object type)))
        (t (unless (numberp object)
             (coercion-error object type))
           ;; A rational stays a rational, since a complex with an exact zero part does not exist.
           (let ((result (number-as-complex object (and (consp target) (second target)))))
             (if (rationalp result) result (checked result))))))))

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
    ((character function float) (convert-by-subtype object type))
    (t (if (plain-sequence-type-p type)
           (%sequence-of-type object type)
           (convert-by-subtype object type)))))

(defun coerce (object result-type)
  "Return OBJECT if it is of RESULT-TYPE. Otherwise convert it to that kind of sequence, float, complex,
character or function."
  (case result-type
    (double-float (%to-double object))
    (single-float (%to-single object))
    (float (%default-float object))
    (t (if (test-type object result-type t)
           object
           (%convert object (%expand-type result-type))))))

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
              (t (cond ((typep type '(cons (eql complex) (cons (member single-float double-float) null)))
                        (let ((convert (if (eq (second type) 'double-float) '%to-double '%to-single)))
                          `(let ((,value ,object))
                             (%make-complex (,convert (realpart ,value))
                                            (,convert (if (complexp ,value) (%complex-imaginary ,value) 0))))))
                       ((plain-sequence-type-p type)
                        (unless-already `(the ,type (values (%sequence-of-type ,value ',type)))))
                       ((or (member type '(function character)) (subtypep type 'array environment))
                        (unless-already `(the ,type (values (%convert ,value ',type)))))
                       (t form)))))))
      form))
