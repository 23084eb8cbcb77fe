;;;; Characters (chapter 13): codes, classes, case and digits.
;;;;
;;;; A character is a Unicode code point. It has case only if Unicode maps it to one other character
;;;; that maps back to it. ASCII is handled in line, and the rest by tables.

(in-package "FUNCL-INTERNALS")

(defconstant char-code-limit #x110000 "The bound, not included, on character codes.")

(define-inline characterp (object)
  "Return true if OBJECT is a character."
  (typep object 'character))

(define-inline char-code (character)
  "Return the code point of CHARACTER."
  (%char-code (the character character)))

(define-inline char-int (character)
  "Return the integer that stands for CHARACTER, which is its code."
  (char-code character))

(define-inline code-char (code)
  "Return the character whose code point is CODE."
  (%code-char (the character-code code)))

(declaim (ftype (function (t) (values character &optional)) character))
(defun character (designator)
  "Return DESIGNATOR if it is a character, or else the only character of a string or of a symbol's name."
  (let ((name (if (symbolp designator) (symbol-name designator) designator)))
    (cond ((characterp name) name)
          ((and (typep name 'string) (= (length name) 1)) (char name 0))
          (t (%type-error designator '(satisfies %character-designator-p))))))

(defun %character-designator-p (object)
  (or (characterp object)
      (and (typep object '(or string symbol)) (= (length (string object)) 1))))

;;; Case

(define-inline char-upcase (character)
  "Return the upper-case counterpart of CHARACTER, or CHARACTER if it is not lower case."
  (let ((code (char-code character)))
    (%code-char (cond ((<= 97 code 122) (- code 32))
                      ((< code 128) code)
                      (t (%counterpart-code *upcase-table* code))))))

(define-inline char-downcase (character)
  "Return the lower-case counterpart of CHARACTER, or CHARACTER if it is not upper case."
  (let ((code (char-code character)))
    (%code-char (cond ((<= 65 code 90) (+ code 32))
                      ((< code 128) code)
                      (t (%counterpart-code *downcase-table* code))))))

(define-inline upper-case-p (character)
  "Return true if CHARACTER is upper case and has a lower-case counterpart."
  (let ((code (char-code character)))
    (if (< code 128) (<= 65 code 90) (/= (%counterpart-code *downcase-table* code) code))))

(define-inline lower-case-p (character)
  "Return true if CHARACTER is lower case and has an upper-case counterpart."
  (let ((code (char-code character)))
    (if (< code 128) (<= 97 code 122) (/= (%counterpart-code *upcase-table* code) code))))

(define-inline both-case-p (character)
  "Return true if CHARACTER has a counterpart in the other case."
  (let ((code (char-code character)))
    (if (< code 128)
        (<= 97 (logior code 32) 122)
        (/= (%counterpart-code *upcase-table* code) (%counterpart-code *downcase-table* code)))))

;;; Classes

(define-inline alpha-char-p (character)
  "Return true if CHARACTER is alphabetic."
  (let ((code (char-code character)))
    (if (< code 128) (<= 97 (logior code 32) 122) (%alphabetic-code-p code))))

(define-inline alphanumericp (character)
  "Return true if CHARACTER is alphabetic or a decimal digit."
  (or (<= 48 (char-code character) 57) (alpha-char-p character)))

(define-inline graphic-char-p (character)
  "Return true unless CHARACTER is a control character or a surrogate."
  (let ((code (char-code character)))
    (if (< code 160) (<= 32 code 126) (not (<= #xD800 code #xDFFF)))))

(defun standard-char-p (character)
  "Return true if CHARACTER is a newline or a graphic ASCII character."
  (let ((code (char-code character)))
    (or (<= 32 code 126) (= code 10))))

;;; Digits

(define-inline digit-char-p (character &optional (radix 10))
  "Return the weight of CHARACTER as a digit in RADIX, or NIL if it is not one."
  (declare (type radix radix))
  (let ((weight (%digit-weight character)))
    (and (< weight radix) weight)))

(define-inline digit-char (weight &optional (radix 10))
  "Return the upper-case digit worth WEIGHT in RADIX, or NIL if there is none."
  (declare (type (integer 0) weight) (type radix radix))
  (and (typep weight '(integer 0 35))
       (< weight radix)
       (%code-char (+ weight (if (< weight 10) 48 55)))))
