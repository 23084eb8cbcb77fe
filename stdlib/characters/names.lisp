;;;; Characters (chapter 13): names.
;;;; A character also answers to its name in Unicode, and to U+ and its code in hexadecimal.

(in-package "FUNCL-INTERNALS")

(defvar *character-names*
  '((32 "Space" "Sp") (10 "Newline" "Linefeed" "Lf" "Nl") (9 "Tab" "Ht") (13 "Return" "Cr")
    (12 "Page" "Formfeed" "Ff") (8 "Backspace" "Bs") (127 "Rubout" "Delete" "Del")
    (0 "Nul" "Null") (1 "Soh") (2 "Stx") (3 "Etx") (4 "Eot") (5 "Enq") (6 "Ack") (7 "Bel" "Bell")
    (11 "Vt") (14 "So") (15 "Si") (16 "Dle") (17 "Dc1") (18 "Dc2") (19 "Dc3") (20 "Dc4") (21 "Nak") (22 "Syn")
    (23 "Etb") (24 "Can") (25 "Em") (26 "Sub") (27 "Esc" "Escape" "Altmode") (28 "Fs") (29 "Gs") (30 "Rs") (31 "Us")
    (#x85 "Next-Line")
    (#xA0 "No-Break_Space") (#xAD "Soft_Hyphen") (#x200B "Zero_Width_Space") (#x2028 "Line_Separator")
    (#x2029 "Paragraph_Separator") (#x3000 "Ideographic_Space") (#xFEFF "Zero_Width_No-Break_Space")
    (#xFFFD "Replacement_Character"))
  "Rows of a code, the name that CHAR-NAME gives it, and other names that NAME-CHAR accepts.
The standard's come first, being the most used.")

(defun char-name (character)
  "Return the name of CHARACTER, or NIL if it has none. Every character that is not graphic has one."
  (let* ((code (char-code character))
         (row (assoc code *character-names*)))
    (cond (row (cadr row))
          ((graphic-char-p character) nil)
          (t (let ((digits (%integer-to-string code 16)))
               (concatenate 'string (subseq "U+000" 0 (- 6 (length digits))) digits))))))

(defun %code-point-name-char (name)
  "Return the character that NAME denotes if it is U, perhaps a plus sign, and hexadecimal digits."
  (let ((start (if (and (> (length name) 1) (char= (char name 1) #\+)) 2 1)))
    (when (and (> (length name) start)
               (char-equal (char name 0) #\U)
               (not (position-if-not (lambda (digit) (digit-char-p digit 16)) name :start start)))
      (let ((code (parse-integer name :start start :radix 16)))
        (and (< code char-code-limit) (code-char code))))))

(defun unicode-name-char (name)
  (%unicode-named-char (coerce name 'simple-string)))

(defun name-char (name)
  "Return the character that the string designator NAME names, in either case, or NIL if there is none."
  (let* ((name (string name))
         (length (length name)))
    (dolist (row *character-names* (or (%code-point-name-char name) (unicode-name-char name)))
      (dolist (candidate (cdr row))
        (when (and (= (length (the simple-string candidate)) length) (string-equal candidate name))
          (return-from name-char (code-char (car row))))))))
