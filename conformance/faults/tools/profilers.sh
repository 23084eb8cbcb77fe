# The function that does the work heads each table, and a name that XML would misread stays text in the graph.
# needs: libxml2-utils
cat >work.lisp <<'END'
(defun |<spin>&| (count) (let ((sum 0)) (dotimes (index count sum) (setf sum (logxor (* 3 index) (ash sum -1))))))
(defun hoard (count) (let ((list '())) (dotimes (index count (length list)) (push index list))))
(loop with end = (+ (get-internal-run-time) (floor internal-time-units-per-second 2))
      while (< (get-internal-run-time) end)
      do (|<spin>&| 1000000))
(hoard 2000000)
END
first_row() { grep -o -m1 -E '<spin>&|HOARD'; }
funcl --profile time.svg --script work.lisp 2>&1 | first_row
funcl --profile-allocation bytes.svg --script work.lisp 2>&1 | first_row
xmllint --xpath 'string(/*)' time.svg | grep -o -m1 '<spin>&' | head -1
xmllint --xpath 'string(/*)' bytes.svg | grep -o -m1 HOARD | head -1
