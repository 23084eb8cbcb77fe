;;;; The printer: backquoted forms, which the reader keeps as lists that start with a marker.

(in-package "FUNCL-INTERNALS")

(declaim (type fixnum *template-depth*))

(defvar *template-depth* 0 "How many more backquotes than commas surround what is being printed.")

(define-inline backquote-list-p (object)
  (typep object '(cons (eql %backquote) (cons t null))))

(defun comma-list-p (object)
  (and (typep object '(cons (member %comma %comma-at %comma-dot))) (%proper-list-p object)))

(define-inline template-syntax-p (object)
  "Return true if OBJECT prints with a backquote or a comma. A comma outside any backquote could not be read."
  (or (backquote-list-p object)
      (and (plusp *template-depth*) (comma-list-p object) (rest object) t)))

(defun template-prefix (marker operand)
  (ecase marker
    (%backquote "`")
    (%comma-at ",@")
    (%comma-dot ",.")
    (%comma (if (and (symbolp operand)
                     (plusp (length (symbol-name operand))) (find (char (symbol-name operand) 0) "@."))
                ", "
                ","))))

(defun output-template-syntax (form stream)
  "A comma with several forms, as ,,@ makes, is printed as so many commas."
  (loop with *template-depth* = (+ *template-depth* (if (eq (first form) '%backquote) 1 -1))
        for (operand . more) on (rest form)
        do (%write-string (template-prefix (first form) operand) stream)
           (output-object operand stream)
           (when more
             (%write-char #\Space stream))))
