# A function keeps its documentation in an executable that asks for it, and one that does not ask has none of the text.
cat > functions.lisp <<'F'
(defun adder (n) "Text of ADDER." (lambda (x) "Text of the closure." (+ x n)))
(defun local () (labels ((walk (x) "Text of WALK." (when (consp x) (walk (cdr x))))) #'walk))
F
echo "(defun main () (format t \"~A ~A~%\" (funcall (adder 1) 2) (funcall (local) '(1))))" > quiet.lisp
cat > asking.lisp <<'F'
(defun main ()
  (format t "~{~A~%~}" (list (documentation 'adder 'function) (documentation (adder 1) t) (documentation (local) t))))
F
for options in "" --preload; do
    funclc --exe functions.lisp quiet.lisp --entry cl-user::main -o quiet $options && ./quiet
    grep -c -a -P 'T\x00*e\x00*x\x00*t\x00* \x00*o\x00*f\x00* \x00*[AWt]' quiet
    funclc --exe functions.lisp asking.lisp --entry cl-user::main -o asking $options && ./asking
done
