;;;; Strings (chapter 16): changing case and trimming.

(in-package "FUNCL-INTERNALS")

(defun %change-case (style string start end)
  "Change the range of STRING to the STYLE :UPCASE, :DOWNCASE or :CAPITALIZE, and return STRING."
  (declare (type string string))
  (%with-array-data ((data string) (from start) (to end))
    (macrolet ((convert (form)
                 `(%do-range (index from to string)
                    (let ((character (%truly-the character (%vector-ref data index))))
                      (setf (%vector-ref data index) ,form)))))
      (%dispatch-vector (data character-string simple-base-string)
        (case style
          (:upcase (convert (char-upcase character)))
          (:downcase (convert (char-downcase character)))
          (t (let ((upper-p t))
               (convert (prog1 (if upper-p (char-upcase character) (char-downcase character))
                          (setq upper-p (not (alphanumericp character))))))))))))

(defun nstring-upcase (string &key (start 0) end)
  "Change the range of STRING to upper case, and return STRING."
  (%change-case :upcase string start end))

(defun nstring-downcase (string &key (start 0) end)
  "Change the range of STRING to lower case, and return STRING."
  (%change-case :downcase string start end))

(defun nstring-capitalize (string &key (start 0) end)
  "Change each word in the range of STRING to lower case with an upper-case initial, and return STRING."
  (%change-case :capitalize string start end))

(defun string-upcase (string &key (start 0) end)
  "Like NSTRING-UPCASE, on a copy of the designated STRING."
  (%change-case :upcase (copy-seq (string string)) start end))

(defun string-downcase (string &key (start 0) end)
  "Like NSTRING-DOWNCASE, on a copy of the designated STRING."
  (%change-case :downcase (copy-seq (string string)) start end))

(defun string-capitalize (string &key (start 0) end)
  "Like NSTRING-CAPITALIZE, on a copy of the designated STRING."
  (%change-case :capitalize (copy-seq (string string)) start end))

(defun %trim-string (bag string left-p right-p)
  (%with-string-data ((data string) (start 0) (end nil))
    (let ((bag (the sequence bag)))
      (flet ((kept-p (index)
               (let ((character (%string-ref data index)))
                 (not (if (listp bag)
                          (member character bag :test #'eq)
                          (%position-eql character bag 0 nil))))))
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
          (%subvector data left right))))))

(defun string-trim (character-bag string)
  "Return the designated STRING without the characters of CHARACTER-BAG at either end."
  (%trim-string character-bag string t t))

(defun string-left-trim (character-bag string)
  "Return the designated STRING without the characters of CHARACTER-BAG at its start."
  (%trim-string character-bag string t nil))

(defun string-right-trim (character-bag string)
  "Return the designated STRING without the characters of CHARACTER-BAG at its end."
  (%trim-string character-bag string nil t))
