;;;; Strings (chapter 16): trimming.

(in-package "FUNCL-INTERNALS")

(defun %trim-string (bag string left-p right-p)
  (declare (type sequence bag))
  (%with-string-data ((data string) (start 0) (end nil))
    (flet ((kept-p (index)
             (let ((character (%string-ref data index)))
               (not (cond ((listp bag) (member character bag :test #'eq))
                          ((typep bag 'character-string)
                           (%do-range (place 0 (length bag) nil)
                             (when (eq character (%vector-ref bag place))
                               (return t))))
                          (t (%position-eql character bag 0 nil nil)))))))
      (declare (inline kept-p))
      (let* ((left (if left-p
                       (%do-range (index start end end)
                         (when (kept-p index)
                           (return index)))
                       start))
             (right (if right-p
                        (%do-directed (index left end t left)
                          (when (kept-p index)
                            (return (+ index 1))))
                        end)))
        (if (and (eq data string) (= (- right left) end))
            string
            (%subvector data left right))))))

(defun string-trim (character-bag string)
  "Return the designated STRING without the characters of CHARACTER-BAG at either end.
That may be STRING itself."
  (%trim-string character-bag string t t))

(defun string-left-trim (character-bag string)
  "Return the designated STRING without the characters of CHARACTER-BAG at its start."
  (%trim-string character-bag string t nil))

(defun string-right-trim (character-bag string)
  "Return the designated STRING without the characters of CHARACTER-BAG at its end."
  (%trim-string character-bag string nil t))
