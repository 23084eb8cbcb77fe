(print (mapcar #'char-code '(#\EM_DASH #\greek_small_letter_alpha #\HYPHEN-MINUS #\HANGUL_SYLLABLE_GA)))

(dolist (name '("LATIN_SMALL_LETTER_E_WITH_ACUTE" "NO_SUCH_CHARACTER" "" "-" "HANGUL_SYLLABLE_" "é"))
  (let ((char (name-char name)))
    (print (and char (char-code char)))))
