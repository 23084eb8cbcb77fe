;;;; What a name that is undefined may have been meant to be.

(in-package "FUNCL-INTERNALS")

(defun name-distance (symbol other)
  "Return how far apart two names are. The asterisks or plus signs around a name count for nothing."
  (flet ((core (symbol)
           (%simple-string (string-trim "*+" (symbol-name symbol)))))
    (%edit-distance (core symbol) (core other))))

(defconstant +most-near-name-searches+ 10
  "A search reads a whole package, so a compilation with more undefined names gets no advice on the rest.")

(defun near-name (symbol defined-p)
  "Return the symbol that satisfies DEFINED-P and is most like SYMBOL, or NIL if none is close. It is one that
is accessible where SYMBOL lives, or else one of the same name that some package exports."
  (when (and *compilation* (> (incf (compilation-near-name-searches *compilation*)) +most-near-name-searches+))
    (return-from near-name nil))
  (let ((best nil)
        (best-distance (max 1 (floor (length (symbol-name symbol)) 3))))
    (flet ((consider (other)
             (when (and (not (eq other symbol)) (funcall defined-p other))
               (let ((distance (name-distance symbol other)))
                 (when (and (< distance (length (symbol-name symbol)))
                            (or (< distance best-distance)
                                (and (= distance best-distance) (or (null best) (string< other best)))))
                   (setf best other
                         best-distance distance))))))
      (when (symbol-package symbol)
        (do-symbols (other (symbol-package symbol))
          (consider other)))
      (dolist (package (list-all-packages) best)
        (multiple-value-bind (other status) (find-symbol (symbol-name symbol) package)
          (when (and (eq status :external) (not (keywordp other)))
            (consider other)))))))

(defun near-name-notes (name)
  (and name (list (cons "help" (diagnostic-text "did you mean ~S?" (list name))))))
