;;;; Strings (chapter 16): changing and ignoring case. ASCII is done a word at a time, and other text by characters.

(in-package "FUNCL-INTERNALS")

(defmacro %with-word-case ((ascii-p flip lowest first-letter) &body body)
  "Run BODY with two local functions on the words of a string, in which LOWEST has the lowest bit of each character.
FLIP takes a word that satisfies ASCII-P, and changes the case of the letters from the code FIRST-LETTER on."
  `(let* ((lowest ,lowest)
          (tops (low-word (* lowest 128)))
          (others (logxor (low-word (* lowest 127)) #xFFFFFFFFFFFFFFFF))
          (to-first (low-word (* lowest (- 128 ,first-letter))))
          (past-last (low-word (* lowest (- 128 26 ,first-letter)))))
     (flet ((,ascii-p (word)
              (zerop (logand word others)))
            (,flip (word)
              (logxor word (ash (logand (logxor (low-word (+ word to-first)) (low-word (+ word past-last))) tops) -2))))
       (declare (inline ,ascii-p ,flip))
       ,@body)))

(declaim (ftype (function * (values index &optional)) %folded-prefix))
(defun %folded-prefix (data1 start1 data2 start2 count)
  "Return how many of COUNT characters of two simple strings are the same but for case, before two differ."
  (declare (type simple-string data1 data2) (type index start1 start2 count) (optimize (safety 0)))
  (let ((done 0))
    (declare (type index done))
    (macrolet ((skip-words (shift)
                 `(unless (logtest (logior start1 start2) ,(- (ash 64 (- shift)) 1))
                    (%with-word-case (ascii-p upcase (%lowest-bits ,shift) 97)
                      (do () ((> (+ done ,(ash 64 (- shift))) count))
                        (let ((word1 (%storage-word data1 (ash (+ start1 done) ,(- shift 6))))
                              (word2 (%storage-word data2 (ash (+ start2 done) ,(- shift 6)))))
                          (unless (or (= word1 word2)
                                      (and (ascii-p (logior word1 word2)) (= (upcase word1) (upcase word2))))
                            (return)))
                        (incf done ,(ash 64 (- shift)))))))
               (finish ()
                 `(%do-range (index done count count)
                    (let ((character1 (%string-ref data1 (+ start1 index)))
                          (character2 (%string-ref data2 (+ start2 index))))
                      (unless (or (eq character1 character2) (char-equal character1 character2))
                        (return index))))))
      (cond ((and (typep data1 'character-string) (typep data2 'character-string))
             (skip-words 5)
             (finish))
            (t (when (and (typep data1 'simple-base-string) (typep data2 'simple-base-string))
                 (skip-words 3))
               (finish))))))

(defun %convert-whole-string (to from upcase-p)
  "Store all the characters of FROM in TO, a string of the same kind and length, in upper or lower case. Return TO."
  (declare (type (or character-string simple-base-string) to from) (optimize (safety 0)))
  (let ((wide-p (typep from 'character-string))
        (table (if upcase-p *upcase-table* *downcase-table*)))
    (when (and wide-p (>= (length from) +long-scan+) (< (char-code (schar from 0)) 128)
               (%flip-letters to from (if upcase-p 97 65)))
      (return-from %convert-whole-string to))
    (%with-word-case (ascii-p flip (if wide-p (%lowest-bits 5) (%lowest-bits 3)) (if upcase-p 97 65))
      (%do-range (index 0 (if wide-p (ash (+ (length from) 1) -1) (ash (+ (length from) 7) -3)) to)
        (let ((word (%storage-word from index)))
          (setf (%storage-word to index)
                (if (or (ascii-p word) (not wide-p))
                    (flip word)
                    (let ((low (logand word #x1FFFFF))
                          (high (logand (ash word -32) #x1FFFFF)))
                      (logior (%counterpart-code table low) (ash (%counterpart-code table high) 32))))))))))

(defun %change-case (style string start end)
  "Change the range of STRING to the STYLE :UPCASE, :DOWNCASE or :CAPITALIZE, and return STRING."
  (declare (type string string))
  (%with-array-data ((data string) (from start) (to end))
    (if (and (not (eq style :capitalize)) (= (- to from) (%vector-length data))
             (typep data '(or character-string simple-base-string)))
        (%convert-whole-string data data (eq style :upcase))
        (let ((upper-p (not (eq style :downcase))))
          (%dispatch-vector (data character-string)
            (%do-range (index from to)
              (let ((character (%string-ref data index)))
                (setf (%vector-ref data index) (if upper-p (char-upcase character) (char-downcase character)))
                (when (eq style :capitalize)
                  (setq upper-p (not (alphanumericp character)))))))))
    string))

(defun %copy-in-case (style designator start end)
  "Do %CHANGE-CASE to a copy of the string that DESIGNATOR stands for."
  (let ((string (%string-operand designator)))
    (if (and (typep string '(or character-string simple-base-string)) (eq start 0) (null end)
             (not (eq style :capitalize)))
        (%convert-whole-string (%make-storage (%vector-kind string) (length string)) string (eq style :upcase))
        (%change-case style (copy-seq string) start end))))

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
  (%copy-in-case :upcase string start end))

(defun string-downcase (string &key (start 0) end)
  "Like NSTRING-DOWNCASE, on a copy of the designated STRING."
  (%copy-in-case :downcase string start end))

(defun string-capitalize (string &key (start 0) end)
  "Like NSTRING-CAPITALIZE, on a copy of the designated STRING."
  (%copy-in-case :capitalize string start end))
