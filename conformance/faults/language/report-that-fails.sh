# An unhandled error shows what it can of its text, whatever goes wrong in printing it.
cat > a.lisp <<'L'
(defstruct (fragile (:print-object (lambda (object stream) (error "~S" (list (type-of object) (streamp stream)))))))
(error "Cannot save ~A." (make-fragile))
L
funcl --script a.lisp 2>&1 | grep -o -m1 'Cannot save'
echo '(error "~A and ~A are missing." 1)' > b.lisp
funcl --script b.lisp 2>&1 | grep -o -m1 'are missing'
cat > c.lisp <<'L'
(setf *print-pretty* t *print-lines* 1)
(error "~@<One line,~:@_and another.~:>")
L
funcl --script c.lisp 2>&1 | grep -o -m1 'and another'
