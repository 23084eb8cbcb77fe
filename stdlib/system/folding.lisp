;;;; The compiler's calls of standard functions on constants.

(in-package "FUNCL-INTERNALS")

(defconstant +largest-folded-exponent+ 1024
  "A power or a shift beyond this could make a larger literal than the code that computes it.")

(defun %fold-call (form)
  "Return the number or character that FORM yields, or NIL if it signals or is better left until it runs. FORM is made
of numbers, characters, constants and calls of functions that have no effects."
  (labels ((value (form)
             (cond ((symbolp form) (symbol-value form))
                   ((atom form) form)
                   (t (let ((arguments (mapcar #'value (rest form))))
                        (when (and (member (first form) '(expt ash))
                                   (> (abs (second arguments)) +largest-folded-exponent+))
                          (return-from %fold-call nil))
                        ;; The C library computes these, and its last digit may differ between systems.
                        (when (and (eq (first form) 'expt) (notevery #'rationalp arguments))
                          (return-from %fold-call nil))
                        (let ((value (apply (first form) arguments)))
                          (if (typep value '(or rational character (and float (satisfies %float-finite-p))))
                              value
                              (return-from %fold-call nil))))))))
    (handler-case (value form)
      (error () nil))))
