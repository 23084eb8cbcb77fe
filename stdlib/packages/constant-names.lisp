;;;; Packages (chapter 11): calls that name their package by a constant find it only once.

(in-package "FUNCL-INTERNALS")

(defun remembering-package (form)
  "Return the call FORM, with its package remembered if that is its second argument and a constant name."
  (destructuring-bind (operator name &optional package) form
    (if (and (typep package '(or string keyword (cons (eql quote) (cons symbol null))))
             (not (%library-code-p)))
        `(,operator ,name (%remembered-package ,package (load-time-value (%make-package-memory))))
        form)))

(define-source-transform intern (&whole form name &optional package)
  (declare (ignore name package))
  (if (eq (first form) 'intern) (remembering-package form) form))

(define-source-transform find-symbol (&whole form name &optional package)
  (declare (ignore name package))
  (if (eq (first form) 'find-symbol) (remembering-package form) form))
