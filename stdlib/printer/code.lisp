;;;; The pretty printer (chapter 22): the layouts of the standard dispatch table, for code and for data.
;;;;
;;;; Each layout prints any list readably, however malformed it is as code.

(in-package "FUNCL-INTERNALS")

(defun output-code-part (style object stream)
  "Print OBJECT, which plays the part STYLE in a form."
  (ecase style
    (:form (output-object object stream))
    (:data (output-separated-list object stream :fill))
    (:lambda-list (output-lambda-list object stream))
    (:binding (output-call object stream))
    (:clause (output-separated-list object stream :linear))
    (:definition (output-form-with-body object stream '(:lambda-list) :form))
    (:bindings (output-code-parts :binding object stream))
    (:definitions (output-code-parts :definition object stream))
    (:slots (output-code-parts :data object stream))))

(defun output-code-parts (style list stream)
  (do-list-block (stream list index)
    (when (plusp index)
      (output-separator :linear stream))
    (output-code-part style (next-element) stream)))

(defun output-lambda-list (list stream)
  (do-list-block (stream list index)
    (when (plusp index)
      (output-separator :fill stream))
    (let ((parameter (next-element)))
      (output-code-part (if (consp parameter) :binding :form) parameter stream))))

(defun align-after-operator (stream)
  "Separate an operator from its first argument, under which the next lines then start."
  (output-separator :miser stream)
  (pprint-indent :current 0 stream))

(defun output-call (form stream &optional (newline-kind :fill))
  "Print FORM with its arguments aligned, keeping each keyword on the line of its value."
  (let ((after-keyword-p nil))
    (do-list-block (stream form index)
      (cond ((= index 1) (align-after-operator stream))
            ((> index 1) (output-separator (if after-keyword-p :miser newline-kind) stream)))
      (let ((element (next-element)))
        (setf after-keyword-p (and (plusp index) (keywordp element) (not after-keyword-p)))
        (output-object element stream)))))

(defun output-form-with-body (form stream header-styles body-style)
  "Print FORM as an operator, arguments in HEADER-STYLES on its line, and an indented body in BODY-STYLE."
  (let ((header-length (length header-styles)))
    (do-list-block (stream form index)
      (cond ((zerop index) (output-object (next-element) stream))
            ((<= index header-length)
             (pprint-indent :block 3 stream)
             (output-separator (if (= index 1) :miser :fill) stream)
             (output-code-part (nth (1- index) header-styles) (next-element) stream))
            (t (pprint-indent :block 1 stream)
               (output-separator :linear stream)
               (output-code-part body-style (next-element) stream))))))

(defun form-arguments-while (predicate form)
  "Count the leading arguments of FORM that satisfy PREDICATE, up to a few, since FORM may be circular."
  (loop for tail = (cdr form) then (cdr tail)
        repeat 8
        while (and (consp tail) (funcall predicate (car tail)))
        count t))

;;; Layouts of particular operators

(defvar *pprint-quote-with-syntactic-sugar* t "False to have the pretty printer write QUOTE and FUNCTION out.")

(defun pprint-abbreviated-form (stream form)
  "Print (QUOTE x) as 'x and (FUNCTION x) as #'x."
  (let ((stream (%output-stream stream)))
    (cond ((and (typep form '(cons (member quote function) (cons t null)))
                *pprint-quote-with-syntactic-sugar*
                (not (print-level-reached-p))
                ;; The abbreviation has no place for a label on the tail.
                (not (and *print-circle* (shared-tail-p (cdr form)))))
           (%write-string (if (eq (first form) 'quote) "'" "#'") stream)
           (with-deeper-print-level (output-object (second form) stream)))
          (t (pprint-fill stream form)))))

(defun pprint-aligned-form (stream form)
  (output-call form stream :linear))

(defun pprint-assignment (stream form)
  (do-list-block (stream form index)
    (cond ((= index 1) (align-after-operator stream))
          ((> index 1) (output-separator (if (oddp index) :linear :fill) stream)))
    (output-object (next-element) stream)))

(defun pprint-cond (stream form)
  (do-list-block (stream form index)
    (cond ((= index 1) (align-after-operator stream))
          ((> index 1) (output-separator :linear stream)))
    (output-code-part (if (zerop index) :form :clause) (next-element) stream)))

(defun pprint-method-definition (stream form)
  (let ((count (if (typep form '(cons t cons))
                   (form-arguments-while (lambda (part) (not (listp part))) (cdr form))
                   0)))
    (output-form-with-body form stream `(,@(make-list (1+ count) :initial-element :form) :lambda-list) :form)))

(defun output-form-with-tags (form stream header-styles)
  "Print FORM, whose body is that of a TAGBODY, with the tags to the left of the statements."
  (let ((header-length (length header-styles)))
    (do-list-block (stream form index)
      (cond ((> index header-length)
             (pprint-indent :block (if (listp (upcoming-element)) 1 0) stream)
             (output-separator :linear stream))
            ((= index 1) (align-after-operator stream))
            ((> index 1) (output-separator :linear stream)))
      (output-code-part (if (<= 1 index header-length) (nth (1- index) header-styles) :form)
                        (next-element) stream))))

(defun loop-clause-word-p (object)
  (and (symbolp object)
       (member (symbol-name object)
               '("ALWAYS" "APPEND" "APPENDING" "AS" "COLLECT" "COLLECTING" "COUNT" "COUNTING" "DO" "DOING"
                 "ELSE" "FINALLY" "FOR" "IF" "INITIALLY" "MAXIMIZE" "MAXIMIZING" "MINIMIZE" "MINIMIZING"
                 "NCONC" "NCONCING" "NEVER" "REPEAT" "RETURN" "SUM" "SUMMING" "THEREIS" "UNLESS" "UNTIL"
                 "WHEN" "WHILE" "WITH")
               :test #'string=)))

(defun pprint-loop (stream form)
  (if (typep form '(cons t (cons symbol)))
      (do-list-block (stream form index)
        (cond ((= index 1) (align-after-operator stream))
              ((> index 1)
               (output-separator (if (loop-clause-word-p (upcoming-element)) :linear :fill) stream)))
        (output-object (next-element) stream))
      (pprint-aligned-form stream form)))

(defun body-macro-name-p (symbol)
  "True if SYMBOL names a macro that, going by its name, takes one argument and then a body."
  (and (%global-macro-p symbol)
       (some (lambda (prefix) (eql (mismatch prefix (symbol-name symbol)) (length prefix)))
             '("WITH-" "DO-" "DEF"))))

(defun pprint-any-list (stream list)
  "Print LIST as a call if it starts with the name of an operator, and else as data."
  (let ((operator (and (consp list) (car list))))
    (cond ((not (and (symbolp operator) (fboundp operator))) (pprint-fill stream list))
          ((body-macro-name-p operator) (output-form-with-body list stream '(:form) :form))
          (t (output-call list stream)))))

;;; The standard table

(defun set-standard-layout (function operators)
  (dolist (operator operators)
    (store-pprint-entry `(cons (eql ,operator)) function nil *standard-pprint-dispatch*)))

(defun set-body-layout (header-styles body-style operators)
  (set-standard-layout (lambda (stream form) (output-form-with-body form stream header-styles body-style))
                       operators))

(defun set-tagbody-layout (header-styles operators)
  (set-standard-layout (lambda (stream form) (output-form-with-tags form stream header-styles)) operators))

(store-pprint-entry 'cons 'pprint-any-list nil *standard-pprint-dispatch*)

(set-standard-layout 'pprint-abbreviated-form '(quote function))
(set-standard-layout 'pprint-aligned-form '(if and or declare declaim))
(set-standard-layout 'pprint-assignment '(setq psetq setf psetf))
(set-standard-layout 'pprint-cond '(cond))
(set-standard-layout 'pprint-method-definition '(defmethod))
(set-standard-layout 'pprint-loop '(loop))

(set-body-layout '() :form '(progn locally ignore-errors with-standard-io-syntax))
(set-body-layout '(:form) :form
                 '(block catch when unless prog1 multiple-value-prog1 multiple-value-call unwind-protect
                   return-from throw defvar defparameter defconstant define-symbol-macro))
(set-body-layout '(:form :form) :form '(prog2 progv))
(set-body-layout '(:data) :form
                 '(eval-when multiple-value-setq pprint-logical-block print-unreadable-object
                   with-compilation-unit with-hash-table-iterator with-input-from-string with-open-file
                   with-open-stream with-output-to-string with-package-iterator with-simple-restart))
(set-body-layout '(:data :form) :form '(multiple-value-bind with-slots with-accessors))
(set-body-layout '(:bindings) :form '(let let* symbol-macrolet handler-bind restart-bind))
(set-body-layout '(:definitions) :form '(flet labels macrolet))
(set-body-layout '(:lambda-list) :form '(lambda))
(set-body-layout '(:lambda-list :form) :form '(destructuring-bind))
(set-body-layout '(:form :lambda-list) :form
                 '(defun defmacro defgeneric deftype define-compiler-macro define-modify-macro
                   define-setf-expander defsetf))
(set-body-layout '(:form) :clause '(case ccase ecase typecase ctypecase etypecase))
(set-body-layout '(:form) :definition '(handler-case restart-case))
(set-body-layout '(:form) :data '(defstruct defpackage))
(set-body-layout '(:form :data :slots) :data '(defclass define-condition))

(set-tagbody-layout '() '(tagbody))
(set-tagbody-layout '(:bindings) '(prog prog*))
(set-tagbody-layout '(:bindings :clause) '(do do*))
(set-tagbody-layout '(:data) '(dolist dotimes do-symbols do-external-symbols do-all-symbols))
