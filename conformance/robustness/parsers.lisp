;;;; Gives damaged text to the reader, FORMAT and the namestring parsers, and damaged forms to the compiler.

(in-package "ROBUSTNESS")

(defun random-text (pieces)
  "Return some of PIECES in a row, now and then with a character that none of them has."
  (with-output-to-string (out)
    (loop repeat (1+ (below 12))
          do (if (one-in 25)
                 (write-char (code-char (below (pick '(32 128 #x800 #x110000)))) out)
                 (write-string (pick pieces) out)))))

(defun expect (description outcome type)
  "Complain if OUTCOME is a condition that is not of TYPE."
  (unless (typep outcome `(or list ,type))
    (complain description "expected ~S, not ~S: ~A" type (type-of outcome) outcome)))

;;; The reader

(defparameter *syntax*
  #("(" "(" "(" ")" ")" ")" " " " " " " "." " . " "'" "`" "," ",@" ",." "\"" "\\" "|" ";" "
" ":" "::" "#" "#'" "#(" "#*" "#:" "#\\" "#|" "|#" "#+" "#-" "#1=" "#1#" "#2=" "#2#" "#A" "#0A" "#1A" "#2A" "#B" "#C"
    "#O" "#P" "#R" "#S" "#X" "#3" "#36" "#99999999999999999999" "#<" "0" "1" "7" "12" "-" "+" "/" "e" "d" "f" "e38"
    "d308" "e-46" "e99999999999" "d-99999999999" "4611686018427387904" "a" "nil" "or" "not" "cl" "keyword" "point" ":x"
    "Space" "U+" "u110000" "(1 2)" "\"a*\""))

(defun try-reader ()
  (let* ((text (random-text *syntax*))
         (base (if (one-in 8) (+ 2 (below 35)) 10))
         (suppress (one-in 10))
         (description (list 'read-from-string text :base base :suppress suppress)))
    (expect description
            (attempt description (lambda ()
                                   (let ((*read-base* base) (*read-suppress* suppress) (*read-eval* nil)
                                         (*package* (find-package "ROBUSTNESS")))
                                     (read-from-string text))))
            '(or reader-error end-of-file storage-condition))))

;;; FORMAT

(defun random-directive ()
  (format nil "~~~{~A~^,~}~A~A"
          (loop repeat (pick '(0 0 0 1 1 2 3 4 7))
                collect (pick #("" "" "0" "1" "2" "5" "-1" "-7" "40" "400" "v" "#" "'x" "'")))
          (pick #("" "" "" ":" "@" ":@" "::"))
          (if (one-in 30) (pick #("/list/" "/pprint-fill/" "/a:b/" "/")) (pick "ASWCDBOXRPFEG$%&|~TI_*?^;<>[]}()
"))))

(defun random-control (depth)
  (with-output-to-string (out)
    (loop repeat (below 4)
          do (case (below (if (plusp depth) 7 5))
               (0 (write-string (pick #("a" " " "b c")) out))
               ((1 2 3 4) (write-string (random-directive) out))
               (t (destructuring-bind (open close) (coerce (pick #("[]" "{}" "<>" "()")) 'list)
                    ;; Without a count, a valid iteration may have no end.
                    (format out "~~~A~A~C~A~@[~~;~A~]~~~A~C"
                            (if (char= open #\{) 5 (pick #("" "" "" "3" "#" "v" "20,2"))) (pick #("" "" ":" "@" ":@"))
                            open (random-control (1- depth)) (and (one-in 2) (random-control (1- depth)))
                            (pick #("" "" ":" ":@")) close)))))))

(defun try-format ()
  (let* ((control (random-control 2))
         (arguments (loop repeat (below 6)
                          collect (pick #(0 1 2 -3 12 4000 1/3 1.5 -1d-5 1d300 0.0 #c(1 2) #\a "text" "~A" nil t
                                          (1 2 3) ((1 2) (3 4)) (1 . 2) #(1)))))
         (compiled-p (one-in 20)))
    (attempt (list* (if compiled-p 'formatter 'format) control arguments)
             (lambda ()
               (let ((*print-pretty* (one-in 2)))
                 (apply #'format nil (if compiled-p (eval `(formatter ,control)) control) arguments))))))

;;; Namestrings

(defparameter *namestring-syntax*
  #("/" "/" "." "." ".." "*" "**" "?" "[" "]" "\\" "~" ";" ";" ":" "HERE:" "HERE:" "a" "B" "-" " " "1" "0" "newest" "é"))

(defun try-namestring ()
  "A namestring that parses gives one that parses to the same pathname. Nothing here touches a file."
  (let* ((text (random-text *namestring-syntax*))
         (other (random-text *namestring-syntax*))
         (description (list 'parse-namestring text))
         (outcome (attempt description (lambda () (parse-namestring text)))))
    (expect description outcome 'parse-error)
    (when (consp outcome)
      (let* ((pathname (first outcome))
             (again (attempt description (lambda () (parse-namestring (namestring pathname))))))
        ;; As in other Lisps, no namestring tells a file named like a logical host, or a folder named "..".
        (unless (or (and (consp again) (equal (first again) pathname))
                    (and (find #\\ text) (or (find #\: text) (search ".." (remove #\\ text)))))
          (complain description "its namestring gives ~A" again))
        (dolist (function '(merge-pathnames enough-namestring pathname-match-p))
          (attempt (list function text other) (lambda () (funcall function pathname other))))
        (attempt (list 'translate-pathname text other) (lambda () (translate-pathname pathname pathname other)))
        (attempt (list 'translate-logical-pathname text) (lambda () (translate-logical-pathname pathname)))))))

;;; Forms

(defparameter *sample-forms*
  (let ((*package* (make-package "SAMPLES" :use '("COMMON-LISP"))))
    (loop for file in (sort (directory (merge-pathnames "../bench/*.lisp" *load-truename*)) #'string< :key #'namestring)
          nconc (with-open-file (in file)
                  (loop for form = (read in nil) while form collect form))))
  "The top-level forms of the benchmarks, which between them use most of the language.")

(defparameter *operators*
  (sort (loop for symbol being the external-symbols of "COMMON-LISP"
              when (or (macro-function symbol) (special-operator-p symbol) (member symbol lambda-list-keywords))
                collect symbol)
        #'string<))

(defun conses (tree)
  (and (consp tree) (cons tree (nconc (conses (car tree)) (conses (cdr tree))))))

(defun damaged-form ()
  (let ((form (copy-tree (pick *sample-forms*))))
    (loop repeat (1+ (below 3))
          do (let ((cell (pick (conses form))))
               (case (below 7)
                 (0 (setf (car cell) (specimen-object (pick *specimens*))))
                 (1 (setf (car cell) (pick *operators*)))
                 (2 (setf (car cell) (copy-tree (car (pick (conses form))))))
                 (3 (setf (cdr cell) (pick '(nil nil 1 a))))
                 (4 (when (consp (cdr cell)) (pop (cdr cell))))
                 (5 (push (copy-tree (car (pick (conses form)))) (cdr cell)))
                 (6 (setf (car cell) (list (pick *operators*) (car cell)))))))
    form))

(defun try-compiler ()
  "The compiler reports a malformed form, and still returns a function."
  (let* ((form (damaged-form))
         (description (list 'compile (write-to-string form :pretty nil :circle t))))
    (expect description (attempt description (lambda () (compile nil `(lambda () ,form))))
            ;; That form runs the user's code at once.
            (and (find-if (lambda (cell) (eq (car cell) 'load-time-value)) (conses form)) 'error))))

(defun add-parser (name function cost)
  (add-subject "parser" name (lambda (trials)
                               (loop repeat (ceiling trials cost) do (funcall function)))))

(add-parser "reader" #'try-reader 1)
(add-parser "format" #'try-format 1)
(add-parser "namestrings" #'try-namestring 4)
(add-parser "compiler" #'try-compiler 50)
