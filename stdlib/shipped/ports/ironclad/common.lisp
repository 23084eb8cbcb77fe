;;;; Ironclad's portable rotations to the right break its own declarations when they rotate by 0.

(defun ror32 (word count)
  (rol32 word (logand (- count) 31)))

(defun ror64 (word count)
  (rol64 word (logand (- count) 63)))
