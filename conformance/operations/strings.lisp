;;;; Characters and strings.

(in-package "OPERATIONS")

(defloop char-predicates 110000 ((s (text 64)))
  (loop for c across s count (or (alpha-char-p c) (digit-char-p c) (upper-case-p c))))
(defloop string-equal 940000 ((a (text 30)) (b (string-upcase a))) (truth (string-equal a b)))
(defloop string= 4400000 ((a (text 30)) (b (text 30))) (truth (string= a (opaque b))))
(defloop string-upcase 2400000 ((s (text 30))) (size (string-upcase s)))
(defloop string-trim 1300000 ((s "   some text  ")) (size (string-trim '(#\Space #\Tab) s)))
(defloop string-concatenate 1000000 ((a (text 10)) (b (text 20))) (size (concatenate 'string a "-" b)))
(defloop string-push-extend 210000 ((s (growable "" 'character)))
  (setf (fill-pointer s) 0) (dotimes (k 40 (length s)) (vector-push-extend #\a s)))
(defloop parse-integer 3200000 ((s "  -1234567 ")) (parse-integer s))
