;;;; Strings (chapter 16): comparison.

(in-package "FUNCL-INTERNALS")

(defmacro %with-string-data (((data designator) (start-var start) (end-var end)) &body body)
  "Like %WITH-ARRAY-DATA, for the string that the variable DESIGNATOR stands for."
  `(let ((,data ,designator)
         (,start-var 0)
         (,end-var 0))
     (if (and (typep ,data 'simple-string) (eq ,start 0) (null ,end))
         (setq ,end-var (%vector-length ,data))
         (multiple-value-setq (,data ,start-var ,end-var) (%array-range (string ,data) ,start ,end)))
     (let ((,data (%truly-the simple-string ,data))
           (,start-var (%truly-the index ,start-var))
           (,end-var (%truly-the index ,end-var)))
       ,@body)))

(defmacro %do-differences ((index character1 character2) (data1 from1 data2 from2 count) result &body body)
  "Run BODY for each INDEX below COUNT at which two ranges of simple strings hold different characters."
  (let ((scan `(%do-range (,index (%common-prefix ,data1 ,from1 ,data2 ,from2 ,count) ,count ,result)
                 (let ((,character1 (%string-ref ,data1 (+ ,from1 ,index)))
                       (,character2 (%string-ref ,data2 (+ ,from2 ,index))))
                   (unless (eq ,character1 ,character2)
                     ,@body)))))
    `(if (and (typep ,data1 'character-string) (typep ,data2 'character-string))
         ,scan
         ,scan)))

(defun %strings-match-p (ignore-case-p string1 string2 start1 end1 start2 end2)
  (%with-string-data ((data1 string1) (from1 start1) (to1 end1))
    (%with-string-data ((data2 string2) (from2 start2) (to2 end2))
      (and (= (- to1 from1) (- to2 from2))
           (%do-differences (index character1 character2) (data1 from1 data2 from2 (- to1 from1)) t
             (unless (and ignore-case-p (char-equal character1 character2))
               (return nil)))))))

(defun %whole-strings-equal (string1 string2)
  (if (and (typep string1 'character-string) (typep string2 'character-string))
      (%simple-strings-equal string1 string2)
      (%strings-match-p nil string1 string2 0 nil 0 nil)))

(define-inline %ranges-equal (string1 string2 start1 end1 start2 end2)
  (if (and (eq start1 0) (eq start2 0) (null end1) (null end2))
      (%whole-strings-equal string1 string2)
      (%strings-match-p nil string1 string2 start1 end1 start2 end2)))

(defun %compare-strings (orders ignore-case-p string1 string2 start1 end1 start2 end2)
  "Return the index in STRING1 at which the ranges part, if their order is one of ORDERS.
That has bit 2 set for less, bit 1 for equal and bit 0 for greater."
  (declare (type (unsigned-byte 3) orders))
  (%with-string-data ((data1 string1) (from1 start1) (to1 end1))
    (%with-string-data ((data2 string2) (from2 start2) (to2 end2))
      (let* ((size1 (- to1 from1))
             (size2 (- to2 from2))
             (common (min size1 size2))
             (order (cond ((< size1 size2) #b100) ((= size1 size2) #b010) (t #b001))))
        (%do-differences (index character1 character2) (data1 from1 data2 from2 common) nil
          (unless (and ignore-case-p (char-equal character1 character2))
            (setq common index
                  order (if (if ignore-case-p (char-lessp character1 character2) (char< character1 character2))
                            #b100
                            #b001))
            (return)))
        (and (/= (logand order orders) 0)
             (+ (%truly-the index start1) common))))))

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

(%define-string-comparison string= (%ranges-equal)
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

(%define-string-comparison string-equal (%strings-match-p t) "Like STRING=, ignoring case.")
(%define-string-comparison string-not-equal (%compare-strings #b101 t) "Like STRING/=, ignoring case.")
(%define-string-comparison string-lessp (%compare-strings #b100 t) "Like STRING<, ignoring case.")
(%define-string-comparison string-greaterp (%compare-strings #b001 t) "Like STRING>, ignoring case.")
(%define-string-comparison string-not-greaterp (%compare-strings #b110 t) "Like STRING<=, ignoring case.")
(%define-string-comparison string-not-lessp (%compare-strings #b011 t) "Like STRING>=, ignoring case.")
