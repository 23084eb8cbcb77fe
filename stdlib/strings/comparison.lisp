;;;; Strings (chapter 16): comparison.

(in-package "FUNCL-INTERNALS")

(defmacro %with-string-data (((data designator) (start-var start) (end-var end)) &body body)
  "Like %WITH-ARRAY-DATA, for the string that the variable DESIGNATOR stands for."
  `(let ((,data (%string-operand ,designator)))
     (%with-array-data ((,data ,data) (,start-var ,start) (,end-var ,end))
       (let ((,data (%truly-the simple-string ,data)))
         ,@body))))

(define-inline %matching-prefix (ignore-case-p data1 start1 data2 start2 count)
  (if ignore-case-p
      (%folded-prefix data1 start1 data2 start2 count)
      (%common-prefix data1 start1 data2 start2 count)))

(defun %strings-match-p (ignore-case-p string1 string2 start1 end1 start2 end2)
  (%with-string-data ((data1 string1) (from1 start1) (to1 end1))
    (%with-string-data ((data2 string2) (from2 start2) (to2 end2))
      (let ((count (- to1 from1)))
        (and (= count (- to2 from2))
             (= count (%matching-prefix ignore-case-p data1 from1 data2 from2 count)))))))

(defun %whole-strings-equal (string1 string2)
  (%vectors-equal (%string-operand string1) (%string-operand string2)))

(defun %whole-strings-alike (string1 string2)
  (if (and (typep string1 'simple-string) (typep string2 'simple-string))
      (let ((count (length string1)))
        (and (= count (length string2)) (= count (%folded-prefix string1 0 string2 0 count))))
      (%strings-match-p t string1 string2 0 nil 0 nil)))

(defmacro %whole-strings-p ()
  '(and (eq start1 0) (eq start2 0) (null end1) (null end2)))

(define-inline %ranges-equal (ignore-case-p string1 string2 start1 end1 start2 end2)
  (cond ((not (%whole-strings-p)) (%strings-match-p ignore-case-p string1 string2 start1 end1 start2 end2))
        (ignore-case-p (%whole-strings-alike string1 string2))
        (t (%whole-strings-equal string1 string2))))

(define-inline %order-bit (left right)
  (cond ((< left right) #b100) ((= left right) #b010) (t #b001)))

(defun %compare-ranges (orders ignore-case-p string1 string2 start1 end1 start2 end2)
  "Return the index in STRING1 at which the ranges part, if their order is one of ORDERS.
That has bit 2 set for less, bit 1 for equal and bit 0 for greater."
  (declare (type (unsigned-byte 3) orders))
  (%with-string-data ((data1 string1) (from1 start1) (to1 end1))
    (%with-string-data ((data2 string2) (from2 start2) (to2 end2))
      (let* ((count (min (- to1 from1) (- to2 from2)))
             (same (%matching-prefix ignore-case-p data1 from1 data2 from2 count)))
        (flet ((code (data index)
                 (let ((character (%string-ref data index)))
                   (if ignore-case-p (%folded-char-code character) (char-code character)))))
          (declare (inline code))
          (and (logtest orders (if (= same count)
                                   (%order-bit (- to1 from1) (- to2 from2))
                                   (%order-bit (code data1 (+ from1 same)) (code data2 (+ from2 same)))))
               (+ (%truly-the index start1) same)))))))

(defun %compare-whole-strings (orders string1 string2)
  "Do what %COMPARE-RANGES does for whole strings, with case. Those that differ soon, as most do, take no call."
  (declare (type (unsigned-byte 3) orders) (optimize (safety 0)))
  (let ((string1 (if (symbolp string1) (%symbol-name string1) string1))
        (string2 (if (symbolp string2) (%symbol-name string2) string2)))
    (macrolet ((compare (type shift)
                 `(when (and (typep string1 ',type) (typep string2 ',type))
                    (let ((count (min (length string1) (length string2))))
                      (dotimes (word 16)
                        (let* ((start (ash word ,(- 6 shift)))
                               (differences (if (< start count)
                                                (logxor (%storage-word string1 word) (%storage-word string2 word))
                                                1)))
                          (unless (zerop differences)
                            (let ((same (min count (+ start (ash (%trailing-zeros differences) ,(- shift))))))
                              (return-from %compare-whole-strings
                                (and (logtest orders (if (= same count)
                                                         (%order-bit (length string1) (length string2))
                                                         (%order-bit (char-code (schar string1 same))
                                                                     (char-code (schar string2 same)))))
                                     same))))))))))
      (compare character-string 5)
      (compare simple-base-string 3))
    (%compare-ranges orders nil string1 string2 0 nil 0 nil)))

(define-inline %compare-strings (orders ignore-case-p string1 string2 start1 end1 start2 end2)
  (if (and (not ignore-case-p) (%whole-strings-p))
      (%compare-whole-strings orders string1 string2)
      (%compare-ranges orders ignore-case-p string1 string2 start1 end1 start2 end2)))

(defmacro %define-string-comparison (name (function &rest leading-arguments) description)
  `(progn
     (defun ,name (string1 string2 &key (start1 0) end1 (start2 0) end2)
       ,description
       (,function ,@leading-arguments string1 string2 start1 end1 start2 end2))
     (define-source-transform ,name (&whole form string1 string2 &rest options)
       (if (%key-forms-fit-p options '(:start1 :end1 :start2 :end2) nil)
           (list* '(lambda (string1 string2 &key (start1 0) end1 (start2 0) end2)
                    (,function ,@leading-arguments string1 string2 start1 end1 start2 end2))
                  string1 string2 options)
           form))))

(%define-string-comparison string= (%ranges-equal nil)
  "Return true if the ranges of the two designated strings hold the same characters.")
(%define-string-comparison string/= (%compare-strings #b101 nil)
  "If the ranges differ, return the index in STRING1 where they first do.")
(%define-string-comparison string< (%compare-strings #b100 nil)
  "If the first range sorts before the second, return the index in STRING1 where they first differ.")
(%define-string-comparison string> (%compare-strings #b001 nil)
  "If the first range sorts after the second, return the index in STRING1 where they first differ.")
(%define-string-comparison string<= (%compare-strings #b110 nil)
  "Like STRING<, but return the end of the first range if the two are the same.")
(%define-string-comparison string>= (%compare-strings #b011 nil)
  "Like STRING>, but return the end of the first range if the two are the same.")

(%define-string-comparison string-equal (%ranges-equal t) "Like STRING=, ignoring case.")
(%define-string-comparison string-not-equal (%compare-strings #b101 t) "Like STRING/=, ignoring case.")
(%define-string-comparison string-lessp (%compare-strings #b100 t) "Like STRING<, ignoring case.")
(%define-string-comparison string-greaterp (%compare-strings #b001 t) "Like STRING>, ignoring case.")
(%define-string-comparison string-not-greaterp (%compare-strings #b110 t) "Like STRING<=, ignoring case.")
(%define-string-comparison string-not-lessp (%compare-strings #b011 t) "Like STRING>=, ignoring case.")
