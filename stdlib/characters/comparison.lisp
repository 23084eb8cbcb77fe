;;;; Characters (chapter 13): comparison, by code or by the code of the upper-case counterpart.

(in-package "FUNCL-INTERNALS")

(define-inline %folded-char-code (character)
  (%char-code (char-upcase character)))

(defun %character-comparison-form (comparison key characters)
  "Return a form that applies the numeric COMPARISON to the KEY of each of the forms CHARACTERS."
  `(,comparison ,@(mapcar (lambda (character) `(,key ,character)) characters)))

(defmacro define-character-comparison (name comparison key documentation)
  `(progn
     (defun ,name (first &optional (second nil second-p) &rest more)
       ,documentation
       (cond (more (apply #',comparison (,key first) (,key second) (mapcar #',key more)))
             (second-p (,comparison (,key first) (,key second)))
             (t (,key first) t)))
     (define-source-transform ,name (first &rest more)
       (%character-comparison-form ',comparison ',key (cons first more)))))

(define-character-comparison char= = char-code
  "Return true if all the characters are the same.")
(define-character-comparison char/= /= char-code
  "Return true if no two of the characters are the same.")
(define-character-comparison char< < char-code
  "Return true if each character comes before the next.")
(define-character-comparison char> > char-code
  "Return true if each character comes after the next.")
(define-character-comparison char<= <= char-code
  "Return true if no character comes after the next.")
(define-character-comparison char>= >= char-code
  "Return true if no character comes before the next.")

(define-character-comparison char-equal = %folded-char-code
  "Return true if all the characters are the same, ignoring case.")
(define-character-comparison char-not-equal /= %folded-char-code
  "Return true if no two of the characters are the same, ignoring case.")
(define-character-comparison char-lessp < %folded-char-code
  "Return true if each character comes before the next, ignoring case.")
(define-character-comparison char-greaterp > %folded-char-code
  "Return true if each character comes after the next, ignoring case.")
(define-character-comparison char-not-greaterp <= %folded-char-code
  "Return true if no character comes after the next, ignoring case.")
(define-character-comparison char-not-lessp >= %folded-char-code
  "Return true if no character comes before the next, ignoring case.")
