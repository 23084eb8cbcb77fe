;;;; Symbols (chapter 10): making them, and their names, values and property lists.

(in-package "FUNCL-INTERNALS")

(declaim (ftype (function * (values symbol &optional)) make-symbol copy-symbol gensym gentemp))

(define-inline symbol-name (symbol)
  "Return the name of SYMBOL."
  (%truly-the name-string (%symbol-name (the symbol symbol))))

(define-inline symbol-package (symbol)
  "Return the home package of SYMBOL, or NIL."
  (%symbol-package (the symbol symbol)))

(defun make-symbol (name)
  "Return a new uninterned symbol called NAME."
  (%make-symbol (if (typep name 'name-string) name (%simple-string (the string name)))))

(defun copy-symbol (symbol &optional copy-properties)
  "Return a new uninterned symbol with the name of SYMBOL.
If COPY-PROPERTIES is true it gets the value, the function and a copy of the property list too."
  (let ((copy (%make-symbol (symbol-name symbol))))
    (when copy-properties
      (setf (%symbol-global-value copy) (%symbol-value symbol)
            (%symbol-plist copy) (copy-list (%symbol-plist symbol))
            (%info copy :macro) (%info symbol :macro))
      (%set-function copy (%symbol-function symbol)))
    copy))

(defvar *gensym-counter* 0
  "The number that ends the name of the next symbol that GENSYM makes.")

(defun gensym (&optional (hint "G"))
  "Return a new uninterned symbol. HINT is the prefix of its name, or the number to use as the suffix."
  (declare (type (or string unsigned-byte) hint))
  (%make-symbol (if (typep hint 'integer)
                    (%numbered-name "G" hint)
                    (let ((number *gensym-counter*))
                      (unless (typep number 'unsigned-byte)
                        (setq *gensym-counter* 0) ; The debugger needs GENSYM to work.
                        (%type-error number 'unsigned-byte))
                      (setq *gensym-counter* (+ number 1))
                      (%numbered-name hint number)))))

(defvar *gentemp-counter* 0)

(defun gentemp (&optional (prefix "T") (package *package*))
  "Intern and return a symbol that is new to PACKAGE. Its name is PREFIX followed by a number."
  (declare (string prefix))
  (do () (nil)
    (multiple-value-bind (symbol status) (intern (%numbered-name prefix (incf *gentemp-counter*)) package)
      (unless status
        (return symbol)))))

;;; Values

(define-inline boundp (symbol)
  "Return true if the dynamic variable SYMBOL has a value."
  (not (eq (%symbol-value (the symbol symbol)) (%unbound))))

(define-inline symbol-value (symbol)
  "Return the value of the dynamic variable SYMBOL."
  (let ((value (%symbol-value (the symbol symbol))))
    (if (eq value (%unbound))
        (%ask-for-variable-value symbol)
        value)))

(defun (setf symbol-value) (value symbol)
  (set symbol value))

(defun makunbound (symbol)
  "Take away the value of the dynamic variable SYMBOL."
  (set symbol (%unbound))
  symbol)

;;; Property lists

(define-inline symbol-plist (symbol)
  "Return the property list of SYMBOL."
  (%truly-the list (%symbol-plist (the symbol symbol))))

(defun (setf symbol-plist) (plist symbol)
  (declare (list plist) (symbol symbol))
  (setf (%symbol-plist symbol) plist)
  plist)

(define-inline get (symbol indicator &optional default)
  "Return the property INDICATOR of SYMBOL, or DEFAULT if it has none."
  (%do-plist (key value-cell (symbol-plist symbol) default)
    (when (eq key indicator)
      (return (%car value-cell)))))

(defun (setf get) (value symbol indicator &optional default)
  (declare (ignore default))
  (let* ((old (symbol-plist symbol))
         (new (%put-property old indicator value)))
    (unless (eq new old)
      (setf (%symbol-plist symbol) new))
    value))

(defun remprop (symbol indicator)
  "Remove the property INDICATOR of SYMBOL. Return true if it had one."
  (multiple-value-bind (plist found-p) (%remove-property (symbol-plist symbol) indicator)
    (setf (%symbol-plist symbol) plist)
    found-p))
