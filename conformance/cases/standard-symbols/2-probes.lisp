;;; The reader, a compiled quote, FIND-SYMBOL and INTERN give one symbol, and compiled code sees its cells.
(defun disagreements (entries agree-p)
  (loop for (name . datum) in entries
        unless (funcall agree-p name datum)
          collect name))

(format t "symbols: ~D~%doors: ~S~%functions: ~S ~S~%variables: ~S ~S~%"
        (length (quoted-symbols))
        (disagreements (quoted-symbols)
                       (lambda (name symbol)
                         (and (eq symbol (read-from-string name))
                              (eq symbol (read-from-string (concatenate 'string "cl:" name)))
                              (equal (list symbol :external) (multiple-value-list (find-symbol name "CL")))
                              (equal (list symbol :inherited) (multiple-value-list (intern name "CL-USER"))))))
        (> (length (function-cells)) 600)
        (disagreements (function-cells)
                       (lambda (name reader) (eq (funcall reader) (symbol-function (find-symbol name "CL")))))
        (> (length (value-cells)) 100)
        (disagreements (value-cells)
                       (lambda (name reader) (equal (funcall reader) (symbol-value (find-symbol name "CL"))))))
